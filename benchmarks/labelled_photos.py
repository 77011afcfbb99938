"""Real photos from Flickr in 30 categories, half of them with their owners' tags.

They are `data/` of the GitHub repository youthinkk/image-retrieval, which states no licence.
Clone it into the folder of the public collections, or name the clone in HYPERLENS_PHOTOS.
"""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from filelock import FileLock
from platformdirs import user_cache_path

from benchmarks.harness import DATA
from graph.artifacts import ArtifactStore, replacing
from loaders.photos.decoding import upright
from loaders.vision.encoder import open_encoder
from loaders.vision.models import DEFAULT_MODEL, converted_folder

SOURCE = Path(os.environ.get("HYPERLENS_PHOTOS") or DATA / "image-retrieval") / "data"
CACHE = user_cache_path("hyperlens") / "labelled-photos"
SPLITS = ("train", "test")


def categories() -> list[str]:
    return sorted(photos()["categories"].explode().unique())


@cache
def photos() -> pl.DataFrame:
    """A row for each photo: id, path, category, categories, tags, and split ("train" or "test").

    The source has a photo twice if it is in two categories. Here it is one row, in "train" if
    either copy is, and `category` is the first of its `categories`. The source's file names hold
    the category, so `id` is Flickr's and `path` is a copy that is named by it.
    """
    if not SOURCE.is_dir():
        raise SystemExit(f"{SOURCE} is missing. {__doc__}")
    tags, rows = _tags(), {}
    for split in SPLITS:
        for file in sorted((SOURCE / split).glob("*.jpg")):
            _, photo, category = file.stem.split("_")
            if photo not in rows:
                rows[photo] = {
                    "id": photo,
                    "path": str(_copy(photo, file)),
                    "category": category,
                    "categories": [],
                    "tags": tags.get(photo, []),
                    "split": split,
                }
            rows[photo]["categories"].append(category)
    return pl.DataFrame(list(rows.values()), infer_schema_length=None).sort("id")


def embeddings(model: str = DEFAULT_MODEL, rows: pl.DataFrame | None = None) -> np.ndarray:
    """A vector for each of `photos()`, or of these `rows` of it, as `load` embeds it."""
    encoder = open_encoder(model)

    def embed(paths: Sequence[str]) -> np.ndarray:
        return encoder.pictures([upright(Path(path), encoder.side) for path in paths])

    return _cached(model, "pictures", (photos() if rows is None else rows)["path"].to_list(), embed)


def text_embeddings(texts: Sequence[str], model: str = DEFAULT_MODEL) -> np.ndarray:
    return _cached(model, "texts", texts, open_encoder(model).texts)


def _cached(model: str, kind: str, keys: Sequence[str], embed) -> np.ndarray:
    store, name = ArtifactStore(CACHE), f"{converted_folder(model).name}-{kind}"
    with FileLock(CACHE / f"{name}.lock"):
        kept = store.get(name)
        known = dict(zip(kept["keys"].tolist(), kept["vectors"], strict=True)) if kept else {}
        if absent := [key for key in dict.fromkeys(keys) if key not in known]:
            for start in range(0, len(absent), 64):
                batch = absent[start : start + 64]
                known.update(zip(batch, embed(batch), strict=True))
            store.put(name, {"keys": np.array([*known]), "vectors": np.array([*known.values()])})
    return np.array([known[key] for key in keys])


def _tags() -> dict[str, list[str]]:
    tags = {}
    for split in SPLITS:
        for line in (SOURCE / f"{split}_text_tags.txt").read_bytes().splitlines():
            name, *words = (word.decode(errors="replace") for word in line.split())
            whole = [word for word in words if "\N{REPLACEMENT CHARACTER}" not in word]
            tags[Path(name).stem.split("_")[1]] = list(dict.fromkeys(whole))
    return tags


def _copy(photo: str, file: Path) -> Path:
    copy = CACHE / "photos" / f"{photo}.jpg"
    if not copy.exists():
        with replacing(copy) as draft:
            draft.write(file.read_bytes())
    return copy
