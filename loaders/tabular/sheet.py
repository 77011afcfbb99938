"""What every format is read into, and the text of the formats that have one."""

import gzip
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from graph.errors import InputError
from loaders.tables import BadRow

LONGEST_ROW, LARGEST_TEXT = 2 * 2**20, 4 * 2**30  # bytes
_LARGEST_GROWTH = 200  # of a gzip file as it is unzipped


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table as its file has it."""

    source: str  # as messages name it
    header: list[str]
    lines: pl.Series  # where each row begins
    column: Callable[[int], pl.Series]  # text, or lists if the format has them
    bad_rows: tuple[BadRow, ...] = ()
    misshapen: Sequence[Sequence[str | None]] = ()  # the cells of bad rows, as far as they show
    text: Callable[[], str] = str  # of the whole file, if it has lines
    unit: str = "line"  # what `lines` count
    title: str = ""  # in a file of several tables
    is_hidden: bool = False
    is_exact: bool = False  # no spreadsheet has had a hand in it


def text_of(
    path: Path, encoding: str, longest_row: int = LONGEST_ROW, largest: int = LARGEST_TEXT
) -> str:
    """The file's text, unzipped if need be, with plain line ends."""
    try:
        text = b"".join(_chunks(path, longest_row, largest)).decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not {encoding} text. Name its encoding, as in "
            "`encoding=` cp1252 or `encoding=` utf-16."
        ) from None
    except (LookupError, UnicodeError) as error:
        raise InputError(f"`encoding=` {encoding} cannot be used: {error}.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is not a whole gzip file ({error}). Copy it again.") from None
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _chunks(path: Path, longest_row: int, largest: int) -> Iterator[bytes]:
    size = lines = row = 0
    is_zipped = path.suffix.casefold() == ".gz"
    stored = path.stat().st_size
    with gzip.open(path) if is_zipped else path.open("rb") as file:
        while chunk := file.read(2**16):
            end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r"))
            row = row + len(chunk) if end < 0 else len(chunk) - end
            size, lines = size + len(chunk), lines + chunk.count(b"\n")
            if max(size, stored) > largest:
                limit = f"{largest // 2**30} GB"
                raise InputError(f"{path} is over the limit of {limit}. Load it in parts.")
            if row > longest_row:
                raise InputError(f"{path}, line {lines + 1}: the row is over the limit of 2 MB.")
            if is_zipped and size > max(stored * _LARGEST_GROWTH, 8 * LONGEST_ROW):
                raise InputError(f"{path} grows over the limit of 200 times. Unzip it yourself.")
            yield chunk
