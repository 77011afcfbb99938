"""`add`, below the Python API: it is a small load, whoever else is writing."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta, timezone

import polars as pl
import pytest

from graph.errors import InputError
from graph.snapshot import Snapshot
from graph.store import Store, journal
from loaders.adding.adder import Adder
from loaders.adding.compaction import rederived
from loaders.adding.rows import MOST_ROWS, read_rows
from loaders.forget import forget
from loaders.merge import MergeOptions, merge
from loaders.tables import EVENT_TYPES
from tests.loaders.added import contents, random_rows, together

DAY = datetime(2020, 5, 1)


@pytest.fixture
def add(store):
    adder = Adder(store)
    return lambda **tables: adder.add(tables).report


def loaded(tables, onto=None, **options):
    return merge(onto or Snapshot(), read_rows(tables).tables, MergeOptions(**options))


def load(store, tables, **options):
    store.update(lambda stored: loaded(tables, stored, **options))


def edges(store, kind):
    return [edge[1:] for edge in contents(store.snapshot())["hyperedges"] if edge[0] == kind]


def image(store, id_):
    return store.snapshot().vertices.filter(kind="image", id=id_).row(0, named=True)


def event(type_, user="ana", image="1", **more):
    return {"user": user, "type": type_, "image": image, **more}


@pytest.mark.parametrize("seed", range(2))
def test_adds_and_a_compaction_give_the_graph_of_one_load(store, home, add, seed):
    calls = random_rows(random.Random(seed), 14)
    for tables in calls:
        add(**tables)
    store.update_derived(lambda stored: rederived(stored, home), insist=True)
    assert contents(store.snapshot()) == contents(loaded(together(calls)))


def test_single_events_give_the_graph_of_one_load(store, add):
    chance, rows = random.Random(0), []
    types = [name for name in EVENT_TYPES if name != "untag"]
    for n in range(400):
        kind, user = chance.choice(types), f"u{chance.randrange(30)}"
        # Views count only in their order, and a later load corrects the weight of a repeat.
        at = DAY + timedelta(n if kind == "view" else chance.randrange(4))
        weight = chance.choice([None, 2]) if kind == "view" else [None, 3][at.day % 2]
        rows.append(event(kind, user, other="bo", at=at, weight=weight))
        add(events=rows[-1:])
    expected = contents(loaded({"events": rows}))
    assert contents(store.snapshot()) == expected
    assert not any(add(events=[row]).created for row in rows[:40])
    assert contents(store.snapshot()) == expected


@pytest.mark.parametrize("padding", [[], [event("view", "other")] * 2], ids=["alone", "by a merge"])
def test_an_event_without_a_time_is_the_latest_and_is_dated(store, add, padding):
    before = datetime.now(UTC).replace(tzinfo=None)
    add(events=[event("like"), *padding])
    assert edges(store, "favorite")[0][2] >= before
    add(events=[event("dislike", at=before + timedelta(hours=1)), *padding])
    assert add(events=[event("undislike"), *padding]).deleted == {"dislike": 1}
    add(events=[event("click")] * (len(padding) + 1))
    add(events=[event("click"), *padding])
    assert edges(store, "view")[0][1] == 2 + len(padding)


def test_a_few_events_are_one_transaction_and_one_entry(store):
    adder = Adder(store)
    first = adder.add({"events": [event("like"), event("view"), event("follow", other="bo")]})
    assert first.report.created == {"user": 2, "image": 1, "favorite": 1, "view": 1, "follow": 1}
    second = adder.add({"events": [event("dislike"), event("view")]})
    assert (second.report.changed, second.report.deleted) == ({"view": 1}, {"favorite": 1})
    entries = store.promptly(lambda to: journal.entries(to.read, first.sequence, second.sequence))
    assert entries == [(first.sequence + 1, replace(second.delta, withdrawn=[]))]
    assert [link.weight for link in second.delta.links] == [0, 1, 2]


def test_values_come_in_the_forms_of_python_and_of_files(store, add):
    noon = datetime(2020, 5, 1, 12)
    times = [
        noon,
        datetime(2020, 5, 1, 14, tzinfo=timezone(timedelta(hours=2))),
        "2020-05-01T14:00:00+02:00",
        "1 May 2020 12:00",
        1588334400,
        "1588334400000",
    ]
    for user, at in enumerate(times):
        add(events=[event("Photo Liked", user, 7, at=at)])
    add(favorites=[{"user": f"u{n}", "image": "7", "at": at} for n, at in enumerate(times)])
    assert [at for _, _, at in edges(store, "favorite")] == [noon] * 12
    add(images=[{"image": 7, "tags": "Sea; sky", "views": "1,200", "taken": date(2020, 5, 1)}])
    assert (image(store, "7")["views"], image(store, "7")["taken"]) == (1200, DAY)
    assert len(edges(store, "tagging")) == 2


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"photos": []}, "no table 'photos'"),
        ({"events": event("view")}, "events must be a list"),
        ({"events": ["view"]}, r"events\[0\]: a row must be a mapping"),
        ({"images": [{"image": 1, "private": True}]}, r"images\[0\]: there is no column 'private'"),
        ({"events": [event("view"), event("poke")]}, r"events\[1\]: the type 'poke'"),
        ({"events": [event("follow")]}, r"events\[0\]: other is empty"),
        ({"events": [event("view", at="03/04/2020")]}, r"events\[0\]: at is '03/04/2020'"),
        ({"events": [event("view", weight=-1)]}, r"events\[0\]: weight -1"),
        ({"events": [event("view", user=1.5)]}, r"events\[0\]: user cannot be this float"),
        ({"events": [event("view", user="\ud83d")]}, r"events\[0\]: user holds half"),
        ({"images": [{"image": 1, "lat": 91, "lon": 0}]}, r"images\[0\]: latitude 91"),
        ({"images": [{"image": 1, "public": "maybe"}]}, r"images\[0\]: public is 'maybe'"),
        ({"images": [{"image": 1, "tags": 3}]}, r"images\[0\]: tags must be a list"),
        ({"events": [event("view")] * MOST_ROWS}, "up to 10,000 rows"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_added(running_home, tables, message):
    with Store(running_home) as store, pytest.raises(InputError, match=message):
        store.promptly = None  # the database is not even reached
        Adder(store).add({"users": [{"user": "new"}], **tables})


def test_a_null_clears_and_only_a_new_image_gets_the_present(store, add):
    load(store, {"images": [{"image": "old", "title": "Old"}]})
    add(images=[{"image": "old", "views": 3}, {"image": "new", "title": "New", "url": "u"}])
    uploaded = image(store, "new")["uploaded"]
    assert uploaded and image(store, "old")["uploaded"] is None
    add(images=[{"image": "new", "title": "Gone"}, {"image": "new", "title": None}])
    assert [image(store, "new")[c] for c in ("title", "url", "uploaded")] == [None, "u", uploaded]


def test_an_image_joins_the_nearest_geocluster_that_fits_or_starts_one(store, add):
    load(store, {"images": [{"image": "a", "lat": 51.05, "lon": 13.74}]})
    [[(first, *_), _, _]] = [edges(store, "location")[0]]
    near, far = {"image": "b", "lat": 51.0505, "lon": 13.74}, {"image": "c", "lat": 9, "lon": 9}
    assert add(images=[near | {"owner": "bo"}, far]).created["geocluster"] == 1
    places = [members for members, *_ in edges(store, "location")]
    assert places == [("image:a", "image:b", "user:bo"), ("image:c",)]
    centre = store.snapshot().vertices.filter(id="51.050N13.740E")["lat"].item()
    assert (first, centre) == ("image:a", pytest.approx(51.05025, abs=1e-9))
    add(images=[{"image": "b", "geo_is_public": False}])
    assert image(store, "b")["lat"] is None
    assert "image:b" not in edges(store, "location")[0][0]
    assert "51.0505" not in str(store.cypher("MATCH (n) RETURN properties(n)").rows)


def test_what_is_private_or_forgotten_stays_out(store, add):
    add(events=[event("like"), event("like", "bo", "2"), event("unlike", "bo", "9")])
    assert add(images=[{"image": "1", "public": False}, {"image": "3", "public": 0}]).withheld == 2
    store.update(lambda stored: forget(stored, users=["bo"]).snapshot)
    for adding in (add, lambda **tables: Adder(store).add(tables).report):
        assert adding(events=[event("like", image="3")]).withheld == 1
        assert adding(events=[event("like", "bo")]).withheld == 1
        assert adding(images=[{"image": "1", "hidden": None}], users=[{"user": "bo"}]).withheld == 2
    assert image(store, "1")["hidden"]
    assert store.snapshot().vertices["id"].to_list() == ["1", "2", "ana"]
    assert '"bo"' not in str(store.cypher("MATCH (n) RETURN properties(n)").rows)
    add(images=[{"image": "1", "public": True}])
    assert not image(store, "1")["hidden"]


def test_a_sync_spares_what_was_added(store, add):
    tables = {
        "images": [{"image": "1"}],
        "favorites": [{"user": "ana", "image": "1"}],
        "memberships": [{"user": "ana", "group": "g"}],
    }
    load(store, tables)
    add(images=[{"image": "2", "owner": "bo", "tags": ["sea"]}])
    add(memberships=[{"user": "cy", "group": "g"}], events=[event("like", "bo")])
    before = contents(store.snapshot())
    load(store, tables, sync=True, added_members=store.added_members)
    assert contents(store.snapshot()) == before


def test_embeddings_must_be_as_long_as_the_stored_ones(store, home, add):
    add(embeddings=[{"image": 1, "vector": [1, 0]}, {"image": 2, "vector": "1 1"}])
    with pytest.raises(InputError, match="vector has 3 numbers, and the stored ones have 2"):
        add(embeddings=[{"image": 3, "vector": [1, 0, 0]}])
    store.update_derived(lambda stored: rederived(stored, home), insist=True)
    assert len(edges(store, "similarity")) == 2


def test_vertices_that_were_made_by_hand_are_found(store, add):
    add(users=[{"user": "old"}])
    made = "CREATE (:Vertex:Image {id: 1}), (:Vertex:User {id: 'ana'}), (:User {id: 'bo'})"
    store.cypher(f"MATCH (u:User) SET u.id = 'renamed' {made}", write=True)
    assert add(events=[event("like")]).created == {"favorite": 1}
    assert add(events=[event("like", "old")]).created == {"user": 1, "favorite": 1}
    assert add(events=[event("like"), event("like", "bo")]).created == {"user": 1, "favorite": 1}


def test_clients_that_send_the_same_rows_at_once_duplicate_nothing(home, store):
    rows = [event("view", f"u{n % 3}", n % 4, at=DAY + timedelta(n)) for n in range(12)]

    def send(client):
        with Store(home) as own:
            adder = Adder(own)
            for row in rows:
                adder.add({"events": [row]})
                adder.add({"events": [event("view", "all", "0")]})
            adder.add({"images": [{"image": "new", "owner": "u0", "lat": 1, "lon": 1}]})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(send, range(4)))
    assert [weight for _, weight, _ in edges(store, "view")] == [48] + [1] * 12
    assert store.cypher("MATCH (n:Vertex|Hyperedge) RETURN count(n)").rows == [[10 + 13 + 2]]


@pytest.mark.parametrize("user", ["ana", "someone else"])
def test_a_load_that_an_add_overtakes_loses_and_duplicates_nothing(store, add, user):
    add(users=[{"user": "first"}])
    given, calls = {"favorites": [{"user": "ana", "image": "1", "at": DAY}]}, []
    added = event("like", user, "1" if user == "ana" else "2", at=DAY + timedelta(1))

    def change(stored):
        calls.append(len(calls) or add(events=[added]))
        return loaded(given, stored)

    store.update(change)
    assert len(calls) == (2 if user == "ana" else 1)
    expected = loaded({**given, "events": [added], "users": [{"user": "first"}]})
    assert contents(store.snapshot()) == contents(expected)


def test_an_add_during_a_forget_brings_nobody_back(store, add):
    add(events=[event("like")])
    waiting = [{"images": [{"image": "late", "owner": "ana"}]}]

    def change(stored):
        if waiting:
            add(**waiting.pop())
        return forget(stored, users=["ana"]).snapshot

    store.update(change)
    assert store.snapshot().vertices.filter(pl.col("id") != "1").is_empty()
