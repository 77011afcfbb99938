"""A live collection: what counts when, beside other writers, threads, training and outages."""

import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

import hyperlens
from graph.store.address import Address
from hyperlens.api.live import schedule
from hyperlens.api.live.models import LiveModels
from hyperlens.api.queries import TRAINING
from loaders.adding.rows import read_rows
from loaders.load import load
from tests.conftest import empty
from tests.loaders.added import contents, random_rows, together

COMMUNITY = {
    "images": [
        {"image": n, "owner": f"u{n % 4}", "tags": [f"tag{n % 3}"], "lat": 50 + n % 2, "lon": 8}
        for n in range(12)
    ],
    "favorites": [
        {"user": f"u{user}", "image": n} for user in range(4, 9) for n in range(user - 4, 12, 2)
    ],
}
FAVORITE = """
    MATCH (u:User {{id: 'u4'}}), (i:Image {{id: '{}'}})
    CREATE (u)<-[:HAS_MEMBER]-(:Hyperedge:Favorite {{at: {}}})-[:HAS_MEMBER]->(i)"""


def load_rows(collection, tables):
    load(collection.workspace.store, collection.home, read_rows(tables).tables)


@pytest.fixture
def other(home):
    """A plain collection, which stands for another Hyperlens and for an application's Cypher."""
    with hyperlens.open() as collection:
        load_rows(collection, COMMUNITY)
        yield collection


@pytest.fixture
def untrained(monkeypatch):
    monkeypatch.setattr(LiveModels, "train", lambda *_: None)


@pytest.fixture
def live(other, untrained, monkeypatch):
    """It never compacts by itself, so whatever it shows came through the feed."""
    monkeypatch.setattr(schedule.Schedule, "due_at", float("inf"))
    with hyperlens.open(live=True) as collection:
        yield collection


def listed(collection, user="u4", **options):
    answer = collection.recommend(user, **{"method": "popular", "k": 99} | options)
    return {result.id for result in answer}


def eventually(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def event(type_, image, user="u4"):
    return {"user": user, "type": type_, "image": image}


def test_its_own_add_and_forget_count_in_the_next_call(live):
    assert "1" in listed(live)
    assert live.add(events=[event("like", 1)]).created == {"favorite": 1}
    assert "1" not in listed(live)
    live.add(events=[event("unlike", 1)], images=[{"image": 3, "hidden": True}])
    assert listed(live) & {"1", "3"} == {"1"}
    live.add(images=[{"image": "new", "owner": "u0", "tags": ["comet"], "title": "A comet"}])
    assert [result.title for result in live.search("comet")] == ["A comet"]
    live.forget(user="u0")
    assert not live.search("comet")
    assert "no user 'u0'" in " ".join(live.recommend("u0").notes)


def test_a_plain_collection_sees_an_add_in_the_next_call(other):
    assert "1" in listed(other)
    other.add(events=[event("dislike", 1)])
    assert "1" not in listed(other)


def test_another_hyperlens_is_followed_without_an_export(live, other):
    live.take_changed_users()
    other.add(events=[event("like", 1) | {"at": "2001-01-01"}])
    eventually(lambda: "1" not in listed(live))
    other.add(events=[event("unlike", 1)])
    eventually(lambda: "1" in listed(live))
    assert live.take_changed_users() == {"u4"}

    load_rows(other, {"images": [{"image": 3, "public": False}, {"image": 5, "geo_is_public": 0}]})
    eventually(lambda: "3" not in listed(live))
    eventually(lambda: "5" not in listed(live, near=(51, 8), within=1))
    assert "7" in listed(live, near=(51, 8), within=1)
    other.forget(user="u1")
    eventually(lambda: not listed(live) & {"1", "5", "9"})
    eventually(lambda: "no user 'u1'" in " ".join(live.recommend("u1").notes))
    assert live.status().compactions == 0


def test_cypher_is_followed_without_an_export(live, other):
    live.add(favorites=[{"user": "u5", "image": "added"}])
    writes = {
        "added": "MATCH (i:Image {id: 'added'}) DETACH DELETE i",
        "1": "MATCH (i:Image {id: '1'}) SET i.hidden = 'yes'",
        "3": "MATCH (i:Image {id: '3'}) DETACH DELETE i CREATE (:Image:Vertex {id: 'more'})",
        "5": FAVORITE.format(5, "datetime()"),
        "7": FAVORITE.format(7, "timestamp()"),
        "9": FAVORITE.format(9, "localdatetime({timezone: 'UTC'})"),
    }
    assert listed(live) >= writes.keys()
    for write in writes.values():
        other.cypher(write, write=True)
    eventually(lambda: not listed(live) & writes.keys())
    other.cypher(FAVORITE.format(1, "datetime()").replace("u4", "u6"), write=True)
    other.cypher(FAVORITE.format(11, "datetime()"), write=True)
    eventually(lambda: "11" not in listed(live))
    live.compact()
    assert listed(live, "u7") == listed(other, "u7")


def test_any_other_change_comes_by_a_refresh_and_another_applications_costs_no_rebuild(
    other, untrained, monkeypatch
):
    monkeypatch.setattr(schedule, "SETTLING", 0)
    monkeypatch.setattr(schedule, "LONGEST_WAIT", 0)
    with hyperlens.open(live=True) as live:
        opened = live.status().refreshed_at
        other.cypher("CREATE (:Invoice), (:Image {id: '1', hidden: true})", write=True)
        eventually(lambda: live.status().refreshed_at > opened)
        assert live.status().compactions == 0
        other.cypher(FAVORITE.format(1, "null"), write=True)
        eventually(lambda: "1" not in listed(live))


def test_adds_and_its_own_results_leave_nothing_to_doubt(live, other):
    other.add(users=[{"user": "first"}])
    live.compact()
    follower, store = live.workspace._follower, live.workspace.store
    for _ in range(4):
        follower.poll()
    live.workspace.compactor.schedule.begin()
    other.add(events=[event("view", 1)])
    store.write_results(lambda to: to.write(lambda run: run("MATCH (u:User) SET u.stamp = 'a'")))
    for _ in range(4):
        follower.poll()
    assert live.workspace.compactor.schedule.doubted_at == float("inf")


def test_after_compaction_adds_give_the_graph_and_the_lists_of_one_load(home, untrained):
    def lists(collection):
        answers = [collection.recommend(f"u{n}", method="irh", k=99) for n in range(5)]
        return [{r.id: pytest.approx(r.score, rel=1e-3) for r in answer} for answer in answers]

    calls = random_rows(random.Random(7), 12, images=14)
    with hyperlens.open(live=True) as live:
        assert not live.recommend("nobody")
        for tables in calls:
            live.add(**tables)
            live.recommend("u1")
        live.compact()
        assert live.status().overlay_size == 0
        graph, added = contents(live.workspace.snapshot()), lists(live)
    empty(home)
    with hyperlens.open() as plain:
        load_rows(plain, together(calls))
        assert contents(plain.workspace.snapshot()) == graph
        assert any(added) and lists(plain) == added


def test_threads_see_their_own_writes_through_compactions(live):
    def visit(user):
        for n in count():
            image, is_liked = str(n % 12), n // 12 % 2 == 0
            live.add(events=[event("like" if is_liked else "unlike", image, user)])
            assert (image in listed(live, user)) != is_liked
            if compacting.done():
                return

    with ThreadPoolExecutor(4) as pool:
        compacting = pool.submit(lambda: [live.compact() for _ in range(3)])
        list(pool.map(visit, ["a", "b", "c"]))
    assert compacting.result() and live.status().compactions


def test_a_simpler_method_answers_until_another_process_has_trained(other):
    with hyperlens.open(live=True) as live:
        first = live.recommend("u4")
        assert first and TRAINING in first.notes
        eventually(lambda: TRAINING not in live.recommend("u4").notes)
    assert other.info()["models"]["trained"]


def test_while_neo4j_is_away_queries_go_on_and_writes_fail(live, monkeypatch):
    before = listed(live)
    with socket.socket() as unheard, monkeypatch.context() as patch:
        unheard.bind(("127.0.0.1", 0))
        away = Address(f"bolt://127.0.0.1:{unheard.getsockname()[1]}", "neo4j", "none", None)
        patch.setattr(live.workspace.store._locator, "address", lambda start: away)
        with pytest.raises(hyperlens.UnavailableError):
            live.add(events=[event("like", 1)])
        with pytest.raises(hyperlens.UnavailableError):
            live.forget(user="u4")
        eventually(lambda: not live.status().is_connected)
        assert listed(live) == before
    live.add(events=[event("like", 1)])
    eventually(lambda: live.status().is_connected)
