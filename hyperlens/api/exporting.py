"""`export`: a backup of all that is stored, or a file for other tools of what may be shown."""

from pathlib import Path

import numpy as np

from graph import network
from graph.artifacts import remove_drafts, replacing
from hyperlens.api.workspace import Workspace
from loaders.visibility import public
from ranking.data.hypergraph import Hypergraph


def export(workspace: Workspace, path: Path) -> None:
    snapshot, suffix = workspace.snapshot(), path.suffix.lower()
    if suffix not in (".npz", *network.SUFFIXES):
        from loaders.export import export as write_tables

        whole = workspace.store.snapshot_with_vectors()
        embedded = whole.vertices.drop_nulls("picture_key")["id"].to_list()
        write_tables(whole, path, workspace.store.embeddings(embedded, None))
        return
    remove_drafts(path)  # that of a killed export may hold what has been forgotten since
    if suffix == ".npz":
        _write_incidence(Hypergraph.of(public(snapshot)), path)
    else:
        network.write_graph(public(snapshot), path)


def _write_incidence(graph: Hypergraph, path: Path) -> None:
    """H as `scipy.sparse.load_npz` reads it, beside its weights and ids for `numpy.load`."""
    members, weights = graph.incidence()
    incidence = members.T.tocsr()
    with replacing(path) as file:
        np.savez_compressed(
            file,
            format=b"csr",
            shape=incidence.shape,
            data=incidence.data,
            indices=incidence.indices,
            indptr=incidence.indptr,
            weights=weights,
            ids=np.array(graph.vertices["id"].to_list(), str),
            kinds=np.array(graph.vertices["kind"].to_list(), str),
            hyperedge_kinds=np.array(graph.hyperedges["kind"].filter(graph.kept()).to_list(), str),
        )
