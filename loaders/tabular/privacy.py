"""Finds and reads the columns that say who may see an image. In doubt, it is withheld."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import polars as pl

from graph.errors import InputError
from loaders.checks import WITHHOLDING
from loaders.tabular import values
from loaders.tabular.headers import IGNORE, free_columns, ignored, plain
from loaders.tabular.sheet import Sheet

_POSITION = "geo|gps|location|loc|position|coordinates|coords|latlon|latlng|geotag|place|map"
_FILLER = f"(?:is|are|photo|image|picture|post|item|flag|marked|as|on|status|setting|{_POSITION})*"
_UNDERSTOOD = re.compile(
    f"{_FILLER}(?:(?P<shows>public|visible|publiclyvisible|visibilityispublic)"
    "|(?P<withholds>private|nonpublic|notpublic|unlisted|hidden|hide|invisible)"
    f"|(?P<audience>privacy|visibility)(?:level)?){_FILLER}"
)
_SHOWS_POSITION = re.compile(f"(show|share)(on)?({_POSITION})")

# Whether each audience includes everyone.
_LIMITED = (
    "private hidden unlisted secret restricted protected onlyme nobody friends friendsonly family "
    "familyonly friendsfamily friendsandfamily friendfamily contacts followers followersonly "
    "members membersonly"
)
_AUDIENCES = {
    **dict.fromkeys(["public", "everyone", "anyone", "visible", "shown"], True),
    **dict.fromkeys(_LIMITED.split(), False),
}

# Headers that look like privacy. The weaker ones count only above a column of yes and no.
_SUSPECT = re.compile(
    "priva[ct]|(?<!re)public(?!ation)|hidden|visib|confidential|restrict|permission|audience"
    "|sharing|^(is)?hide|^acl$|^access(level|control|type|mode)?$|whocan|viewable"
)
_NO_FLAG = re.compile("(id|ur[il]|key|count|notes?|name|link|domain)$")
_WEAK_WITHHOLDS = re.compile("secret|draft|delet|trash|remov|archiv|protect|unpubl|only|sensitiv")
_WEAK_SHOWS = re.compile("(is)?(published|shared|listed|show|shown|searchable|discoverable)")
_WITHDRAWN = re.compile("(is|date|time)?(deleted|trashed|removed|unpublished)(at|on|date|time)?")
_WITHHOLDING_STATES = {"private", "hidden", "unlisted", "onlyme"}
_WITHDRAWN_STATES = {"draft", "deleted", "trash", "trashed", "removed", "unpublished", "rejected"}
_FOR_FRIENDS = re.compile("(geo)?is(friend|family|contact)")


class PrivacyColumn(NamedTuple):
    at: int
    flag: str  # ours: public, geo_is_public or hidden
    yes_shows: bool | None  # None where only the name of an audience says anything


def _understood(key: str, at: int) -> PrivacyColumn | None:
    if _SHOWS_POSITION.fullmatch(key):
        return PrivacyColumn(at, "geo_is_public", True)
    if not (found := _UNDERSTOOD.fullmatch(key)):
        return None
    return PrivacyColumn(at, _flag_of(key), None if found["audience"] else bool(found["shows"]))


def _flag_of(key: str) -> str:
    if re.search(_POSITION, key):
        return "geo_is_public"
    return "hidden" if re.search("hid|invisible", key) else "public"


def privacy_columns(header: Sequence[str], chosen: Mapping[str, str]) -> list[PrivacyColumn]:
    """Every column that is understood as a privacy flag. Several may speak of the same one."""
    assigned = {plain(theirs): ours for ours, theirs in chosen.items() if theirs}
    skipped, found = set(map(plain, ignored(chosen))), []
    for at, key in enumerate(map(plain, header)):
        usual = _understood(key, at)
        if (flag := assigned.get(key)) in WITHHOLDING:
            yes_shows = usual.yes_shows if usual else None
            found.append(
                PrivacyColumn(at, flag, flag != "hidden" if yes_shows is None else yes_shows)
            )
        elif usual and not flag and key not in skipped and chosen.get(usual.flag) != "":
            found.append(usual)
    return found


def shows(cell: str, column: PrivacyColumn) -> bool | None:
    """Whether a cell lets the image or position be shown. None if it cannot be read."""
    answer = values.FLAGS.get(cell.strip().casefold())
    if answer is None or column.yes_shows is None:
        return _AUDIENCES.get(plain(cell))
    return answer == column.yes_shows


def read_flag(cells: pl.Series, column: PrivacyColumn) -> tuple[pl.Series, pl.Series]:
    """Whether each row may be shown, and the cells that cannot be read, which count as no."""
    # A visibility of `none` is no missing value.
    given = cells.replace("", None) if column.yes_shows is None else values.without_blanks(cells)
    given = given.set(given.str.to_lowercase().is_in(["null", "\\n", "nan"]), None)
    meanings = {cell: shows(cell, column) for cell in given.drop_nulls().unique()}
    is_shown = given.replace_strict(meanings, default=None, return_dtype=pl.Boolean)
    unread = given.set(is_shown.is_not_null(), None)
    return is_shown.set(unread.is_not_null(), False), unread


def refuse_unknown(
    sheet: Sheet, name: str, used: Collection[int], chosen: Mapping[str, str]
) -> None:
    """Stop at a column that is not read, though it seems to say what is private."""
    flags = {column.flag for column in privacy_columns(sheet.header, chosen)}
    for key, at in free_columns(sheet.header, chosen).items():
        is_settled = chosen.get(_flag_of(key)) == "" or chosen.get("public") == ""
        if at in used or is_settled or (_FOR_FRIENDS.fullmatch(key) and _flag_of(key) in flags):
            continue
        if _is_suspect(key, sheet, at, name):
            header = sheet.header[at]
            fix = (
                f"If yes there means public, give `columns=` public={header}, or "
                f"geo_is_public={header} for the position. If it means that the image must not "
                f"be shown, give `columns=` hidden={header}."
                if name == "images"
                else "Only a table of images can say so: take those rows out of this one."
            )
            raise InputError(
                f"{sheet.source}: the column {header!r} seems to say what is private or deleted, "
                f"but it is not understood, so nothing was loaded. {fix} If it says nothing of the "
                f"kind, give `columns=` {IGNORE}={header}."
            )


def _is_suspect(key: str, sheet: Sheet, at: int, name: str) -> bool:
    is_named = _SUSPECT.search(key) and not _NO_FLAG.search(key)
    if _WITHDRAWN.fullmatch(key):
        return _marks_any(sheet.column(at))
    if not is_named and name != "images":
        return False
    cells = sheet.column(at)
    if cells.dtype != pl.String:
        return bool(is_named)
    if not is_named and cells.head(1000).n_unique() > len(_AUDIENCES):
        return False
    texts = values.without_blanks(cells.unique()).drop_nulls()
    if usual := _understood(key, at):
        return not all(shows(text, usual) for text in texts)
    if is_named or len(texts) > len(_AUDIENCES):
        return bool(is_named and len(texts))
    answers = {values.FLAGS.get(text.casefold()) for text in texts}
    if None in answers:
        states = set(map(plain, texts))
        is_status = key.endswith(("status", "state"))
        return bool(states & _WITHHOLDING_STATES or (is_status and states & _WITHDRAWN_STATES))
    if _WEAK_WITHHOLDS.search(key) or _FOR_FRIENDS.fullmatch(key):
        return True in answers
    return bool(_WEAK_SHOWS.fullmatch(key)) and False in answers


def _marks_any(cells: pl.Series) -> bool:
    """Whether a column of flags or times has a yes, or a time other than the year zero or one."""
    if cells.dtype.is_nested():
        return False
    texts = values.without_blanks(cells.unique().cast(pl.String)).drop_nulls()
    return any(values.FLAGS.get(text.casefold(), not text.startswith("000")) for text in texts)


def doubts(
    sheet: Sheet, id_at: int, columns: Sequence[PrivacyColumn]
) -> Iterator[dict[str, object]]:
    """The images that rows out of shape may withhold, each with the flag that would say so."""
    for row in sheet.misshapen:
        cells = re.split(r"[,;\t|]", row[0] or "") if len(row) == 1 else row  # another separator
        extra = len(cells) - len(sheet.header)
        for column in columns:
            candidates = _moved(cells, column.at, extra)
            answers = [shows(cell, column) for cell in candidates if cell]
            is_open = True in answers or candidates[-1:] == [""]
            if extra < 0 or False in answers or not is_open:
                ids = filter(None, _moved(cells, id_at, extra))
                yield from ({"image": id_, column.flag: WITHHOLDING[column.flag]} for id_ in ids)


def _moved(cells: Sequence[str | None], at: int, extra: int) -> list[str | None]:
    """Where the cell of a column may be, in a row with `extra` cells too many or too few."""
    last = at + max(extra, 0) if at else 0
    return list(cells[max(at + min(extra, 0), 0) : last + 1])
