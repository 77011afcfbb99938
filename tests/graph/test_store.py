"""What is written comes back, only differences are written, and the cache is never stale."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import Phase, given, settings

from graph.errors import HyperlensError
from graph.snapshot import Snapshot
from graph.store import Changes, Store, export, writer
from graph.store.connection import Connection
from tests.graph.planted import SMALL, contents, exported, named, rows, snapshot_of, snapshots


@settings(phases=[Phase.generate])  # each example starts from the last, so none can be replayed
@given(snapshot=snapshots())
def test_any_snapshot_written_over_any_other_comes_back(store, monkeypatch, snapshot):
    monkeypatch.setattr(export, "CHUNK", 1000)
    store.update(lambda _: snapshot)
    cached, read = store.snapshot(), exported(store.home)
    assert contents(read) == contents(cached)
    assert contents(store.snapshot_with_vectors()) == contents(snapshot)
    assert cached.hyperedges.equals(read.hyperedges)
    assert cached.fingerprint == read.fingerprint


def test_the_graph_has_the_documented_shape(small):
    follow = "MATCH (:Hyperedge:Follow)-[l:HAS_MEMBER]->(u:User:Vertex) RETURN u.key, l.source"
    assert sorted(rows(small, follow)) == [["user:ana", None], ["user:bo", True]]
    assert rows(small, "MATCH (h:Hyperlens) RETURN h.format, h.min_tag_count") == [[2, 3]]


def test_order_and_fingerprint_do_not_depend_on_the_order_of_loads(small):
    whole = exported(small.home)
    for part in ([], SMALL[:3:-1], SMALL[::-1]):
        small.update(lambda _, part=part: snapshot_of(part))
        assert (small.snapshot().fingerprint == whole.fingerprint) == (len(part) == len(SMALL))
    assert exported(small.home).hyperedges.equals(whole.hyperedges)


def test_members_and_weights_change_in_place(small):
    rows(small, "MATCH (e:Hyperedge) SET e.mark = true")
    edges = [*SMALL[:4], (*SMALL[4], {"weight": 2.0}), ("membership", "group:club", "user:cy")]
    changes = small.update(lambda _: snapshot_of(edges))
    assert changes == Changes(
        created={"user": 1},
        changed={"favorite": 1, "membership": 1},
        deleted={"follow": 1, "geocluster": 1, "location": 1},
    )
    assert rows(small, "MATCH (e:Hyperedge) RETURN count(e), count(e.mark)") == [[6, 6]]


def test_our_own_writes_leave_the_cache_fresh_without_reading_again(small, exports):
    small.update(lambda _: snapshot_of(SMALL[:5]))
    assert not small.update(lambda _: snapshot_of(SMALL[:5]))
    with Store(small.home) as other:
        assert len(other.snapshot().hyperedges) == 5
    assert not exports


@pytest.mark.parametrize(
    "change",
    [
        "MATCH (e:Favorite) SET e.weight = 3",
        """MATCH (e:Favorite)-[old]->(:Image), (i:Image {id: '3'})
        DELETE old CREATE (e)-[:HAS_MEMBER]->(i)""",
        "MATCH (h:Hyperlens) SET h.min_tag_count = 9",
    ],
)
def test_a_change_by_another_client_counts_at_once(small, change):
    before = small.snapshot()
    rows(small, change)
    assert small.snapshot().fingerprint != before.fingerprint


def test_a_change_by_another_client_during_an_update_counts_too(small):
    def change(_):
        rows(small, "MATCH (u:User {id: 'ana'}) SET u.name = 'Ana'")
        return snapshot_of(SMALL[:5])

    small.update(change)
    assert "Ana" in small.snapshot().vertices["name"]


@pytest.mark.parametrize("name", ["bookmark.zip", "export-2.zip"])
def test_a_damaged_cache_is_rebuilt(small, name):
    path = small.home.cache / name
    path.write_bytes(path.read_bytes()[:300] + bytes(40) + path.read_bytes()[340:])
    with Store(small.home) as other:
        assert contents(other.snapshot()) == contents(snapshot_of(SMALL))


def test_a_cache_that_cannot_be_written_stops_nothing(store):
    store.home.cache.write_text("a file is in the way")
    store.update(lambda _: snapshot_of(SMALL))
    assert len(store.snapshot().hyperedges) == len(SMALL)


def test_nothing_is_written_if_the_change_raises(store):
    with pytest.raises(ZeroDivisionError):
        store.update(lambda _: 1 / 0)
    assert rows(store, "MATCH (n) RETURN n") == []


def test_updates_take_turns_even_on_a_database_without_indexes(store):
    rows(store, "DROP CONSTRAINT hyperlens_key IF EXISTS")
    rows(store, "DROP INDEX hyperlens_user IF EXISTS")

    def add(user):
        def change(stored):
            time.sleep(0.1)
            return snapshot_of([*named(stored), ("favorite", f"user:{user}", "image:1")])

        with Store(store.home) as own:
            own.update(change)

    with ThreadPoolExecutor() as pool:
        list(pool.map(add, "abc"))
    assert len(exported(store.home).hyperedges) == 3


def test_an_update_cut_short_at_any_transaction_ends_the_same_when_run_again(store, monkeypatch):
    monkeypatch.setattr(writer, "BATCH", 3)
    moved = ("location", "geocluster:bay", "image:2", "image:4", "user:bo")
    wanted = snapshot_of([*SMALL[1:3], ("membership", "group:club", "user:bo", "user:cy"), moved])
    write = Connection.write
    for allowed in range(1, 99):
        store.update(lambda _: snapshot_of(SMALL))
        left = iter(range(allowed))

        def dying(self, job, left=left):
            if next(left, None) is None:
                raise KeyboardInterrupt
            return write(self, job)

        with monkeypatch.context() as patch:
            patch.setattr(Connection, "write", dying)
            try:
                store.update(lambda _: wanted)
                break
            except KeyboardInterrupt:
                pass
        assert store.snapshot().unfinished
        assert store.snapshot().vertices.filter(kind="geocluster")["id"].to_list() in (
            ["port"],
            ["bay"],
        )
        assert rows(store, "MATCH (e:Hyperedge) WHERE COUNT { (e)-->() } < 2 RETURN e") == []
        store.update(lambda _: wanted)
        assert contents(exported(store.home)) == contents(wanted)
    assert allowed > 5


def test_a_newer_format_is_refused(small):
    rows(small, "MATCH (h:Hyperlens) SET h.format = 3")
    for call in (small.snapshot, small.describe, lambda: small.update(lambda _: Snapshot())):
        with pytest.raises(HyperlensError, match=r"format 3.*Upgrade"):
            call()


def test_vertices_made_by_hand_are_understood(small):
    rows(
        small,
        """MATCH (one:Image {id: '1'})
        CREATE (a:Vertex:User {id: 5, name: ['x']}), (twin:Vertex:User {id: 'ana', name: 'twin'}),
            (:Vertex:User), (:Vertex {id: 'no kind'}), (stranger:User {id: 'stranger'}),
            (:Vertex:Image {id: '9', views: '12', taken: date('2020-02-03'), hidden: 'true',
                title: 4, location: point({x: 1, y: 2}), vector: 'text'}),
            (:Vertex:Image {id: '8', views: [1], taken: 'soon', location: 'here', vector: [1.5]}),
            (e:Hyperedge:Trip)
        FOREACH (v IN [a, a, twin, one, stranger] | CREATE (e)-[:HAS_MEMBER]->(v))""",
    )
    snapshot = small.snapshot()
    assert ("Trip", "image:1", "user:5", "user:ana") in named(snapshot)
    users = snapshot.vertices.filter(kind="user")["id", "name"]
    assert users.rows() == [("5", None), ("ana", None), ("bo", None)]
    nine = snapshot.vertices.filter(id="9").row(0, named=True)
    assert (nine["views"], nine["hidden"], nine["title"], nine["lat"]) == (12, True, "4", None)
    assert nine["taken"].isoformat() == "2020-02-03T00:00:00"

    assert not small.update(lambda stored: replace(stored, private=frozenset("a")))
    small.update(lambda _: Snapshot())
    assert rows(small, "MATCH (u:User) WHERE u.id IS NOT NULL RETURN u.id") == [["stranger"]]


@pytest.mark.parametrize(
    ("weight", "read"), [("0.0 / 0", 0), ("-1", 0), ("1.0 / 0", 0), ("'2.5'", 2.5), ("'x'", None)]
)
def test_a_weight_is_never_negative_or_nan(small, weight, read):
    rows(small, f"MATCH (e:Favorite) SET e.weight = {weight}")
    assert small.snapshot().hyperedges.filter(kind="favorite")["weight"].to_list() == [read]


def test_what_a_deleted_image_leaves_behind_is_ignored_and_then_removed(small):
    rows(small, "MATCH (i:Image {id: '1'}) DETACH DELETE i")
    left = named(small.snapshot())
    assert len(left) == len(SMALL) - 2
    assert ("location", "image:2", "user:ana", "user:bo", "geocluster:port") in left
    small.update(lambda stored: stored)
    assert rows(small, "MATCH (e:Hyperedge) RETURN count(e)") == [[len(left)]]


def test_a_vertex_renamed_by_hand_does_not_block_its_old_id(small):
    rows(small, "MATCH (t:Tag) SET t.id = 'ocean'")
    small.update(lambda stored: snapshot_of([*named(stored), SMALL[3]]))
    assert exported(small.home).vertices.filter(kind="tag")["id"].to_list() == ["ocean", "sea"]
