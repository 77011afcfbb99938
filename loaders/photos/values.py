"""Text, dates and positions, in the forms that photo metadata writes them."""

import codecs
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

_DATE = re.compile(r"(\d{4})(?:[-:/]?(\d\d)(?:[-:/]?(\d\d)(?:[T ](\d\d):?(\d\d):?(\d\d)?)?)?)?")


def text(data: bytes, encoding: str) -> str:
    return data.decode(encoding, "replace").partition("\0")[0].strip()


def unlabelled_text(data: bytes, encoding: str) -> str:
    """Text from EXIF or IPTC, which name no encoding that can be trusted.

    The Metadata Working Group's rule is that valid UTF-8 is UTF-8. Other text is in the writer's
    code page: `encoding` if that names one, else Windows-1252, which covers Latin-1.
    """
    data = data.partition(b"\0")[0]
    try:
        return data.decode().strip()
    except UnicodeDecodeError:
        is_code_page = not codecs.lookup(encoding).name.startswith("utf")
        return text(data, encoding if is_code_page else "cp1252")


def date(written: str) -> datetime | None:
    """A year or a month alone gives its first day. The zeros of an unset clock give None."""
    if not (match := _DATE.match(written)):
        return None
    if not match[3] and written[match.end() :].strip(" :"):  # not a year or a month alone
        return None
    year, month, day, hour, minute, second = map(int, match.groups("0"))
    try:
        return datetime(year, month or 1, day or 1, hour, minute, second)
    except ValueError:
        return None


def degrees(parts: Sequence[Any], reference: str) -> float | None:
    """Degrees, minutes and seconds as one number, negative to the south and west."""
    if not parts:
        return None
    # Some cameras write unknown seconds as 0/0, which is NaN.
    whole, *rest = map(float, parts[:3])
    size = abs(whole) + sum(part / 60**power for power, part in enumerate(rest, 1) if part > 0)
    return -size if whole < 0 or reference.upper().startswith(("S", "W")) else size


def position(lat: float | None, lon: float | None) -> tuple[float, float] | None:
    if lat is None or lon is None or lat == lon == 0:
        return None
    return (lat, lon) if abs(lat) <= 90 and abs(lon) <= 180 else None
