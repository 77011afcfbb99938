"""The guard against spreadsheet formulas, for every CSV file that holds users' text."""

import re

_FORMULA = re.compile(r"\s*[=+@-]")
_NUMBER = re.compile(r"-\d+(\.\d+)?")


def escape_formula(text: str) -> str:
    """`text` with an apostrophe in front, if a spreadsheet would otherwise run it."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
