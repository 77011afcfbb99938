"""Which of a file's columns is which, from their usual names."""

import re
from collections.abc import Mapping, Sequence

from loaders.checks import WITHHOLDING
from loaders.tables import COLUMNS

Headers = dict[str, int]  # our column -> the file's, by position

IGNORE = "ignore"  # in `columns=`, it lists the headers that are not to be read

# A log may have these beside the columns of `events`. They become its types and targets.
LOG_COLUMNS = ("rating", "target", "target_type")

# Other names of each column, best first. `photo` stands for `photo_id` too.
_USER = "user userguid nsid uid member"
_USUAL = {
    "image": "photo picture postguid guid item movie",
    "user": f"{_USER} tagger follower owner username",
    "owner": f"{_USER} ownernsid ownerguid photographer author artist username ownername "
    "photographerusername ownerusername",
    "lat": "latitude gpslatitude locationlatitude photolocationlatitude locationlat geolat",
    "lon": "lng long longitude gpslongitude locationlongitude photolocationlongitude locationlon "
    "locationlng geolon geolng",
    "place": "geocluster",
    "title": "posttitle phototitle imagetitle movietitle itemtitle caption photodescription",
    "description": "desc photodescription imagedescription caption postbody alttext alt "
    "aidescription altdescription",
    "tags": "hashtags keywords usertags tag genres genre",
    "tag": "hashtag keyword tags hashtags keywords",
    "views": "postviewscount viewcount viewscount countviews statsviews",
    "taken": "datetaken takenat datetimeoriginal postcreatedate date datetime timestamp",
    "uploaded": "dateupload dateuploaded uploadedat uploadedon uploaddate uploadtime "
    "postpublishdate publishedat dateposted postedat submittedat photosubmittedat createdat",
    "url": "imageurl photoimageurl photourl urlm urlz urll urlo",
    "path": "filepath file filename",
    "license": "licence",
    "friend": "contact other",
    "followed": "followee follows following contact",
    "other": "otherimage otherphoto similar neighbour neighbor",
    "weight": "score similarity",
    "at": "time timestamp date datetime createdat datefaved",
    "vector": "embedding",
    "name": "displayname realname username groupname",
}
_IN_LOGS = {
    "user": f"{_USER} actor visitor viewer rater reviewer follower blocker muter username "
    "anonymoususer owner",
    "other": "otheruser targetuser followed followeduser followee following blocked blockeduser "
    "muted muteduser friend contact",
    "image": "photo picture postguid guid movie targetimage targetphoto",
    "target": "item object entity contentid",
    "target_type": "objecttype itemtype entitytype",
    "tag": "hashtag keyword",
    "weight": "count views viewcount score",
    "at": f"{_USUAL['at']} eventtime eventts ts created when",
    "rating": "ratings stars starrating userrating ratingvalue",
}
# These take no `id` after them, because an `event_id` only numbers the rows.
_TYPE = (
    "eventtype eventname actiontype interactiontype activitytype behaviortype behaviourtype "
    "feedbacktype reactiontype conversiontype action event interaction behavior behaviour "
    "reaction type activity feedback verb kind eventtypeid typeid"
)
_LOG_TIME = re.compile(
    r"(?!upload|delet).*(ed(at|on)|timestamp(ms|utc)?)|(event|action)date(time)?"
)
_KEYS = {"images": "image", "embeddings": "image", "users": "user", "groups": "group"}


def plain(header: str) -> str:
    """A header without case, marks and the type that RecBole puts after it."""
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", header.casefold())


def columns_of(name: str) -> list[str]:
    """The columns that a file may hold for the table `name`, apart from privacy flags."""
    ours = [column for column in COLUMNS[name] if column not in WITHHOLDING]
    return [*ours, *LOG_COLUMNS] if name == "events" else ours


def _spellings(name: str, column: str) -> list[str]:
    if column == "type":
        return _TYPE.split()
    others = (_IN_LOGS if name == "events" else _USUAL).get(column, "").split()
    endings = ("",) if column == "rating" else ("", "id")
    spellings = [word + ending for word in (plain(column), *others) for ending in endings]
    # In a table of photos, a bare `id` says more than a `guid`, but less than a `photo_id`.
    spellings[6:6] = ["id"] * (_KEYS.get(name) == column)
    return spellings


def known_names(chosen: Mapping[str, str]) -> set[str]:
    """Every header that some table would use, in its plain form."""
    usual = (word for name in COLUMNS for c in columns_of(name) for word in _spellings(name, c))
    return {*usual, *map(plain, WITHHOLDING), *map(plain, chosen.values())} - {""}


def ignored(chosen: Mapping[str, str]) -> list[str]:
    return [header for header in chosen.get(IGNORE, "").split(",") if header.strip()]


def free_columns(header: Sequence[str], chosen: Mapping[str, str]) -> dict[str, int]:
    """The position of each plain header that the user has neither assigned nor ignored."""
    taken = {"", *map(plain, [*chosen.values(), *ignored(chosen)])}
    return {
        key: at for at, key in reversed(list(enumerate(map(plain, header)))) if key not in taken
    }


def match(name: str, header: Sequence[str], chosen: Mapping[str, str]) -> Headers:
    """The columns of the table `name` that `header` has. Those `chosen` by the user come first."""
    columns, keys = columns_of(name), [plain(cell) for cell in header]
    own = {c: chosen[c] for c in chosen if c in (*COLUMNS[name], *columns, IGNORE)}
    found = {c: keys.index(key) for c in columns if (key := plain(own.get(c, ""))) and key in keys}
    free = free_columns(header, own)
    for column in columns:
        spellings = _spellings(name, column)
        if name == "events" and column == "at":
            spellings += [key for key in keys if _LOG_TIME.fullmatch(key)]
        best = next((spelling for spelling in spellings if spelling in free), None)
        if best and column not in found and chosen.get(column) != "":
            found[column] = free.pop(best)
    # A table with one date gives its best guess at when a photo was taken. One that uses our
    # own name `uploaded` would have said `taken` if it meant it.
    if "uploaded" in found and keys[found["uploaded"]] != "uploaded" and chosen.get("taken") != "":
        found.setdefault("taken", found["uploaded"])
    return found
