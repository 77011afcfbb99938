"""The first paper's equations on dense matrices, as the check of the solvers."""

import numpy as np
import polars as pl

from graph.model import Kind, Settings
from graph.snapshot import HYPEREDGES, VERTICES, Snapshot
from ranking.data.hypergraph import Hypergraph

GAMMA = [0.9, 0.9, 0.6, 0.2, 0.8]


def hypergraph(counts, edges):
    """`counts` vertices of each kind in turn, and hyperedges as (kind, members, weight)."""
    kinds = [kind.value for kind, count in zip(Kind, counts, strict=True) for _ in range(count)]
    vertices = [{"kind": kind, "id": f"{kind}{i:06}"} for i, kind in enumerate(kinds)]
    rows = [{"kind": k, "members": sorted(members), "weight": w} for k, members, w in edges]
    tables = pl.DataFrame(vertices, VERTICES), pl.DataFrame(rows, HYPEREDGES)
    return Hypergraph.of(Snapshot(*tables, Settings(min_tag_count=0, min_group_size=0)))


def adjacency(graph, without=()):
    edges = graph.hyperedges.filter(~pl.col("kind").is_in([str(kind) for kind in without]))
    h = np.zeros((graph.vertices.height, edges.height))
    for column, members in enumerate(edges["members"].to_list()):
        h[members, column] = 1
    w = edges["weight"].fill_null(1.0).to_numpy()
    scale = np.divide(1, np.sqrt(h @ w), out=np.zeros(len(h)), where=h @ w > 0)
    return scale[:, None] * ((h * w / h.sum(axis=0)) @ h.T) * scale


def query_vector(graph, a, query):
    y = np.zeros(len(a))
    for kind in Kind:
        for q in np.add(query.of(kind), graph.span(kind).start, dtype=float).astype(int):
            part = a[q].copy()
            part[graph.span(kind)] = 0
            part[q] = a[q].any()
            y += part
    return y


def irh(a, y, theta):
    """Equation 2."""
    return theta / (1 + theta) * np.linalg.solve(np.eye(len(a)) - a / (1 + theta), y)


def default_theta(graph, a, y):
    gradient = y - a @ y
    critical = [np.linalg.norm(gradient[graph.span(k)]) for k in Kind] / np.sqrt(GAMMA)
    return 0.1 * (critical[0] or min(critical[critical > 0], default=1))


def objective(graph, a, y, theta, f, gamma=GAMMA):
    """Equation 3."""
    distances = [np.linalg.norm((f - y)[graph.span(kind)]) for kind in Kind]
    return f @ (f - a @ f) / 2 + theta * np.sqrt(gamma) @ distances


def admm(graph, a, y, theta, gamma=GAMMA):
    """Algorithm 1, with the threshold that follows from equation 8, checking both residuals."""
    laplacian, mu = np.eye(len(a)) - a, min(np.sqrt(theta), 1)
    inverse = np.linalg.inv(laplacian + mu * np.eye(len(a)))
    z, multipliers = np.zeros((2, len(a)))
    for _ in range(100_000):
        x = inverse @ (multipliers + mu * z - laplacian @ y)
        previous, z = z, x - multipliers / mu
        for kind, weight in zip(Kind, gamma, strict=True):
            norm, threshold = np.linalg.norm(z[graph.span(kind)]), theta * np.sqrt(weight) / mu
            z[graph.span(kind)] *= 1 - threshold / max(norm, threshold)
        multipliers += mu * (z - x)
        if max(abs(z - x).max(), abs(z - previous).max()) < 1e-11:
            return y + z
    raise AssertionError("ADMM did not converge")
