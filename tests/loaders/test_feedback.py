"""Events: the latest wins, removals are kept, and views are counted."""

from datetime import datetime, timedelta

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graph.snapshot import Snapshot
from loaders.export import export
from loaders.forget import forget
from loaders.load import load
from loaders.merge import MergeOptions, merge, merge_and_count
from loaders.sources import read
from loaders.tables import EVENT_TYPES, Tables, table
from tests.graph.planted import exported, rows
from tests.loaders.plain import contents, edges, folder_of, loaded, vertices

START = datetime(2024, 3, 1)
NOW = START + timedelta(100)
KINDS = ("favorite", "dislike", "follow", "block", "tagging")


def event(type, day, target="p1", user="kim", weight=None):
    """A row and its table. The plain tables are named in place of a type."""
    row = {"user": user, "at": None if day is None else START + timedelta(day), "weight": weight}
    if type in EVENT_TYPES:
        return "events", row | {"type": type, "tag": "sea", EVENT_TYPES[type][0]: target}
    return type, row | {"image": target, "followed": target, "tag": "Sea"}


def log(*events):
    return Tables.joined(Tables({name: table(name, pl.DataFrame([row]))}) for name, row in events)


def after(*loads, **options):
    snapshot = Snapshot()
    for events in loads:
        snapshot = merge(snapshot, log(*events), MergeOptions(**{"now": NOW} | options))
    return snapshot


def standing(snapshot):
    return {(kind, edge) for kind in KINDS for edge in edges(snapshot, kind)}


def values(snapshot, kind):
    return snapshot.hyperedges.filter(kind=kind).sort("members")["weight", "at"].rows()


# The types in the order in which they apply at one time, and what each makes and removes.
EFFECTS = {
    "favorites": ("favorite", "dislike"),
    "favorite": ("favorite", "dislike"),
    "dislike": ("dislike", "favorite"),
    "follows": ("follow", None),
    "follow": ("follow", None),
    "block": ("block", None),
    "taggings": ("tagging", None),
    **{f"un{kind}": (None, kind) for kind in KINDS[:4]},
    "untag": (None, "tagging"),
}
TYPES = st.sampled_from(list(EFFECTS)) | st.sampled_from(
    ["favorite", "dislike", "unfavorite", "undislike"]
)


def replayed(history):
    state = set()
    for type, _, target in sorted(history, key=lambda e: (e[1], list(EFFECTS).index(e[0]))):
        names = {
            "follow": f"kim {target}",
            "block": f"kim {target}",
            "tagging": f"{target} kim sea",
        }
        made, removed = ((kind, names.get(kind, f"{target} kim")) for kind in EFFECTS[type])
        state = (state - {removed}) | {made}
    return {edge for edge in state if edge[0]}


@settings(max_examples=25)
@given(
    st.lists(st.tuples(TYPES, st.integers(0, 3), st.sampled_from("aab")), min_size=3, max_size=10),
    st.data(),
)
def test_neither_order_nor_splitting_into_loads_matters(history, data):
    events = [event(*what, weight=what[1] or None) for what in history]
    shuffled, cut = data.draw(st.permutations(events)), data.draw(st.integers(0, len(events)))
    whole, parts = after(events), after(shuffled[cut:], shuffled[:cut], shuffled[::2])
    assert standing(whole) == standing(parts) == replayed(history)
    assert whole.removals.equals(parts.removals)
    assert whole.vertices.equals(parts.vertices)
    assert [values(whole, kind) for kind in KINDS] == [values(parts, kind) for kind in KINDS]


def test_a_row_without_a_time_is_the_latest_when_it_is_loaded():
    plain, old = event("favorites", None), event("unfavorite", 5)
    for loads in ([[plain, old]], [[plain], [old], [old]], [[old], [plain]]):
        assert standing(after(*loads)) == {("favorite", "p1 kim")}
    assert not standing(after([plain], [event("unfavorite", 101)]))
    assert not standing(after([plain], [event("unfavorite", None)], [event("favorite", 5)]))
    assert standing(after([event("unfavorite", None)], [plain]))
    assert standing(after([plain], [event("dislike", None)])) == {("dislike", "p1 kim")}


def test_an_old_log_does_not_undo_a_favorite_made_by_hand():
    snapshot = loaded(
        after([event("unfavorite", 1)]),
        hyperedges="kind,members,stored_origin / favorite,image:p1;user:kim,hand",
    )
    assert standing(merge(snapshot, log(event("unfavorite", 1)))) == {("favorite", "p1 kim")}


def test_a_removal_alone_makes_no_vertex():
    snapshot = after([event("unfavorite", 1), event("untag", 1), event("unblock", 1, "lee")])
    assert (snapshot.vertices.height, snapshot.removals.height) == (0, 3)


def test_repeats_are_folded_into_the_latest_and_load_says_so(tmp_path):
    favorites = (
        "user,image,weight,at / kim,p1,5,2024-03-09 / kim,p1,1,2024-03-01 / "
        "kim,p2,1,2024-03-01 / kim,p2,1,2024-03-03 / kim,p2,1,2024-03-02"
    )
    tables = read([folder_of(tmp_path, favorites=favorites)])
    merged = merge_and_count(Snapshot(), tables, MergeOptions())
    expected = [(5, datetime(2024, 3, 9)), (1, datetime(2024, 3, 3))]
    assert values(merged.snapshot, "favorite") == expected
    assert "5 rows are 2 favorites" in merged.notes[0]


def test_a_view_counts_only_if_it_is_later_than_the_last_stored():
    first = [event("view", day) for day in (3, 1, 3)]
    assert values(after(first, first), "view") == [(2, START + timedelta(3))]
    later = [event("view", 2), event("view", 4, weight=10)]
    assert values(after(first, later, later), "view") == [(12, START + timedelta(4))]
    undated = [event("view", None)] * 3
    assert values(after(undated, undated), "view") == [(3, None)]


def test_old_views_are_dropped_while_the_setting_holds():
    snapshot = after([event("view", 1), event("view", 95, "p2"), event("favorite", 1)])
    snapshot = merge(snapshot, log(), MergeOptions(keep_views=30, now=NOW))
    snapshot = merge(snapshot, log(event("view", 2, "p3")), MergeOptions(now=NOW))
    assert (edges(snapshot, "view"), edges(snapshot, "favorite")) == (["p2 kim"], ["p1 kim"])
    assert merge(snapshot, log(), MergeOptions(keep_views=float("inf"))).settings.keep_views is None


HISTORY = [
    *(event("view", day) for day in (1, 2)),
    event("favorite", 1),
    event("unfavorite", 2),
    event("favorites", None, "p3"),
    event("dislike", 1, "p2"),
    event("block", 1, "abe"),
    event("unfollow", None, "lee"),
    event("untag", 1, "p4", "abe"),
]


def test_export_carries_removals_and_forget_erases_them(tmp_path):
    snapshot = after(HISTORY)
    export(snapshot, tmp_path)
    restored = merge(Snapshot(), read([tmp_path]))
    assert (contents(restored), restored.undated) == (contents(snapshot), snapshot.undated)
    assert contents(merge(restored, read([tmp_path]))) == contents(snapshot)

    left = forget(snapshot, users=["lee"], images=["p1", "p4"]).snapshot
    assert merge(left, log(*HISTORY)).removals.is_empty()
    assert "lee" not in vertices(left, "user")


@pytest.mark.parametrize("origin", ["add", "events"])
def test_sync_spares_what_was_added(origin):
    snapshot = after([event("favorite", 1)])
    snapshot = merge(snapshot, log(event("favorite", 2)), MergeOptions(added=origin == "add"))
    sync = MergeOptions(sync=True, confirm=lambda _: True)
    assert bool(edges(merge(snapshot, log(event("view", 1)), sync), "favorite")) == (
        origin == "add"
    )


def test_feedback_is_stored_and_read_back(store, home):
    load(store, home, log(*HISTORY))
    cached, read_back = store.snapshot(), exported(home)
    assert (contents(read_back), read_back.undated) == (contents(cached), cached.undated)
    assert rows(store, "MATCH (:Block)-[{source: true}]->(u) RETURN u.id") == [["kim"]]
    assert not load(store, home, log(*HISTORY)).changes
    load(store, home, log(event("favorite", 3), event("favorite", 3, "p2")))
    assert edges(exported(home), "favorite") == ["p1 kim", "p2 kim", "p3 kim"]
    removed = "MATCH (r:HyperlensRemoval) RETURN r.kind ORDER BY r.kind"
    assert rows(store, removed) == [["follow"], ["tagging"]]
