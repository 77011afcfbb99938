"""Keeps prepared matrices in memory and on the shelf, for as long as the collection is the same."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csr_array

from graph.artifacts import Artifact
from ranking.scoring import Context

T = TypeVar("T")
LAYOUT = 2  # changes whenever the same collection would give other arrays
_CSR = ("data", "indices", "indptr", "shape")


def prepared(context: Context, name: str, kind: type[T], build: Callable[[], T]) -> T:
    """A dataclass of arrays, sparse matrices and more of the like."""
    graph, shelf = context.graph, context.shelf

    def fetch() -> T:
        if shelf is None or not graph.fingerprint:
            return build()
        stamp = f"{LAYOUT} {graph.fingerprint} {graph.settings}"
        if (bundle := shelf.get(name)) and bundle["stamp"] == stamp:
            found: T = _unpack(kind, bundle, name)
            return found
        value = build()
        shelf.put(name, {"stamp": np.array(stamp), **_pack(value, name)})
        return value

    return graph.memo(("prepared", name), fetch)


def _pack(value: Any, path: str) -> Artifact:
    if isinstance(value, csr_array):
        return {f"{path}.{part}": getattr(value, part) for part in _CSR}
    if is_dataclass(value):
        parts = (_pack(getattr(value, f.name), f"{path}.{f.name}") for f in fields(value))
        return {key: array for part in parts for key, array in part.items()}
    return {path: value}


def _unpack(kind: Any, bundle: Artifact, path: str) -> Any:
    if kind is csr_array:
        *arrays, shape = (bundle[f"{path}.{part}"] for part in _CSR)
        return csr_array(tuple(arrays), shape=tuple(shape))
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(*(_unpack(f.type, bundle, f"{path}.{f.name}") for f in fields(kind)))
    return bundle[path][()]
