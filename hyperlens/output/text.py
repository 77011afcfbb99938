"""Keeps users' text from being taken for commands by a terminal or a spreadsheet."""

import json
import re
from collections.abc import Mapping

from graph.formulas import escape_formula

# Control characters, line separators, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` with each control character but the newline spelled out as an escape."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def json_line(value: object) -> str:
    return printable(json.dumps(value, ensure_ascii=False, default=str))


def plain(value: object) -> str:
    """A value on one line, for people."""
    match value:
        case None:
            return ""
        case float():
            return f"{value:.6g}"
        case str():
            return printable(" ".join(value.split()))
        case list() | tuple() if all(isinstance(item, str) for item in value):
            return plain(", ".join(value))
        case _:
            return json_line(value).strip('"')


def counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items() if count) or "nothing"


def csv_cell(value: object) -> object:
    """A value that a spreadsheet shows and never runs: a formula gets an apostrophe first."""
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        value = ";".join(value)
    return escape_formula(printable(value) if isinstance(value, str) else json_line(value))
