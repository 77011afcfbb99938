"""What `evaluate`, `info` and `load` have to say, as rows and lines."""

import shutil
import textwrap
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, TextIO

from hyperlens.output.rows import Format, Row, write_rows, write_table
from hyperlens.output.text import counted

if TYPE_CHECKING:
    from loaders.load import LoadReport
    from ranking.evaluation import Report

LISTED = 20  # of the files that a load passed over
TREND = 8  # evaluations


def load_lines(report: "LoadReport") -> Iterator[str]:
    yield from report.notes
    yield from (f"Passed over {what}" for what in report.passed_over[:LISTED])
    if len(report.passed_over) > LISTED:
        yield f"Passed over {len(report.passed_over) - LISTED:,} more."
    yield f"Rows read: {counted(report.rows)}."
    if report.withheld:
        yield f"Left out {report.withheld:,} private or forgotten images."
    if report.bad_rows:
        yield f"Skipped {report.bad_rows:,} bad rows, which are in {report.bad_rows_file}"
    for verb, counts in vars(report.changes).items():
        if counts:
            yield f"{verb.capitalize()}: {counted(counts)}."
    if report.embedded:
        yield f"Pictures embedded: {report.embedded:,}."
    elif not report.changes:
        yield "No vertex or hyperedge changed."


def write_evaluation(out: TextIO, format: Format, report: "Report") -> None:
    from ranking.evaluation.report import CUTS
    from ranking.evaluation.verdict import on_one

    rows = report.rows()
    if format is Format.HTML:
        from hyperlens.pages.report import report as page

        out.write(page(report))
    elif format is not Format.TABLE:
        write_rows(out, format, list(rows[0]), rows)
    else:
        out.write(f"{_wrapped(report.verdict)}\n\n")
        for comparison in report.comparisons:
            shown = [_scores(row, CUTS) for row in rows if row["protocol"] == comparison.protocol]
            title = f"{comparison.protocol}: {comparison.about} ({comparison.queries:,} queries)"
            write_table(out, list(shown[0]), shown, title)
            if len(report.comparisons) > 1:
                out.write(f"{_wrapped(on_one(comparison))}\n")
            if len(trend := report.trend(comparison.protocol)[-TREND:]) > 1:
                out.write(f"{_wrapped(_trend(trend))}\n")
            out.write("\n")


def _wrapped(text: str) -> str:
    return textwrap.fill(text, shutil.get_terminal_size().columns, break_on_hyphens=False)


def _trend(rows: list[dict[str, Any]]) -> str:
    first, gains = rows[0], ", ".join(f"{row['gain']:+.3f}" for row in rows)
    return f"Trend of {first['method']}'s gain over the floor since {first['at'][:10]}: {gains}"


def _scores(row: Row, cuts: tuple[int, ...]) -> Row:
    def short(*keys: str, between: str = " ") -> str:
        return between.join(f"{row[key]:.3f}".removeprefix("0") for key in keys if key in row)

    return {
        "method": row["method"],
        f"NDCG@{row['k']}": short("ndcg"),
        "95%": short("ndcg_low", "ndcg_high", between="–"),
        f"F1@{','.join(map(str, cuts))}": short(*(f"f1@{cut}" for cut in cuts)),
        "coverage": f"{row['coverage']:.0%}",
    }


def info_rows(info: Mapping[str, Any], format: Format) -> Iterator[Row]:
    """For CSV a row for each value, and for people a row for each subject."""
    for subject, value in info.items():
        facts = dict(_leaves(value))
        if format is Format.CSV:
            for path, leaf in facts.items():
                yield {"about": ".".join((subject, *path)), "value": leaf}
        else:
            lines = (
                f"{' '.join(path).replace('_', ' ')}: {_words(leaf)}".removeprefix(": ")
                for path, leaf in facts.items()
            )
            yield {"about": subject.replace("_", " "), "value": "\n".join(lines) or "none"}


def _leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _leaves(inner, (*path, key))
    else:
        yield path, value


def _words(value: Any) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case int() | float():
            return f"{value:,}".removesuffix(".0")
        case list() | tuple():
            return ", ".join(value)
    return "not set" if value is None else str(value)
