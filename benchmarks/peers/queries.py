"""Queries as the matrices that the peers multiply by."""

import numpy as np

from ranking.data.arrays import sparse


def indicator(graph, queries, kind):
    """A row for each query, with 1 at each of its vertices of this kind."""
    cells = [(i, number) for i, query in enumerate(queries) for number in query.of(kind)]
    rows, columns = np.array(cells, np.int32).reshape(-1, 2).T
    return sparse(rows, columns, (len(queries), graph.count(kind)))
