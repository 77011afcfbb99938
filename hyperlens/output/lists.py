"""Answers in each format."""

from collections.abc import Iterable, Iterator
from textwrap import shorten
from typing import TextIO

import polars as pl

from graph.descriptive import worded_tags
from graph.home import Home
from hyperlens.output.rows import Format, Row, write_rows, write_table
from hyperlens.output.spelling import with_flags
from hyperlens.output.text import plain
from ranking.lists.answers import Answer, Result

SHORT_ID = 20  # beside a longer one there is no room, so the rest goes below it
CSV_COLUMNS = (
    *("query", "method", "rank", "kind", "id", "score", "name", "title", "owner", "place"),
    *("tags", "url", "lat", "lon", "group", "why", "error"),
)


def write_answers(out: TextIO, format: Format, answers: Iterable[Answer], home: Home) -> None:
    if format is Format.HTML:
        from hyperlens.pages.gallery import gallery

        out.write(gallery(answers, home, with_flags))
    elif format is Format.JSON:
        write_rows(out, format, (), (answer.to_dict() for answer in answers))
    elif format is Format.CSV:
        write_rows(out, format, CSV_COLUMNS, (row for a in answers for row in _csv_rows(a)))
    else:
        for i, answer in enumerate(answers):
            out.write("\n" if i else "")
            _write_tables(out, answer)


def _asked(answer: Answer) -> str:
    return "; ".join(f"{part} {plain(value)}" for part, value in answer.question.to_dict().items())


def _csv_rows(answer: Answer) -> Iterator[Row]:
    common = {"query": _asked(answer), "method": answer.method}
    groups = {result.id: group.title for group in answer.groups for result in group.results}
    if answer.error:
        yield {**common, "error": answer.error}
    for result in answer.results:
        why = result.why.text if result.why else None
        yield {**common, **result.to_dict(), "why": why, "group": groups.get(result.id)}


def _write_tables(out: TextIO, answer: Answer) -> None:
    title = f"{_asked(answer) or 'everyone'} ({answer.method})"
    title += f", as “{answer.corrected}”" if answer.corrected else ""
    if not answer.results:
        out.write(f"{title}: {plain(answer.error or 'no results')}\n")
        return
    words = _descriptive_tags(answer)
    if answer.groups:
        rows: list[Row] = [
            {
                "group": group.title,
                "images": len(group.results) + group.folded,
                "best": group.results[0].id,
                "about": _about(group.results[0], words),
            }
            for group in answer.groups
        ]
    elif all(len(result.id) <= SHORT_ID for result in answer):
        rows = [
            {"#": r.rank, r.kind: r.id, "score": r.score, "about": _about(r, words)} for r in answer
        ]
    else:
        rows = [
            {"#": r.rank, "score": r.score, r.kind: f"{plain(r.id)}\n{_about(r, words)}".strip()}
            for r in answer
        ]
    write_table(out, [column for column in rows[0] if any(r[column] for r in rows)], rows, title)


def _descriptive_tags(answer: Answer) -> set[str]:
    """Of the results without a title. Years and cameras would otherwise lead the alphabet."""
    tags = pl.Series(list({tag for r in answer if not r.title for tag in r.tags}), dtype=pl.String)
    return set(tags.filter(worded_tags(tags))) if len(tags) else set()


def _about(result: Result, words: set[str]) -> str:
    owner, tags = result.owner_name or result.owner, [tag for tag in result.tags if tag in words]
    name = result.title or result.name or shorten(", ".join(tags), 48, placeholder=" …")
    name = "" if name == result.id else name
    by = owner and f"by {owner if len(owner) <= 24 else owner[:8] + '…'}"
    facts = " · ".join(plain(fact) for fact in (name, result.place, by) if fact)
    return "\n".join(line for line in (facts, result.why and f"↳ {plain(result.why.text)}") if line)
