"""The embeddings of pictures in an export, so that restoring it needs no model and no picture."""

from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl

from graph.errors import InputError
from graph.pictures import Embedded

FOLDER = "picture-embeddings"  # in the export. A file holds a part, so that none fills the memory
_PART, _BLOCK = 16_000, 256  # rows of a file, and of a transaction


def write(folder: Path, blocks: Iterable[Embedded]) -> None:
    parts: list[pl.DataFrame] = []
    names = (f"{number:04}.parquet" for number in count())

    def flush() -> None:
        (folder / FOLDER).mkdir(0o700, exist_ok=True)
        pl.concat(parts).write_parquet(file := folder / FOLDER / next(names))
        file.chmod(0o600)
        parts.clear()

    for ids, keys, vectors in blocks:
        if parts and (sum(map(len, parts)) >= _PART or _size(parts[0]) != vectors.shape[1]):
            flush()
        parts.append(pl.DataFrame({"image": ids, "picture_key": keys, "embedding": vectors}))
    if parts:
        flush()


def read(folder: Path, images: pl.Series, wanted: pl.Expr) -> Iterator[Embedded]:
    """Those of these images' embeddings in an export that are `wanted`."""
    for file in sorted((folder / FOLDER).glob("*.parquet")):
        try:
            part = pl.read_parquet(file, glob=False).drop_nulls()
            part = part.filter(pl.col("image").is_in(images.implode()), wanted)
            vectors = part["embedding"].to_numpy().astype(np.float32).reshape(-1, _size(part))
            if not (np.isfinite(vectors).all() and vectors.any(axis=1).all()):
                raise ValueError("an embedding lacks a number")
        except (OSError, ValueError, AttributeError, pl.exceptions.PolarsError) as error:
            raise InputError(f"{file} is damaged ({error}). Export again.") from None
        for start in range(0, len(part), _BLOCK):
            ids, keys = part[start : start + _BLOCK, ["image", "picture_key"]]
            yield Embedded(ids.to_list(), keys.to_list(), vectors[start : start + _BLOCK])


def _size(part: pl.DataFrame) -> int:
    return int(part["embedding"].dtype.size)  # type: ignore[attr-defined]
