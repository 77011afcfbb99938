"""The collection as an ordinary graph: for networkx and Gephi, and to see who is cut off."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import coo_array

from graph.artifacts import replacing
from graph.errors import InputError
from graph.model import DIRECTED, Kind
from graph.snapshot import Snapshot

if TYPE_CHECKING:
    import networkx as nx

SUFFIXES = (".graphml", ".gexf")
MAX_FILE_LINKS = 1_200_000  # networkx takes about 3 kB a link to write a file

_NOT_XML = [chr(code) for code in (*range(9), 11, 12, *range(14, 32), 0xFFFE, 0xFFFF)]
Rows = NDArray[np.integer[Any]]


@dataclass(frozen=True, eq=False)
class Components:
    """The parts of the collection that no chain of hyperedges joins."""

    count: int
    largest: int  # its number of vertices
    cut_off: pl.DataFrame  # the kind and id of each vertex outside the largest

    def to_dict(self) -> dict[str, Any]:
        """The counts, with the first few ids of each kind that is cut off."""
        kinds = self.cut_off.group_by("kind", maintain_order=True).agg(pl.len(), pl.col.id.head(5))
        cut_off = {kind: {"count": n, "examples": ids} for kind, n, ids in kinds.iter_rows()}
        return {"count": self.count, "largest": self.largest, "cut_off": cut_off}


def components(snapshot: Snapshot) -> Components:
    """The connected components. A spelling that ranking merges counts with its main one."""
    from scipy.sparse.csgraph import connected_components

    vertices = snapshot.vertices.select("kind", "id")
    if vertices.is_empty():
        return Components(0, 0, vertices)
    edges, members = _links(snapshot)
    chained = edges[1:] == edges[:-1]
    pairs = np.stack([members[1:][chained], members[:-1][chained]])
    if snapshot.settings.merge_tags:
        tags = snapshot.vertices.with_row_index().filter(kind=Kind.TAG.value)
        spellings = tags.join(tags, left_on="variant_of", right_on="id")
        pairs = np.hstack([pairs, spellings.select("index", "index_right").to_numpy().T])
    adjacency = coo_array((np.ones(pairs.shape[1], bool), pairs), shape=(vertices.height,) * 2)
    count, labels = connected_components(adjacency, directed=False)
    sizes = np.bincount(labels)
    return Components(count, int(sizes.max()), vertices.filter(labels != sizes.argmax()))


def to_networkx(
    snapshot: Snapshot, around: tuple[Kind, str] | None = None, radius: int = 1
) -> "nx.Graph":
    """A bipartite graph of vertices, named like "user:ana", and hyperedges, like "hyperedge:7".

    With `around`, a vertex's kind and id, it holds only what lies within `radius` hyperedges.
    """
    import networkx as nx

    edges, members = _links(snapshot)
    vertices = snapshot.vertices.rename({"id": "vertex_id"})  # in GEXF, "id" is the node's name
    hyperedges = snapshot.hyperedges.with_columns(pl.col.weight.fill_null(1.0))
    names = vertices.select(pl.format("{}:{}", "kind", "vertex_id")).to_series().to_list()
    is_source = (np.diff(edges, prepend=-1) > 0) & hyperedges["kind"].is_in(DIRECTED).to_numpy()[
        edges
    ]
    reached, kept = np.ones(vertices.height, bool), np.ones(len(edges), bool)
    if around:
        reached, kept = _neighbourhood(snapshot, edges, members, around, radius)
    chosen = np.unique(edges[kept])

    graph = nx.Graph()
    label = pl.coalesce("name", "title", "vertex_id")
    named = vertices.filter(reached).drop("picture_key")
    known = _known(named.with_columns(label=label, bipartite=0))
    graph.add_nodes_from(zip((names[row] for row in np.flatnonzero(reached)), known, strict=True))
    known = _known(hyperedges[chosen].drop("members").with_columns(label="kind", bipartite=1))
    graph.add_nodes_from(zip((f"hyperedge:{row}" for row in chosen), known, strict=True))
    weights = hyperedges["weight"].to_numpy()[edges]
    links = zip(
        *(array[kept].tolist() for array in (edges, members, weights, is_source)), strict=True
    )
    graph.add_edges_from(
        (
            f"hyperedge:{edge}",
            names[member],
            {"weight": weight} | ({"first": True} if first else {}),
        )
        for edge, member, weight, first in links
    )
    return graph


def write_graph(snapshot: Snapshot, path: Path) -> None:
    """Write the whole graph as GraphML or GEXF, whichever the file's name ends in."""
    import networkx as nx

    if (links := snapshot.hyperedges["members"].list.len().sum()) > MAX_FILE_LINKS:
        raise InputError(
            f"The graph has {links:,} links, and a {path.suffix} file may have {MAX_FILE_LINKS:,}. "
            "Export to .npz or to a folder, or take a neighbourhood with to_networkx()."
        )
    write = nx.write_gexf if path.suffix.lower() == ".gexf" else nx.write_graphml
    graph = to_networkx(_fit_for_xml(snapshot))
    with replacing(path) as file:
        write(graph, file)


def _links(snapshot: Snapshot) -> tuple[Rows, Rows]:
    """The hyperedge and the vertex at the ends of each HAS_MEMBER link."""
    links = snapshot.hyperedges.select("members").with_row_index().explode("members").drop_nulls()
    return links["index"].cast(pl.Int32).to_numpy(), links["members"].cast(pl.Int32).to_numpy()


def _neighbourhood(
    snapshot: Snapshot, edges: Rows, members: Rows, around: tuple[Kind, str], radius: int
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which vertices and which links lie within `radius` hyperedges of a vertex."""
    kind, id = around
    reached = (
        ((snapshot.vertices["kind"] == kind) & (snapshot.vertices["id"] == id)).to_numpy().copy()
    )
    if not reached.any():
        raise InputError(f"There is no {kind} '{id}'.")
    kept = np.zeros(len(edges), bool)
    for _ in range(radius):
        kept = np.isin(edges, edges[reached[members]], kind="table")
        reached[members[kept]] = True
    return reached, kept


def _known(rows: pl.DataFrame) -> list[dict[str, Any]]:
    return [{k: v for k, v in row.items() if v is not None} for row in rows.iter_rows(named=True)]


def _fit_for_xml(snapshot: Snapshot) -> Snapshot:
    """Times as text, no embeddings, and no character that XML forbids.

    Ids percent-encode those characters, to stay apart.
    """
    ids = pl.col.id.str.replace_many(
        {character: quote(character) for character in ["%", *_NOT_XML]}
    )
    columns = (
        pl.col(pl.String).str.replace_many(dict.fromkeys(_NOT_XML, "\ufffd")),
        pl.col(pl.Datetime).dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
    )
    vertices = snapshot.vertices.drop("vector").with_columns(ids)
    return Snapshot(vertices.with_columns(columns), snapshot.hyperedges.with_columns(columns))
