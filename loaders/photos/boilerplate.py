"""Tells the captions and keywords that people wrote from those that cameras and editors add."""

import re
from collections.abc import Iterable

_MAKER = r"(olympus|om|(konica )?minolta|samsung|kodak|sanyo|pentax|benq|vivitar|moultrie)"
_CAMERA_CAPTIONS = (
    rf"({_MAKER} )?digital (still |game )?camera",
    r"sony dsc|samsung( csc| camera pictures)?|casio computer.*|lead technologies.*|<[^<>]*>",
    r"dcim([\\/].*)?|exif_?jpeg\w*|(x-)?default|untitled|my beautiful picture|user comments?",
    r"screenshot|creator: gd-jpeg.*",
    r"(created|processed) with (the )?(gimp|vsco\w*|snapseed|moldiv)( with \S+ preset)?\.?",
    r"(img|dsc[nf]?|dji|pict|oplus|mvimg|pxl)[_-]?\d[\d_]*|\S+\.(jpe?g|png|heic|tiff?)",
    r"cof|sdr|dav|mde|hdr|hdrpl|rbt|rpt|btr|fbt|oznor|ptr|edf",  # Huawei's shooting modes
    r"(?:[\w-]+ ?[:=] ?[\w.-]+;\s*){3}.*",  # a phone's settings
    r"[-_.*? ]+",
)
_CAMERA_CAPTION = re.compile("|".join(_CAMERA_CAPTIONS), re.IGNORECASE | re.DOTALL)
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1f]")
_INTERNAL_ROOTS = {"darktable", "_digikam_internal_tags_"}
_INTERNAL_KEYWORD = re.compile(
    r"(color|pick) label \w+|scanned for faces|_digikam_\w+_|geo:\w+=.*", re.IGNORECASE
)


def first_caption(captions: Iterable[str], camera: str = "") -> str | None:
    """The first caption that a person wrote. `camera` is the make and model."""
    camera_words = set(camera.casefold().split())
    for caption in map(str.strip, captions):
        is_boilerplate = (
            set(caption.casefold().split()) <= camera_words
            or _CONTROL_CHARACTER.search(caption)
            or _CAMERA_CAPTION.fullmatch(caption)
        )
        if not is_boilerplate:
            return caption
    return None


def own_keywords(keywords: Iterable[str]) -> tuple[str, ...]:
    """The last level of each keyword, such as `Places|Greece|Athens`, that a person gave.

    An editor also repeats the levels of its internal keywords as plain ones, so those go too,
    unless a hierarchy of the person's own has them.
    """
    paths = [[level.strip() for level in keyword.split("|")] for keyword in keywords]
    nested = [path for path in paths if len(path) > 1]
    internal = {level for path in nested if _is_internal(path) for level in path}
    internal -= {level for path in nested if not _is_internal(path) for level in path}
    leaves = (path[-1] for path in paths if not _is_internal(path))
    return tuple(dict.fromkeys(leaf for leaf in leaves if leaf and leaf not in internal))


def _is_internal(path: list[str]) -> bool:
    root = path[0].partition("/")[0].casefold()  # digiKam parts its levels with slashes
    is_nested = len(path) > 1 or "/" in path[0]
    return (is_nested and root in _INTERNAL_ROOTS) or bool(_INTERNAL_KEYWORD.fullmatch(path[-1]))
