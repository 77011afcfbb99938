"""Links among the images that have a local file: the 100 nearest by GIST, checked by SIFT."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from graph.home import Home
from graph.progress import note, step
from graph.threads import on_all_cores
from loaders.photos.files import BadFile, opened, stamp
from loaders.visual.cache import DescriptorCache, connected, remembered
from loaders.visual.neighbours import LINK, nearest

# OpenCV, Numba and Pillow are imported where pictures are new: most loads bring none.

CANDIDATES = 100


def content_key(content: bytes) -> int:
    return int.from_bytes(hashlib.sha256(content).digest()[:8], signed=True)


def content_keys(home: Home, cache: DescriptorCache, paths: Mapping[str, str]) -> dict[str, int]:
    """Describe the files that are new or changed, and give the key of each described image.

    An image whose file is out of reach keeps the descriptors that it had.
    """
    known = cache.images()
    stamps = {image: stamp(Path(path)) for image, path in paths.items()}
    if absent := [image for image in paths if not stamps[image]]:
        note(f"{len(absent):,} pictures are out of reach, such as {paths[absent[0]]}")
    new = [
        (image, Path(paths[image]), now)
        for image, now in stamps.items()
        if now and (image not in known or known[image][0] != now)
    ]
    faults = on_all_cores("Describing pictures", lambda file: _describe(home, *file), new)
    if faults := list(filter(None, faults)):
        note(f"{len(faults):,} pictures cannot be read and get no links, such as {faults[0]}")
    return {image: key for image, (_, key) in cache.images().items() if image in paths}


def _describe(home: Home, image: str, path: Path, now: str) -> str | None:
    from loaders.photos.decoding import upright
    from loaders.visual import features, pictures

    try:
        with opened(path) as file:
            key = content_key(file.read())
        with connected(home) as cache:
            if cache.has(key):
                pictures.thumbnail(home, image, path)
            else:
                picture = upright(path, features.SIDE)
                pictures.keep(home, image, path, picture)
                cache.put(key, features.gist(picture), features.keypoints(picture))
            cache.put_image(image, now, key)
    except BadFile as fault:
        return f"{path}: {fault}"
    return None


def links(home: Home, cache: DescriptorCache, keys: Mapping[str, int]) -> pl.DataFrame:
    """Every verified match among these images, in both directions."""
    # In the order of their content, a pair is always compared the same way round.
    images = pl.Series(sorted(keys, key=lambda image: (keys[image], image)), dtype=pl.String)
    ordered = [keys[image] for image in images]
    found = remembered(home, "sift", np.array(ordered), partial(_matches, home, cache, ordered))
    return pl.DataFrame(
        {
            "image": images[pl.concat([found["image"], found["other"]])],
            "other": images[pl.concat([found["other"], found["image"]])],
            "weight": pl.concat([found["weight"]] * 2),
        }
    )


def _matches(home: Home, cache: DescriptorCache, keys: Sequence[int]) -> pl.DataFrame:
    if len(keys) < 2:
        return LINK.to_frame()
    from loaders.visual.matching import likeness

    with step("Finding pictures of a like scene"):
        near, _ = nearest(np.stack([cache.gist(key) for key in keys]), CANDIDATES)
    rows = np.nonzero(near >= 0)[0].astype(np.int32)
    ends = np.sort([rows, near[near >= 0]], axis=0)
    pairs = sparse.csr_array((np.ones(len(rows), bool), tuple(ends)), shape=(len(keys),) * 2)

    def match(row: int) -> list[tuple[int, int, float]]:
        others = pairs.indices[pairs.indptr[row] : pairs.indptr[row + 1]].tolist()
        with connected(home) as cache:
            known = cache.matches(keys[row])
            if new := {keys[other] for other in others} - known.keys():
                own = cache.keypoints(keys[row])
                known |= {key: likeness(own, cache.keypoints(key)) for key in new}
                cache.put_matches(keys[row], known)
        return [(row, other, weight) for other in others if (weight := known[keys[other]])]

    found = on_all_cores("Matching pictures", match, range(len(keys)))
    return pl.DataFrame([link for links in found for link in links], LINK, orient="row")


def matches_of(
    source: Path | bytes, cache: DescriptorCache, keys: Mapping[str, int]
) -> dict[str, float]:
    """The images that match a picture from anywhere, each with its weight."""
    from loaders.photos.decoding import asked_with
    from loaders.visual import features
    from loaders.visual.matching import likeness

    picture = asked_with(source, features.SIDE)
    gist, own = features.gist(picture), features.keypoints(picture)
    near = sorted(keys, key=lambda image: (-cache.gist(keys[image]) @ gist, image))[:CANDIDATES]
    weights = {image: likeness(own, cache.keypoints(keys[image])) for image in near}
    return {image: weight for image, weight in weights.items() if weight}
