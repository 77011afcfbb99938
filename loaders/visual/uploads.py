"""Pictures that arrive as bytes. Only a thumbnail and descriptors are kept of each."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from graph.home import Home
from loaders.photos.decoding import upright
from loaders.visual import cache, features, pictures
from loaders.visual.local import CANDIDATES, content_key
from loaders.visual.neighbours import LINKS_EACH


class Described(NamedTuple):
    key: int
    picture: Image.Image  # small and upright
    gist: NDArray[np.float32]
    keypoints: NDArray[np.uint64]


class Matched(NamedTuple):
    image: str
    key: int
    matches: dict[str, float]  # the images that it looks most like, each with its weight


def describe(home: Home, content: bytes) -> Described:
    """Raises `BadFile` if `content` is no picture."""
    # The decoder reads from a file. If a kill leaves this one behind, the next purge removes it.
    with home.locked():
        folder = pictures.uploads_folder(home)
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder, prefix=".", delete=False) as draft:
            try:
                draft.write(content)
                draft.flush()
                picture = upright(Path(draft.name), features.SIDE)
            finally:
                draft.close()
                Path(draft.name).unlink()
    key = content_key(content)
    return Described(key, picture, features.gist(picture), features.keypoints(picture))


def keep(home: Home, image_id: str, described: Described) -> None:
    """Make this the image's picture, in place of any earlier one. Hold the home's lock."""

    def put(descriptors: cache.DescriptorCache) -> None:
        descriptors.db.execute("PRAGMA synchronous = FULL")  # they cannot be derived again
        descriptors.put(described.key, described.gist, described.keypoints)
        descriptors.put_upload(image_id, described.key)

    cache.using(home, put)
    pictures.keep_upload(home, image_id, described.picture)


def unlinked(home: Home, most: int) -> list[Matched]:
    """Up to `most` uploads whose links are not stored yet, with their matches."""

    def match(descriptors: cache.DescriptorCache) -> list[Matched]:
        descriptors.db.execute("BEGIN")  # so that no replacement takes what is being compared
        if not (waiting := descriptors.unlinked_uploads(most)):
            return []
        from loaders.visual.matching import likeness  # Numba compiles it

        gists = np.stack([descriptors.gist(key) for key in waiting.values()])
        found = []
        for (image, key), near in zip(waiting.items(), _nearest(descriptors, gists), strict=True):
            own = descriptors.keypoints(key)
            weights = [
                (-weight, other)
                for other_key in near
                if (weight := likeness(own, descriptors.keypoints(other_key)))
                for other in descriptors.images_with(other_key)
                if other != image
            ]
            best = {other: -weight for weight, other in sorted(weights)[:LINKS_EACH]}
            found.append(Matched(image, key, best))
        return found

    return cache.using(home, match) if cache.location(home).exists() else []


def _nearest(descriptors: cache.DescriptorCache, gists: NDArray[np.float32]) -> list[list[int]]:
    """The keys of the stored pictures whose scenes are most like each of these."""
    blocks = [(keys, stored @ gists.T) for keys, stored in descriptors.all_gists()]
    keys, cosines = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    # One more, as each picture finds itself.
    return [keys[np.argsort(-column)[: CANDIDATES + 1]].tolist() for column in cosines.T]


def mark_linked(home: Home, uploads: Iterable[Matched]) -> None:
    linked = {upload.image: upload.key for upload in uploads}
    cache.using(home, lambda descriptors: descriptors.mark_linked(linked))
