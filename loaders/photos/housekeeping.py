"""The folders that hold no photos of one's own: recycle bins, snapshots and preview caches."""

import re
from collections.abc import Collection
from pathlib import Path

_NAMES = re.compile(
    r"""
      [#@](recycle|snapshot) | @(eadir|tmp|sharesnap|sharebin)                # Synology, QNAP
    | @(recently-snapshot|__thumb|transcode) | ~snapshot | trashbox           # other NASes
    | \$?recycle[._ ]?bin | recycler | system\ volume\ information            # Windows
    | __macosx | network\ trash\ folder | temporary\ items | backups\.backupdb    # macOS
    | lost\+found | files_(trashbin|versions) | appdata_[a-z0-9]{10,}         # Linux, Nextcloud
    | .*\.(lrdata|lrcat-data) | nksc_param                                    # Lightroom, Nikon
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Names that people also give their own folders count only beside a photo manager's own file.
_BESIDE = {
    "trash": (".cosessiondb",),  # Capture One
    "cache": (".cocatalogdb", ".ppstorage"),  # Capture One, PhotoPrism
    "sidecar": (".ppstorage",),
}
_APPLE_LIBRARIES = (".photoslibrary", ".photolibrary", ".aplibrary", ".migratedphotolibrary")


def is_housekeeping(folder: Path, files_beside: Collection[str]) -> bool:
    """Whether a system or a photo manager keeps `folder` for itself."""
    name, parent = folder.name.lower(), folder.parent.name.lower()
    if parent.endswith(_APPLE_LIBRARIES):
        return name not in ("originals", "masters")
    return bool(
        _NAMES.fullmatch(name)
        or (parent == "captureone" and name == "cache")
        or (name in _BESIDE and any(file.endswith(_BESIDE[name]) for file in files_beside))
        or (name == "thumbs" and (folder / ".immich").exists())
    )
