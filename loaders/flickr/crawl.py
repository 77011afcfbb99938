"""Flickr's API into a collection folder: photos, then their owners' contacts, groups, favorites."""

import html
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from graph.artifacts import replacing
from graph.errors import InputError
from graph.progress import note, step
from loaders.flickr.api import Api, Unavailable, session
from loaders.flickr.rows import Row, frames, from_unix, moment, plain_text, position
from loaders.flickr.search import Box, box_around, search
from loaders.photos.flickr_names import PHOTO_PAGE

JOURNAL = ".crawl.sqlite"  # also marks a folder as one that a crawl may write over
MAX_PAGES = 10  # of one person's contacts (1,000 a page) or favorites (500), the latest first
MAX_REFUSED_PICTURES = 3  # in a row, each after every retry; the rest wait for the next run
_FLICKR_OPENED = datetime(2004, 1, 1)


@dataclass(frozen=True)
class CrawlOptions:
    bbox: Box | None = None
    place: str | None = None  # a town
    radius: float = 10.0  # kilometres around it
    tags: tuple[str, ...] = ()  # a photo needs one of them
    since: datetime | None = None  # of upload
    until: datetime | None = None
    min_views: int = 0
    min_uploads: int = 0  # of the owner, on all of Flickr
    limit: int | None = None  # photos
    pictures: bool = False


def crawl(folder: Path, options: CrawlOptions) -> dict[str, int]:
    """Write the tables and give their sizes. After an interruption, the same call goes on."""
    box = _checked_box(options)
    if not (folder / JOURNAL).exists() and (folder.is_file() or any(folder.glob("[!.]*"))):
        raise InputError(f"{folder} holds other files. Crawl into a new or empty folder.")
    with session(folder / JOURNAL) as api:
        licenses = api.call("photos.licenses.getInfo")["licenses"]["license"]
        names = {str(license["id"]): license["name"] for license in licenses}
        photos = _photos(api, box, options)
        if not photos:
            note("Flickr has no photo that passes these filters")
        rows: dict[str, list[Row]] = defaultdict(list)
        rows["images"] = [_image(photo, names) for photo in photos.values()]
        owners = {photo["owner"]: photo.get("ownername") for photo in photos.values()}
        with step("Fetching contacts, groups and favorites", len(owners)) as advance:
            for user in owners:
                for name, row in _ties(api, user, owners, photos):
                    rows[name].append(row)
                advance(1)
        is_finished = not options.pictures or _download(api, rows["images"], folder)
        sizes = _write(folder, rows)
    if is_finished:
        (folder / JOURNAL).write_bytes(b"")
    return sizes


def _checked_box(options: CrawlOptions) -> Box | None:
    if options.bbox and options.place:
        raise InputError("Give a box or a place, not both.")
    if not (options.bbox or options.place or options.tags):
        raise InputError("Say what to crawl: a box, a place or tags.")
    if options.radius <= 0 or (options.limit is not None and options.limit <= 0):
        raise InputError("The radius and the limit must be above 0.")
    if options.place:
        return box_around(options.place, options.radius)
    west, south, east, north = options.bbox or (0, 0, 0, 0)
    if not (-90 <= south <= north <= 90 and max(abs(west), abs(east)) <= 180):
        raise InputError("A box is WEST,SOUTH,EAST,NORTH in degrees, longitudes first.")
    return options.bbox


def _photos(api: Api, box: Box | None, options: CrawlOptions) -> dict[str, Any]:
    """The first paper's choice: photos that many have seen, of owners who upload much."""

    @cache
    def uploads(user: str) -> int:
        reply = api.call("people.getInfo", user_id=user)
        return int(reply["person"]["photos"]["count"]["_content"]) if reply else 0

    first = _unix(options.since or _FLICKR_OPENED)
    # A resumed crawl must ask the same questions, so "now" stays where it was.
    last = _unix(options.until) if options.until else api.began
    photos = {}
    with step("Searching Flickr", options.limit) as advance:
        for photo in search(api, box, options.tags, first, last):
            if (
                str(photo["id"]) not in photos
                and int(photo.get("ispublic", 1))
                and int(photo.get("views") or 0) >= options.min_views
                and (not options.min_uploads or uploads(photo["owner"]) >= options.min_uploads)
            ):
                photos[str(photo["id"])] = photo
                advance(1)
            if len(photos) == options.limit:
                break
    return photos


def _unix(time: datetime) -> int:
    return int(time.replace(tzinfo=time.tzinfo or UTC).timestamp())


def _image(photo: Any, licenses: Mapping[str, str]) -> Row:
    description = photo.get("description")
    row = {
        "image": str(photo["id"]),
        "owner": photo["owner"],
        "title": str(photo.get("title", "")) or None,
        "description": plain_text(
            description.get("_content") if isinstance(description, dict) else description
        ),
        "tags": str(photo.get("tags", "")).split(),
        "views": int(photo.get("views") or 0),
        "taken": None if int(photo.get("datetakenunknown", 0)) else moment(photo.get("datetaken")),
        "uploaded": from_unix(photo.get("dateupload")),
        "url": photo.get("url_z") or photo.get("url_m"),
        "license": licenses.get(str(photo.get("license"))),
    }
    if not int(photo.get("geo_is_public", 1)):
        return row | {"geo_is_public": False}  # which also removes a position that is stored
    return row | position(photo.get("latitude"), photo.get("longitude"))


def _ties(
    api: Api, user: str, owners: Mapping[str, str], photos: Mapping[str, Any]
) -> Iterator[tuple[str, Row]]:
    """A person's groups, and their contacts and favorites within the collection."""

    def listed(method: str, outer: str, inner: str, **arguments: int) -> Iterator[Any]:
        for page in range(1, MAX_PAGES + 1):
            found = api.call(method, user_id=user, page=page, **arguments).get(outer, {})
            yield from found.get(inner, ())
            if page >= int(found.get("pages", 0)):
                break

    yield "users", {"user": user, "name": owners[user]}
    for contact in listed("contacts.getPublicList", "contacts", "contact", per_page=1000):
        if contact["nsid"] in owners:
            yield "follows", {"user": user, "followed": contact["nsid"]}
    for group in listed("people.getPublicGroups", "groups", "group"):
        yield "groups", {"group": group["nsid"], "name": html.unescape(str(group["name"]))}
        yield "memberships", {"user": user, "group": group["nsid"]}
    for photo in listed("favorites.getPublicList", "photos", "photo", per_page=500):
        if (image := str(photo["id"])) in photos:
            at = from_unix(photo.get("date_faved"))
            yield "favorites", {"user": user, "image": image, "at": at}


def _download(api: Api, images: list[Row], folder: Path) -> bool:
    """Fetch the pictures that the folder lacks. Tell whether a later run has none left to try."""
    gone = refused_in_a_row = 0
    with step("Fetching pictures", len(images)) as advance:
        for image in images:
            path = f"pictures/{int(image['image'])}.jpg"
            if not (folder / path).exists() and refused_in_a_row < MAX_REFUSED_PICTURES:
                try:
                    if content := api.download(image["url"] or ""):
                        with replacing(folder / path) as file:
                            file.write(content)
                    gone += not content
                    refused_in_a_row = 0
                except Unavailable:
                    refused_in_a_row += 1
            image["path"] = path if (folder / path).exists() else None
            advance(1)
    if gone:
        note(f"{gone:,} pictures are gone from Flickr, or too large")
    if missing := sum(not image["path"] for image in images) - gone:
        note(f"{missing:,} pictures could not be fetched. Run the same crawl later to get them")
    return not missing


def _write(folder: Path, rows: Mapping[str, list[Row]]) -> dict[str, int]:
    tables = frames(rows)
    if "images" in tables:  # Flickr's terms require a link to the photo's page
        page = pl.format(PHOTO_PAGE, "owner", "image")
        tables["images"] = tables["images"].with_columns(page=page)
    for name in ("images", "users", "follows", "friends", "groups", "memberships", "favorites"):
        path = folder / f"{name}.jsonl"
        if (table := tables.get(name)) is None:
            path.unlink(missing_ok=True)  # of an earlier crawl
            continue
        used = [column.name for column in table if column.count()]
        with replacing(path) as file:
            table.select(used).write_ndjson(file)
    return {name: table.height for name, table in tables.items()}
