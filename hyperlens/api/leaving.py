"""`export` and `forget`."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from graph import network
from graph.artifacts import ArtifactStore, replacing
from graph.errors import InputError
from graph.model import Kind
from graph.snapshot import Snapshot
from hyperlens.api.training import store_topics
from hyperlens.api.workspace import Workspace
from hyperlens.output.text import counted
from ranking.hypergraph import Hypergraph
from ranking.questions import Question, resolve
from ranking.scoring import Task

GALLERY_FILE = "gallery.html"  # the page that the demo leaves in its home


def export(workspace: Workspace, path: Path) -> None:
    snapshot = workspace.snapshot()
    if path.suffix.lower() == ".npz":
        _write_incidence(Hypergraph.of(snapshot), path)
    elif path.suffix.lower() in network.SUFFIXES:
        network.write_graph(snapshot, path)
    else:
        from loaders.export import export as write_tables

        write_tables(snapshot, path)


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


def forget(
    workspace: Workspace,
    users: Sequence[str],
    images: Sequence[str],
    confirm: Callable[[str], bool] | None,
) -> dict[str, int]:
    from loaders.forget import forget as without

    if not (users or images):
        raise InputError("Say what to forget: --user or --image.")
    snapshot = workspace.snapshot()
    try:
        going = without(snapshot, users, images)
    except InputError:  # an unknown id: this offers the nearest
        resolve(workspace.graph(snapshot), Task.IMAGES, Question(tuple(users), image=tuple(images)))
        raise
    named = ", ".join([*(f"user {id}" for id in users), *(f"image {id}" for id in images)])
    if confirm and not confirm(f"Forgetting {named} removes for good: {counted(going.removed)}."):
        raise InputError("Nothing was forgotten. Confirm, or add --yes.")
    had_topics = "rmtf" in workspace.models.names()
    # Also beforehand: once the graph has changed, an interrupted command cannot be run again.
    _drop_derived(workspace, going.snapshot)
    workspace.store.update(lambda stored: without(stored, users, images).snapshot)
    after = workspace.snapshot()
    _drop_derived(workspace, after)
    if had_topics and going.removed.get(Kind.TAG):  # other people's topics may hold those words
        store_topics(workspace, workspace.context(Hypergraph.of(after)))
    return dict(going.removed)


def _drop_derived(workspace: Workspace, snapshot: Snapshot) -> None:
    """Remove from the home all that may hold more than `snapshot` does."""
    from loaders.load import BAD_ROWS_FILE
    from loaders.visual.links import purge

    workspace.purge_models(snapshot)
    ArtifactStore(workspace.home.cache).sweep()
    purge(workspace.home, snapshot)
    for name in (BAD_ROWS_FILE, GALLERY_FILE):
        (workspace.home.path / name).unlink(missing_ok=True)
