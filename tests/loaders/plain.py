"""Tables from short text, and snapshots as plain values that can be compared."""

import tempfile
from pathlib import Path

from graph.snapshot import Snapshot
from loaders.merge import MergeOptions, merge
from loaders.sources import read


def folder_of(folder, **texts):
    """A CSV file for each table. ` / ` stands for a line end."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / f"{name}.csv").write_text(text.replace(" / ", "\n") + "\n", encoding="utf-8")
    return folder


def loaded(snapshot=None, options=None, **texts):
    with tempfile.TemporaryDirectory() as folder:
        tables = read([folder_of(Path(folder), **texts)])
    return merge(snapshot or Snapshot(), tables, MergeOptions(**options or {}))


def vertices(snapshot, kind):
    return {row["id"]: row for row in snapshot.vertices.filter(kind=kind).iter_rows(named=True)}


def edges(snapshot, kind):
    """The hyperedges of a kind, each as its members' ids with spaces between, sorted."""
    ids = snapshot.vertices["id"]
    return sorted(" ".join(ids[row]) for row in snapshot.hyperedges.filter(kind=kind)["members"])


def clusters(snapshot):
    """The images of each geocluster, by its id."""
    found = {}
    for members in snapshot.hyperedges.filter(kind="location")["members"]:
        rows = snapshot.vertices[members]
        found[rows["id"][-1]] = frozenset(rows.filter(kind="image")["id"])
    return found


def contents(snapshot):
    """Everything, whatever the order of the hyperedges."""
    hyperedges = sorted(snapshot.hyperedges.rows(), key=str)
    return (
        snapshot.vertices.rows(),
        hyperedges,
        snapshot.removals.rows(),
        snapshot.settings,
        snapshot.private,
        snapshot.forgotten,
    )
