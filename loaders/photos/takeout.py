"""Google Takeout: which JSON sidecar describes each photo, and which photos Google Photos hides."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from loaders.photos.files import MAX_SIDECAR_BYTES, PHOTOS, BadFile, opened

_SUPPLEMENT = ".supplemental-metadata"
_CUT_AT = 46  # Google cuts a sidecar's name to this length, before "(1)" and ".json"
_NUMBERED = re.compile(r"(.*?)(\(\d+\))?", re.DOTALL)
_PRODUCT = re.compile(r"google\s(photos|fotos?|foto's|kuvat|фото|フォト|포토|相簿)|zdjęcia\sgoogle")
# What follows the hyphen in the name of an edited copy, by the account's language.
_EDITED = (
    *("edited", "effects", "smile", "mix", "bearbeitet", "bewerkt", "modifié", "modificato"),
    *("ha editado", "editado", "editada", "editat", "edytowane", "redigerad", "redigeret"),
    *("redigert", "muokattu", "upraveno", "upravené", "szerkesztett", "düzenlendi", "diedit"),
    *("измененный", "изменено", "змінено", "編集済み"),
    *("已修改", "已编辑", "已編輯", "编辑", "수정됨", "편집"),
)  # fmt: skip
_TRASH = {"trash", "bin", "papierkorb", "corbeille", "papelera", "cestino", "prullenbak", "kosz"}
_TRASH |= {"lixeira", "papirkurv", "papperskorg", "корзина", "ゴミ箱"}
_HIDDEN = {"archive", "archiv", "archivo", "archivio", "archief", "arkiv", "locked folder"}
_HIDDEN |= {"gesperrter ordner", "dossier verrouillé", "carpeta bloqueada", "cartella protetta"}

Index = dict[tuple[str, str], Path]  # sidecars by their name and their number, such as "(1)"


def sidecars(photos: Sequence[Path]) -> dict[Path, Path]:
    """The sidecar of each photo that has one.

    A Takeout comes in parts, and a sidecar can be in another part than its photo.
    """
    indexes = {folder: _index(folder) for folder in {photo.parent for photo in photos}}
    found = {photo: _find(photo.name, indexes[photo.parent]) for photo in photos}
    claimed = set(found.values())
    unclaimed: dict[Path, Index] = defaultdict(dict)
    for folder in filter(is_album, {photo.parent for photo in photos if not found[photo]}):
        for twin in _in_other_parts(folder):
            unclaimed[folder] |= {
                k: file for k, file in _index(twin).items() if file not in claimed
            }
    pairs = ((p, found[p] or _find(p.name, unclaimed.get(p.parent, {}))) for p in photos)
    return {photo: sidecar for photo, sidecar in pairs if sidecar}


def is_album(folder: Path) -> bool:
    """Whether `folder` is a year, an album, the trash or the like in a Takeout."""
    return is_root(folder.parent)


def is_root(folder: Path) -> bool:
    return bool(_PRODUCT.fullmatch(_folded(folder.name)))


def is_year(folder: Path) -> bool:
    """Such as `Photos from 2019`, which unlike an album has every photo of its year."""
    return bool(re.search(r"(photos|foto\S*) \w+ \d{4}$", _folded(folder.name)))


def read(sidecar: Path) -> dict[str, Any]:
    with opened(sidecar, MAX_SIDECAR_BYTES) as file:
        data = json.load(file)
    if not isinstance(data, dict):
        raise BadFile("not a JSON object")
    return data


def is_trashed(photo: Path, sidecar: dict[str, Any]) -> bool:
    return _says(sidecar, "trashed", "inTrash") or _is_in(photo, _TRASH)


def is_private(photo: Path, sidecar: dict[str, Any]) -> bool:
    """Whether its owner archived or locked the photo, to keep it out of sight."""
    return _says(sidecar, "archived", "inLockedFolder") or _is_in(photo, _HIDDEN)


def _says(sidecar: dict[str, Any], *flags: str) -> bool:
    return any(sidecar.get(flag) not in (None, False, "false") for flag in flags)


def _is_in(photo: Path, folders: set[str]) -> bool:
    return _folded(photo.parent.name) in folders and is_album(photo.parent)


def _in_other_parts(folder: Path) -> Iterator[Path]:
    """The same folder in parts unpacked side by side, as `Takeout 2` or `takeout-002/Takeout`."""
    for part in folder.parents[1:3]:
        if "takeout" in part.name.lower():
            for other in sorted(part.parent.glob("*[Tt]akeout*")):
                if other != part:
                    yield other / folder.relative_to(part)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()


def _numbered(stem: str) -> tuple[str, str]:
    match = _NUMBERED.fullmatch(stem)
    assert match
    return match[1], match[2] or ""


def _index(folder: Path) -> Index:
    index = {}
    for file in sorted(folder.glob("*.[jJ][sS][oO][nN]")):
        name, number = _numbered(unicodedata.normalize("NFC", file.stem))
        index[name, number] = file
        index.setdefault((name.lower(), number), file)
    return index


def _find(photo: str, index: Index) -> Path | None:
    if not index:
        return None
    for name, number in _sidecar_names(unicodedata.normalize("NFC", photo)):
        if sidecar := index.get((name, number)) or index.get((name.lower(), number)):
            return sidecar
    return None


def _sidecar_names(photo: str) -> Iterator[tuple[str, str]]:
    """The names and numbers that the photo's sidecar may have, the surest first."""
    stem, dot, extension = photo.rpartition(".")
    yield from _names_for(stem, dot + extension)
    # An edited copy shares its original's sidecar, and is a JPEG even if the original is not.
    copy, number = _numbered(stem)
    original, _, ending = copy.rpartition("-")
    is_cut = len(copy) >= _CUT_AT and any(word.startswith(ending.lower()) for word in _EDITED)
    if original and (ending.lower() in _EDITED or is_cut):
        for suffix in (dot + extension, *sorted(PHOTOS), ".dng"):
            yield from _names_for(original + number, suffix)


def _names_for(stem: str, suffix: str) -> Iterator[tuple[str, str]]:
    # The second `a.jpg` of a folder is `a(1).jpg`, and its sidecar is `a.jpg(1).json`.
    bare, number = _numbered(stem)
    for name, copy in dict.fromkeys([(stem + suffix, ""), (bare + suffix, number)]):
        whole = name + _SUPPLEMENT
        for length in range(len(whole), 0, -1):
            if length < len(name) and len(whole[:length].encode(errors="replace")) < _CUT_AT:
                break
            yield whole[:length], copy
    yield bare + suffix + number + _SUPPLEMENT, ""
    yield bare, number
