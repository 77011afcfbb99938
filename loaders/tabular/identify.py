"""Which table a sheet holds, by its name, its headers and, where those mislead, its cells."""

import re
from collections.abc import Mapping

import polars as pl

from graph.errors import InputError
from loaders.tables import COLUMNS, REQUIRED
from loaders.tabular import events
from loaders.tabular.headers import Headers, match, plain
from loaders.tabular.privacy import privacy_columns
from loaders.tabular.sheet import Sheet

# A file of such a name may be about anything, so in a folder it is read only if it fits.
VAGUE_NAMES = ("log", "logs", "activity", "activities", "history", "feedback", "reviews", "items")

_FILE_NAMES = {
    "images": "image photos photo pictures movies items",
    "taggings": "tagging tags keywords",
    "favorites": "favorite favourites favourite faves favs likes liked favorited",
    "events": " ".join([*events.NAMED_TYPES, *VAGUE_NAMES[:-1]])
    + " event interactions interaction actions reactions votes ratings rating conversions",
    "friends": "friendships",
    "follows": "followers following contacts",
    "memberships": "members",
    "similar": "similarity similarities",
}
_TABLE_OF = {word: name for name in COLUMNS for word in (name, *_FILE_NAMES.get(name, "").split())}
_ONLY_IN_IMAGES = {*COLUMNS["images"]} - {"image", "owner", "taken", "uploaded"}
_FLICKR_HEADERS = {"woeid", "farm", "geoiscontact", "datetakengranularity"}


class UnknownTableError(InputError):
    """A sheet lacks a column that its table requires."""


def table_word(title: str) -> str:
    """The word in a file's name that stands for a table, as in `Favourites (2)`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title).casefold()
    words = re.findall(r"[a-z]+", re.sub(r"\b(not|un|dis)[\W_]+", r"\1", spaced.replace("_", " ")))
    # A database calls its table `like` or `view_log`, and a browser any file `download`.
    if words and words[0] != "download" and set(words[1:]) <= {"events", "log", "list", "history"}:
        words[0] += "s" * (words[0] not in _TABLE_OF)
    known: list[str] = [word for word in words if word in _TABLE_OF]

    def precision(word: str) -> tuple[bool, bool, bool]:
        """`liked_photos` are likes, and `dislike_events` dislikes."""
        is_typed = word in events.NAMED_TYPES or _TABLE_OF[word] in ("favorites", "follows")
        return word not in VAGUE_NAMES, is_typed, _TABLE_OF[word] != "images"

    if known and _TABLE_OF[known[-1]] == "images" and _TABLE_OF[known[0]] in ("users", "groups"):
        return known[-1]
    return max(reversed(known), key=precision, default="")


def named_table(title: str) -> str | None:
    return _TABLE_OF.get(table_word(title))


def identify(sheet: Sheet, title: str, chosen: Mapping[str, str]) -> tuple[str, Headers]:
    """The table that a sheet called `title` holds, and the positions of its columns."""
    matches = {name: match(name, sheet.header, chosen) for name in COLUMNS}
    log = events.with_type_column(sheet, matches.pop("events"), matches, table_word(title), chosen)
    if _is_log(sheet, title, log, matches, chosen):
        flags = {} if "type" in log else events.flag_columns(sheet, chosen)
        name, found = "events", {column: at for column, at in log.items() if at not in flags}
    else:
        name = _best_table(sheet, title, matches, log, chosen)
        found = matches[name]
    keys = [plain(cell) for cell in sheet.header]
    for at in found.values():
        if keys.count(keys[at]) > 1:
            raise InputError(
                f"{sheet.source} has two columns called {sheet.header[at]!r}. Rename or remove one."
            )
    if "place" in found and "place" not in chosen and _is_flickr_place(sheet, found["place"]):
        del found["place"]
    return name, found


def _is_log(
    sheet: Sheet, title: str, log: Headers, others: Mapping[str, Headers], chosen: Mapping[str, str]
) -> bool:
    if "user" not in log or not log.keys() & {"image", "other", "target"}:
        return False
    named = named_table(title)
    has_feedback = bool(log.keys() & {"type", "rating"} or events.flag_columns(sheet, chosen))
    if named == "favorites":
        return has_feedback
    # Among images a `type` is usually the kind of file, but among follows one block is enough.
    share = 0 if named in ("follows", "friends", "taggings") else 0.5
    if "type" in log and events.holds_types(sheet.column(log["type"]), share):
        return True
    if named == "events" and (plain(title) in _TABLE_OF or has_feedback):
        return True
    is_owner = "user" not in chosen and plain(sheet.header[log["user"]]).startswith("owner")
    if is_owner or not (named == "events" or (named is None and has_feedback)):
        return False
    images = others["images"]
    telling = _ONLY_IN_IMAGES - {"views"} if named else _ONLY_IN_IMAGES
    if "image" not in images or not images.keys() & telling:
        return True
    # An image has one owner, so a table that gives it several users says what they did.
    pairs = pl.DataFrame([sheet.column(images["image"]).alias("image")]).with_columns(
        user=sheet.column(log["user"])
    )
    return pairs.n_unique() > pairs["image"].n_unique()


def _best_table(
    sheet: Sheet,
    title: str,
    matches: Mapping[str, Headers],
    log: Headers,
    chosen: Mapping[str, str],
) -> str:
    whole = {name: found for name, found in matches.items() if found.keys() >= set(REQUIRED[name])}
    name = named_table(title)
    fits = {name: _fit(name, found, sheet, chosen) for name, found in whole.items()}
    best = [table for table, fit in fits.items() if fit == max(fits.values()) and fit[0] > 1]
    is_outright = name == title.casefold()
    if name == "events":  # `photo_views.csv` may still count the views of each image
        is_outright = not whole.get("images", {}).keys() & {"owner", *_ONLY_IN_IMAGES}
    if not is_outright and best and (name not in fits or fits[name][0] < fits[best[0]][0]):
        if len(best) > 1 and best != ["images", "taggings"]:
            choices = " or ".join(best)
            raise InputError(f"{sheet.source} could hold {choices}. Name it after one of them.")
        name = best[0]
    if name in whole:
        return name
    name = name or max(matches, key=lambda table: len(matches[table]))
    needed, found = (
        (("user", "image"), log) if name == "events" else (REQUIRED[name], matches[name])
    )
    missing = next((column for column in needed if column not in found), None)
    columns = ", ".join(repr(cell[:40]) for cell in sheet.header[:20])
    raise UnknownTableError(
        f"{sheet.source} has no column for {missing or 'anything but an id'}: its header is "
        f"{columns}. Name one with `columns=` {missing or 'COLUMN'}=HEADER, and call the file "
        f"after its table ({', '.join(COLUMNS)})."
    )


def _fit(name: str, found: Headers, sheet: Sheet, chosen: Mapping[str, str]) -> tuple[int, int]:
    """How many columns a table explains, and how many of them go by its own names."""
    flags = privacy_columns(sheet.header, chosen) if name == "images" else []
    own = sum(c in chosen or plain(sheet.header[at]) == c for c, at in found.items())
    return len(set(found.values())) + len(flags), own


def _is_flickr_place(sheet: Sheet, at: int) -> bool:
    """Flickr's `place_id` is an opaque code for anything from a street to a country."""
    if plain(sheet.header[at]) != "placeid":
        return False
    ids = sheet.column(at).cast(pl.String, strict=False).replace("", None).drop_nulls()
    is_code = ids.str.contains(r"^[\w.]{15,18}$") & ids.str.contains(r"[A-Z].*[a-z].*[A-Z]")
    return not _FLICKR_HEADERS.isdisjoint(map(plain, sheet.header)) or is_code.sum() > len(ids) / 2
