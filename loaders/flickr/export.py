"""An account's export from Flickr, as its zip files or as the folders they unpack to."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graph.errors import InputError
from graph.progress import step
from loaders.flickr import archives
from loaders.flickr.archives import File
from loaders.flickr.rows import Row, frames, moment, plain_text, position
from loaders.photos.files import PHOTOS, VIDEOS, BadFile
from loaders.photos.flickr_names import export_pictures
from loaders.tables import ReadOptions, Scope, Tables

_PROFILE = "account_profile.json"
_DESCRIPTION = re.compile(r"photo_\d+\.json|(contacts|followers|faves|groups)(_part\d+)?\.json")
_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")
_POSITION_TAG = re.compile(r"geo:(lat|lon)\w*=.*", re.IGNORECASE)
_MALFORMED = (BadFile, AttributeError, LookupError, TypeError, ValueError)


@dataclass(frozen=True)
class _Account:
    id: str
    alias: str | None = None
    name: str | None = None

    def user(self, url: str) -> str:
        """Other people are known only by the last part of their address."""
        name = url.rstrip("/").rpartition("/")[2]
        return self.id if name in (self.alias, "") else name


def recognises(path: Path) -> bool:
    """Also an export's pictures alone, which as a plain folder would load the private ones."""
    if not (path.is_dir() or path.suffix.lower() == ".zip"):
        return False
    names = list(archives.names(path))
    # Tables say for themselves what is public, whatever their pictures are called.
    has_tables = any(name.lower().removesuffix(".gz").endswith(_TABLES) for name in names)
    return (
        any(name == _PROFILE or re.fullmatch(r"photo_\d+\.json", name) for name in names)
        or (not has_tables and bool(export_pictures(names)))
        or bool(re.fullmatch(r"data-download-\d+(\.zip)?", path.name))
    )


def read(paths: Sequence[Path], options: ReadOptions) -> Tables:
    rows: dict[str, list[Row]] = defaultdict(list)
    passed_over = []
    with archives.files(paths) as files:
        described = [file for file in files if _DESCRIPTION.fullmatch(file.path.name)]
        account = _account(files, described)
        with step("Reading the Flickr export", len(described)) as advance:
            for file in described:
                try:
                    for name, row in list(_rows(file, account)):
                        rows[name].append(row)
                except _MALFORMED as fault:
                    passed_over.append(f"{file.path}: {_why(fault)}")
                advance(1)
    photos = {row["image"]: row for row in rows["images"]}
    passed_over += _attach_pictures([file.path for file in files], photos)
    favorites = [row for row in rows["favorites"] if row["image"] not in photos]
    rows["images"] += [{"image": row["image"], "url": row["url"]} for row in favorites]
    rows["users"].append({"user": account.id, "name": account.name})
    pictured = sum("path" in photo for photo in photos.values())
    notes = [f"Flickr export of {account.id}: {len(photos):,} photos, {pictured:,} with a picture"]
    if not options.include_positions and (positions := _withhold_positions(rows)):
        notes.append(
            f"Left out {positions:,} positions, because an export does not say who may see them; "
            "`include_positions=` loads them"
        )
    scopes = (Scope(account=account.id),)
    return Tables(frames(rows), tuple(notes), tuple(passed_over), scopes=scopes)


def _withhold_positions(rows: dict[str, list[Row]]) -> int:
    """Mark the positions as private, which also removes any that are stored, and count them."""
    photos = [row for row in rows["images"] if "owner" in row]
    count = sum("lat" in photo for photo in photos)
    for photo in photos:
        photo.update(lat=None, lon=None, geo_is_public=False)
    rows["taggings"] = [row for row in rows["taggings"] if not _POSITION_TAG.fullmatch(row["tag"])]
    return count


def _account(files: list[File], described: list[File]) -> _Account:
    """From the profile, or else from the address of a photo."""
    profiles = [file for file in files if file.path.name == _PROFILE]
    accounts = set()
    for file in profiles or [file for file in described if file.path.name.startswith("photo")][:1]:
        try:
            data = file.json()
            if profiles:
                accounts.add(
                    _Account(data["nsid"], data.get("path_alias"), data.get("screen_name"))
                )
            else:
                accounts.add(_Account(data["photopage"].rstrip("/").split("/")[-2]))
        except _MALFORMED as fault:
            raise InputError(f"{file.path}: {_why(fault)}. Download the export again.") from fault
    if len(accounts) > 1:
        raise InputError("These are the exports of several Flickr accounts. Load one at a time.")
    if not accounts:
        raise InputError(
            "These are the pictures of a Flickr export, without the photo_<id>.json files that "
            "say which are private. Give all of the export's parts to one `load`, or name the "
            "pictures themselves to load them as plain photos."
        )
    return accounts.pop()


def _why(fault: Exception) -> str:
    if isinstance(fault, BadFile):
        return str(fault)
    return f"it lacks {fault}" if isinstance(fault, KeyError) else f"not as expected ({fault})"


def _rows(file: File, account: _Account) -> Iterator[tuple[str, Row]]:
    """What one file says, as rows with the names of their tables."""
    kind, data = re.split("[_.]", file.path.name)[0], file.json()
    if kind == "photo":
        yield from _photo(data, account)
    elif kind == "faves":
        for fave in data[kind]:
            image, url = str(fave["photo_id"]), fave.get("photo_url")
            yield "favorites", {"user": account.id, "image": image, "url": url}
    elif kind == "groups":
        for group in data[kind]:
            yield "groups", {"group": str(group["id"]), "name": group.get("name")}
            yield "memberships", {"user": account.id, "group": str(group["id"])}
    else:
        for name, url in (data[kind] or {}).items():  # an empty one is written as a list
            other = account.user(url)
            user, followed = (account.id, other) if kind == "contacts" else (other, account.id)
            yield "users", {"user": other, "name": name}
            yield "follows", {"user": user, "followed": followed}


def _photo(data: Any, account: _Account) -> Iterator[tuple[str, Row]]:
    if Path(data.get("original") or "").suffix.lower() in VIDEOS:
        raise BadFile("a video")
    image = str(data["id"])
    geo = data.get("geo") or {}
    geo = geo[0] if isinstance(geo, list) else geo
    row = {
        "image": image,
        "owner": account.id,
        "title": data.get("name") or None,
        "description": plain_text(data.get("description")),
        "views": int(data.get("count_views") or 0),
        "taken": moment(data.get("date_taken")),
        "uploaded": moment(data.get("date_imported")),
        "url": data.get("photopage"),
        "license": data.get("license"),
        "public": data.get("privacy") == "public",
        "geo_is_public": True if geo else None,
    }
    yield "images", row | position(geo.get("latitude"), geo.get("longitude"), unit=1e6)
    for tag in data.get("tags") or ():
        user, at = account.user(tag.get("user") or ""), moment(tag.get("date_create"))
        yield "taggings", {"user": user, "image": image, "tag": str(tag["tag"]), "at": at}


def _attach_pictures(paths: list[Path], photos: dict[str, Row]) -> Iterator[str]:
    """Give each photo the path of its picture, and yield the pictures that belong to none."""
    for path in (path for path in paths if path.suffix.lower() in PHOTOS):
        # TITLE_ID_o.jpg, or ID_SECRET_o.jpg without a title. A title may hold another photo's id.
        parts = path.stem.removesuffix("_o").split("_")
        if image := next((part for part in (parts[-1], parts[0]) if part in photos), None):
            photos[image]["path"] = str(path)
        else:
            yield f"{path}: no photo of the Flickr export describes it"
