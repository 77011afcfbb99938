"""Describes a merged part of the graph as a delta."""

from collections.abc import Iterator
from itertools import compress

from graph.delta import Delta, Key, Link, links_of
from graph.model import Kind
from graph.snapshot import Snapshot
from loaders.adding.merging import MergedPart
from loaders.merging.vertices import DESCRIPTIONS
from loaders.tables import KINDS


def delta_of(merged: MergedPart) -> Delta:
    """How the part now stands. Of what is hidden, it tells only that."""
    before, after = merged.before, merged.after
    hidden = set(compress(_keys(after), after.vertices["hidden"]))
    described = {
        Key(KINDS[column], id_): columns
        for name, (column, columns) in DESCRIPTIONS.items()
        for id_ in merged.frames[name][column]
    }
    described = {
        Key(Kind.IMAGE, id_): [] for id_ in merged.frames["embeddings"]["image"]
    } | described
    vertices = {
        key: {name: row[name] for name in described[key]}
        for key, row in zip(_keys(after), after.vertices.iter_rows(named=True), strict=True)
        if key in described and key not in hidden
    }
    for key in set(_embedded(before)) - set(_embedded(after)) - hidden:
        vertices[key] = {**vertices.get(key, {}), "picture_key": None}
    standing = {link[:2]: link for link in _links(after)}
    gone = [link._replace(weight=0.0) for link in _links(before) if link[:2] not in standing]
    shown = [link for link in standing.values() if hidden.isdisjoint(link.members)]
    return Delta(vertices, [*gone, *shown], sorted(hidden))


def _keys(snapshot: Snapshot) -> list[Key]:
    return [
        Key(Kind(kind), id_) for kind, id_ in snapshot.vertices.select("kind", "id").iter_rows()
    ]


def _embedded(snapshot: Snapshot) -> Iterator[Key]:
    return compress(_keys(snapshot), snapshot.vertices["picture_key"])


def _links(snapshot: Snapshot) -> Iterator[Link]:
    keys = _keys(snapshot)
    for kind, members, weight, at, _ in snapshot.hyperedges.iter_rows():
        yield from links_of(kind, [keys[row] for row in members], weight, at)
