"""Pictures that are shown large."""

import io
from pathlib import Path

SIDE = 960


def preview(source: Path | bytes, side: int = SIDE) -> bytes:
    """A picture as a JPEG for a page: upright, of a modest size, and without metadata."""
    from loaders.photos.decoding import upright  # Pillow is slow to import

    picture, jpeg = upright(source, side), io.BytesIO()
    picture.info = {}
    picture.save(jpeg, "JPEG", quality=80)
    return jpeg.getvalue()
