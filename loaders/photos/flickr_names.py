"""How Flickr names things: a photo's page, and the pictures of an export."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from loaders.photos.files import PHOTOS

PHOTO_PAGE = "https://www.flickr.com/photos/{}/{}/"  # of an owner and a photo

_UNTITLED = re.compile(r"[1-9]\d{4,11}_(?:[0-9a-f]{10}_o|(?!\d+$)[0-9a-f]{10})")  # id and secret
_ORIGINAL = re.compile(r"(?:.*_)?[1-9]\d{4,11}_o")
_TITLED = re.compile(r"(?P<title>[^A-Z\s]*)_(?P<id>[1-9]\d{7,10})")  # a title is a lower-case slug
_FACEBOOK = re.compile(r"\d+_\d{13,}_\d+_o")
_DATE_OR_UNIX_TIME = re.compile(r"(19|20)\d\d[01]\d[0-3]\d\d{0,3}|[0-3]\d[0-3]\d(19|20)\d\d|1\d{9}")
_COPY = re.compile(r" ?\(\d+\)$")


def photo_page(owner: str | None, image: str) -> str | None:
    """The address of the photo's page, if these ids are Flickr's."""
    is_flickrs = re.fullmatch(r"\d+@N\d\d", owner or "") and image.isdecimal()
    return PHOTO_PAGE.format(owner, image) if is_flickrs else None


def export_pictures(names: Iterable[str]) -> set[str]:
    """The pictures among these files that are named as in an export, if most are. Else none.

    A few such names among others are pictures that someone saved from Flickr's pages.
    """
    files = (PurePath(name) for name in names)
    stems = {f.name: _COPY.sub("", f.stem) for f in files if f.suffix.lower() in PHOTOS}
    sure = {
        name
        for name, stem in stems.items()
        if _UNTITLED.fullmatch(stem) or (_ORIGINAL.fullmatch(stem) and not _FACEBOOK.match(stem))
    }
    titled = {
        name: match
        for name, stem in stems.items()
        if (match := _TITLED.fullmatch(stem)) and not _DATE_OR_UNIX_TIME.fullmatch(match["id"])
    }
    # One word before every number is a counter, as in `scan_10000001.jpg`, unless the numbers
    # are as long as Flickr's ids have been since 2013.
    if sure or len({match["title"] for match in titled.values()}) > 1:
        sure |= titled.keys()
    sure |= {name for name, match in titled.items() if len(match["id"]) == 11}
    return sure if 2 * len(sure) > len(stems) else set()
