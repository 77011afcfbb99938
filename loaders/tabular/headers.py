"""Which table a file holds, and which of its columns is which, from their usual names."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from graph.errors import InputError
from loaders.tables import COLUMNS, REQUIRED

Headers = dict[str, int]  # our column -> the file's, by position

_FILE_NAMES = {
    "images": "image photos photo pictures",
    "taggings": "tagging tags",
    "favorites": "favorite favourites favourite faves favs likes",
    "friends": "friendships",
    "follows": "followers following contacts",
    "memberships": "members",
    "similar": "similarity similarities",
}

# Other names of each column, best first. `photo` stands for `photo_id` too.
_USER = "user userguid nsid uid member"
_USUAL = {
    "image": "photo picture postguid guid",
    "user": f"{_USER} tagger follower owner username",
    "owner": f"{_USER} ownernsid ownerguid photographer author artist username ownername",
    "lat": "latitude gpslatitude",
    "lon": "lng long longitude gpslongitude",
    "place": "geocluster",
    "title": "posttitle caption",
    "tags": "hashtags keywords usertags tag",
    "tag": "hashtag keyword tags hashtags keywords",
    "views": "postviewscount viewcount viewscount countviews",
    "taken": "datetaken takenat datetimeoriginal postcreatedate date datetime timestamp "
    "dateupload dateuploaded postpublishdate createdat",
    "url": "imageurl photourl urlm urlz urll urlo",
    "path": "filepath file filename",
    "license": "licence",
    "public": "ispublic visibility privacy private isprivate",
    "hidden": "ishidden",
    "friend": "contact other",
    "followed": "followee follows following contact",
    "other": "otherimage otherphoto similar neighbour neighbor",
    "weight": "score similarity",
    "at": "time timestamp date datetime createdat datefaved",
    "vector": "embedding",
    "name": "displayname realname username groupname",
}
_KEYS = {"images": "image", "embeddings": "image", "users": "user", "groups": "group"}


def plain(header: str) -> str:
    return re.sub(r"[\W_]", "", header.casefold())


def _spellings(column: str) -> list[str]:
    usual = [plain(column), *_USUAL.get(column, "").split()]
    return [form for word in usual for form in (word, f"{word}id")]


def known_names(chosen: Mapping[str, str]) -> set[str]:
    """Every header that some table would use, in its plain form."""
    usual = (name for columns in COLUMNS.values() for c in columns for name in _spellings(c))
    return {"id", *usual, *map(plain, chosen.values())} - {""}


def match(name: str, header: Sequence[str], chosen: Mapping[str, str]) -> Headers:
    """The columns of the table `name` that `header` has. Those `chosen` by the user come first."""
    free = {plain(cell): at for at, cell in reversed(list(enumerate(header))) if plain(cell)}
    found = {c: free.pop(key) for c in COLUMNS[name] if (key := plain(chosen.get(c, ""))) in free}
    for column in COLUMNS[name]:
        spellings = _spellings(column)
        # In a table of photos, a bare `id` says more than a `guid`, but less than a `photo_id`.
        spellings[6:6] = ["id"] * (_KEYS.get(name) == column)
        best = next((spelling for spelling in spellings if spelling in free), None)
        if best and column not in found and chosen.get(column) != "":
            found[column] = free.pop(best)
    return found


def named_table(path: Path) -> str | None:
    """The table that a file's name stands for, as `Favourites (2).csv` does for favorites."""
    words = re.findall(r"[a-z]+", path.name.split(".")[0].casefold())
    tables = [n for w in words for n in COLUMNS if w == n or w in _FILE_NAMES.get(n, "").split()]
    return tables[-1] if tables else None


def identify(path: Path, header: Sequence[str], chosen: Mapping[str, str]) -> tuple[str, Headers]:
    """The table that a file holds, by its name or else by its columns."""
    matches = {name: match(name, header, chosen) for name in COLUMNS}
    whole = {name: found for name, found in matches.items() if found.keys() >= set(REQUIRED[name])}
    name = named_table(path)
    is_outright = name == path.name.split(".")[0].casefold()
    fits = {n: _fit(found, header, chosen) for n, found in whole.items() if len(found) > 1}
    best = [n for n in fits if fits[n] == max(fits.values())]
    if not is_outright and best and (name not in whole or len(whole[name]) < len(whole[best[0]])):
        if len(best) > 1 and best != ["images", "taggings"]:
            choices = " or ".join(f"{table}{''.join(path.suffixes[-1:])}" for table in best)
            raise InputError(f"{path} could hold {' or '.join(best)}. Name it {choices}.")
        name = best[0]
    if name is None or name not in whole:
        name = name or max(matches, key=lambda n: len(matches[n]))
        missing = next((c for c in REQUIRED[name] if c not in matches[name]), None)
        columns = ", ".join(repr(cell[:40]) for cell in header[:20])
        raise InputError(
            f"{path} has no column for {missing or 'anything but an id'}: its header is {columns}. "
            f"Name one with --column {missing or 'COLUMN'}=HEADER, and call the file after its "
            f"table ({', '.join(COLUMNS)})."
        )
    for at in whole[name].values():
        if [plain(cell) for cell in header].count(plain(header[at])) > 1:
            raise InputError(f"{path} has two columns called {header[at]!r}. Rename or remove one.")
    return name, whole[name]


def _fit(found: Headers, header: Sequence[str], chosen: Mapping[str, str]) -> tuple[int, int]:
    """How many columns a table explains, and how many of them go by its own names."""
    return len(found), sum(c in chosen or plain(header[at]) == c for c, at in found.items())
