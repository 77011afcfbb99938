"""Snapshots for the store's tests: a small one by name, and random ones."""

from datetime import datetime

import polars as pl
from hypothesis import strategies as st

from graph.model import DIRECTED, Kind, Settings
from graph.snapshot import HYPEREDGES, VERTICES, Snapshot
from graph.store import Store

SMALL = [
    ("ownership", "user:ana", "image:1"),
    ("ownership", "user:bo", "image:2"),
    ("ownership", "user:bo", "image:3"),
    ("tagging", "user:ana", "image:1", "tag:sea"),
    ("favorite", "user:ana", "image:2"),
    ("follow", "user:bo", "user:ana"),
    ("membership", "group:club", "user:ana", "user:bo"),
    ("location", "geocluster:port", "image:1", "image:2", "user:ana", "user:bo"),
]


def snapshot_of(hyperedges, properties=None, **rest):
    """From (kind, "kind:id", ..., optionally a dict of values), and properties by "kind:id"."""
    properties = properties or {}
    keys = {word for edge in hyperedges for word in edge[1:] if isinstance(word, str)}
    rows = [
        dict(zip(("kind", "id"), key.split(":", 1), strict=True)) | properties.get(key, {})
        for key in keys | set(properties)
    ]
    vertices = pl.DataFrame(rows, VERTICES).sort("kind", "id")
    row = {f"{kind}:{id}": n for n, (kind, id) in enumerate(vertices["kind", "id"].iter_rows())}
    edges = []
    for kind, *words in hyperedges:
        values = words.pop() if isinstance(words[-1], dict) else {}
        members = [row[word] for word in words]
        members = members if kind in DIRECTED else sorted(members)
        edges.append({"kind": kind, "members": members, "origin": "test", **values})
    return Snapshot(vertices, pl.DataFrame(edges, HYPEREDGES), **rest)


def named(snapshot):
    """The hyperedges, as `snapshot_of` takes them."""
    keys = [f"{kind}:{id}" for kind, id in snapshot.vertices["kind", "id"].iter_rows()]
    rows = snapshot.hyperedges["kind", "members"].iter_rows()
    return sorted((kind, *(keys[member] for member in members)) for kind, members in rows)


def contents(snapshot):
    hyperedges = sorted(map(repr, snapshot.hyperedges.rows()))
    header = snapshot.settings, snapshot.private, snapshot.forgotten, snapshot.unfinished
    return snapshot.vertices.rows(), hyperedges, header


def exported(home):
    """What Neo4j holds, with no help from the cache."""
    for path in home.cache.glob("*"):
        path.unlink()
    with Store(home) as store:
        return store.snapshot()


def rows(store, query, **parameters):
    return store.cypher(query, parameters, write=True).rows


def _maybe(strategy):
    return st.none() | strategy


def _some(kind, least=1, most=1):
    ids = st.sampled_from(["7", "007", "a`'\"\\", "東京"]).map(lambda id: f"{kind}:{id}")
    return st.lists(ids, min_size=least, max_size=most, unique=True)


_TEXT = _maybe(st.text(st.characters(codec="utf-8"), max_size=4))
_TIME = _maybe(st.datetimes(datetime(1, 1, 2), datetime(9999, 12, 30)))
_SHAPES = {
    "ownership": [_some(Kind.USER), _some(Kind.IMAGE)],
    "tagging": [_some(Kind.USER, 0), _some(Kind.IMAGE), _some(Kind.TAG)],
    "follow": [_some(Kind.USER, 2, 2)],
    "similarity": [_some(Kind.IMAGE, 2, 2)],
    "membership": [_some(Kind.GROUP), _some(Kind.USER, 1, 4)],
    "location": [_some(Kind.PLACE), _some(Kind.IMAGE, 1, 4), _some(Kind.USER, 0, 2)],
    "Odd `label`": [_some(Kind.IMAGE, 1, 4), _some(Kind.TAG, 0, 2)],
}
_VALUES = st.fixed_dictionaries(
    {
        "weight": _maybe(st.floats(0, 9)),
        "at": _TIME,
        "origin": _maybe(st.sampled_from(["one", "other"])),
    }
)
_IMAGE = st.fixed_dictionaries(
    {
        "title": _TEXT,
        "views": _maybe(st.integers(0, 2**63 - 1)),
        "taken": _TIME,
        "hidden": _maybe(st.booleans()),
        "vector": _maybe(st.binary(min_size=4, max_size=4)),
    }
)
_POSITION = st.fixed_dictionaries({"lat": st.floats(-90, 90), "lon": st.floats(-180, 180)})


@st.composite
def snapshots(draw):
    hyperedges = [
        (kind, *(key for part in _SHAPES[kind] for key in draw(part)), draw(_VALUES))
        for kind in draw(st.lists(st.sampled_from(list(_SHAPES)), max_size=12))
    ]
    hyperedges += hyperedges[: draw(st.integers(0, 2))]
    properties = {
        "image:7": draw(_IMAGE) | draw(st.just({}) | _POSITION),
        "geocluster:7": {"name": draw(_TEXT), **draw(_POSITION)},
        "tag:7": {"variant_of": draw(_maybe(st.sampled_from(["007", "東京"])))},
        "tag:007": {},
        "tag:東京": {},
    }
    return snapshot_of(
        hyperedges,
        properties,
        settings=Settings(places=draw(_maybe(st.just(3))), merge_tags=draw(st.booleans())),
        private=draw(st.frozensets(st.sampled_from(["a1", "b2"]))),
        forgotten=draw(st.frozensets(st.just("c3"))),
    )
