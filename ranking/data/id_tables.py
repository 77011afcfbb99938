"""Vectors in artifacts: tables that keep ids, and so outlive the numbering of one hypergraph."""

import numpy as np
import polars as pl

from graph.model import Kind
from ranking.data.arrays import Floats, Ints, Mask
from ranking.data.embeddings import Embeddings
from ranking.data.hypergraph import Hypergraph


def ids_table(
    graph: Hypergraph, kind: Kind, numbers: Ints, **columns: Floats | Ints | Mask
) -> pl.DataFrame:
    """A column of ids that is named after their kind, beside arrays with a row for each."""
    ids = graph.table(kind)["id"].gather(numbers).alias(kind.value)
    return pl.DataFrame([ids, *(pl.Series(name, values) for name, values in columns.items())])


def vectors_of(table: pl.DataFrame, column: str = "vector") -> Floats:
    return np.asarray(table[column].to_numpy())


def embeddings_of(graph: Hypergraph, kind: Kind, table: pl.DataFrame) -> Embeddings:
    """Stored vectors in today's numbering. A vertex that is new has none."""
    numbers = graph.numbers(kind, table[kind.value])
    return Embeddings.of(graph.count(kind), numbers, vectors_of(table))
