"""Rows of values in each format."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any, TextIO

from hyperlens.output.text import csv_cell, json_line, plain

Row = Mapping[str, Any]


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    HTML = "html"


def write_rows(out: TextIO, format: Format, columns: Sequence[str], rows: Iterable[Row]) -> None:
    if format is Format.JSON:
        out.writelines(json_line(row) + "\n" for row in rows)
    elif format is Format.CSV:
        writer = csv.writer(out, lineterminator="\n")
        writer.writerow(map(csv_cell, columns))
        writer.writerows([csv_cell(row.get(column)) for column in columns] for row in rows)
    else:
        write_table(out, columns, list(rows))


def write_table(out: TextIO, columns: Sequence[str], rows: Sequence[Row], title: str = "") -> None:
    """A table as wide as the terminal at most. Numbers and short values never wrap."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(file=out, markup=False, emoji=False, highlight=False)
    cells = [[_cell(row.get(column)) for column in columns] for row in rows]
    widths = [max((len(line[i]) for line in cells), default=0) for i in range(len(columns))]
    # An id is there to be copied, so it stays whole while the other columns have room.
    whole = [
        width <= 40 and not any(" " in line[i] for line in cells) for i, width in enumerate(widths)
    ]
    needed = sum(w + 3 if fixed else 15 for w, fixed in zip(widths, whole, strict=True))
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for column, fixed in zip(columns, whole, strict=True):
        numeric = all(isinstance(row.get(column), int | float | None) for row in rows)
        table.add_column(
            Text(plain(column)),
            justify="right" if numeric else "left",
            no_wrap=fixed and needed <= console.width,
            overflow="fold",
        )
    for line in cells:
        table.add_row(*map(Text, line))
    if title:
        console.print(Text(plain(title), style="bold"))
    console.print(table)


def _cell(value: object) -> str:
    return "\n".join(map(plain, value.split("\n"))) if isinstance(value, str) else plain(value)
