"""Spells the options that a message names by their Python keywords as command-line flags."""

import re

_KEYWORD = re.compile(r"`([a-z_]+)=`")
_IRREGULAR = {"k": "-k", "columns": "--column", "events": "--event", "confirm": "--yes"}


def with_flags(message: str) -> str:
    """Turn "give `date_order=` dmy" into "give --date-order dmy"."""
    return _KEYWORD.sub(
        lambda found: _IRREGULAR.get(found[1], f"--{found[1].replace('_', '-')}"), message
    )
