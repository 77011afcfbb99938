"""Stored lists, topics, and a person's own Cypher."""

import json
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from graph.errors import InputError
from graph.store import Store
from tests.graph.planted import SMALL, exported, rows, snapshot_of

LIST = "MATCH ({id: $id})-[r:RECOMMENDED]->(i) RETURN r.rank, i.id ORDER BY r.rank"


def block(stamp="s", **lists):
    return pl.DataFrame(
        {
            "kind": "geocluster" if id == "port" else "user",
            "id": id,
            "image": list(images),
            "score": [1 / rank for rank in range(1, len(images) + 1)],
            "reason": ["why"] * len(images),
            "stamp": stamp,
        }
        for id, images in lists.items()
    )


def test_a_list_is_replaced_whole_even_by_an_empty_one(small):
    assert small.write_lists([block(ana="123", bo="12"), block(port="3")], "irh") == 3
    small.write_lists([block("t", ana="32", bo="")], "blend")
    assert rows(small, LIST, id="ana") == [[1, "3"], [2, "2"]]
    assert rows(small, LIST, id="bo") == []
    [[link]] = rows(small, "MATCH (:GeoCluster)-[r:RECOMMENDED]->() RETURN properties(r)")
    assert link.pop("at")
    assert link == {"method": "irh", "rank": 1, "score": 1.0, "reason": "why"}
    stamps = [("geocluster", "port", "s"), ("user", "ana", "t"), ("user", "bo", "t")]
    assert small.list_stamps().rows() == stamps


def test_lists_and_topics_leave_the_collection_as_it_was(small, exports):
    before = small.snapshot().fingerprint
    small.write_lists([block(ana="23")], "irh")
    with Store(small.home) as other:
        assert other.snapshot().fingerprint == before
    assert not exports
    small.write_topics(pl.DataFrame({"user": ["ana"], "words": [["sea"]]}))
    assert exported(small.home).fingerprint == before


@pytest.mark.parametrize(
    "after",
    [snapshot_of(SMALL, {"image:3": {"hidden": True}}), snapshot_of([*SMALL[:2], *SMALL[3:]])],
    ids=["hidden", "deleted"],
)
def test_an_image_that_is_hidden_or_deleted_leaves_the_lists(small, after):
    small.write_lists([block(ana="231", bo="1")], "irh")
    small.update(lambda _: after)
    assert rows(small, LIST, id="ana") == [[1, "2"], [2, "1"]]
    assert small.list_stamps()["stamp"].to_list() == ["", "s"]


def test_an_image_that_is_hidden_while_lists_are_made_does_not_stay_in_them(small):
    def blocks():
        rows(small, "MATCH (i:Image {id: '3'}) SET i.hidden = true")
        yield block(ana="32")

    small.write_lists(blocks(), "irh")
    assert rows(small, LIST, id="ana") == [[1, "2"]]


def test_two_commands_that_rank_at_once_leave_one_list(small):
    def write(images):
        with Store(small.home) as own:
            own.write_lists((block(ana=images, bo=images) for _ in range(10)), "irh")

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, ["12", "23"]))
    assert rows(small, LIST, id="ana") in ([[1, "1"], [2, "2"]], [[1, "2"], [2, "3"]])


def test_topics_are_replaced_and_go_with_their_user_and_spare_foreign_ones(small):
    rows(small, "MATCH (u:User {id: 'ana'}) CREATE (u)-[:HAS_TOPIC]->(:Topic {name: 'foreign'})")
    names = "MATCH (t:Topic) RETURN t.name ORDER BY t.name"
    small.write_topics(pl.DataFrame({"user": ["ana", "ana", "bo"], "name": ["a", "b", "c"]}))
    small.write_topics(pl.DataFrame({"user": ["ana"], "name": ["d"]}))
    assert rows(small, names) == [["d"], ["foreign"]]
    small.update(lambda _: snapshot_of(SMALL[1:3]))
    assert rows(small, names) == [["foreign"]]


def test_cypher_gives_values_that_json_can_hold(small):
    table = small.cypher(
        """MATCH path = (:Favorite)-->(:User) RETURN path, $word AS word, 0.0 / 0 AS nan,
        point({latitude: 51, longitude: 13}) AS at, [date('2020-01-02'), duration('P1D')] AS t""",
        {"word": "' DELETE"},
    )
    assert table.columns == ["path", "word", "nan", "at", "t"]
    [[path, *rest]] = json.loads(json.dumps(table.rows, allow_nan=False))
    assert rest == ["' DELETE", "nan", {"lon": 13, "lat": 51}, ["2020-01-02", "P1D"]]
    assert path["nodes"][1]["properties"]["id"] == "ana"
    assert path["relationships"][0]["type"] == "HAS_MEMBER"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("CREATE (:X)", "`write=`"),
        ("CREATE INDEX FOR (x:X) ON x.y", "`write=`"),
        ("RETRUN 1", "Invalid input"),
        ("RETURN $absent", "absent"),
        ("RETURN 1 / 0", "zero"),
        (" ", "empty"),
    ],
)
def test_a_mistaken_or_writing_query_is_the_callers_error(store, query, message):
    with pytest.raises(InputError, match=message):
        store.cypher(query)


def test_cypher_counts_what_it_wrote(store):
    assert store.cypher("CREATE (:X)", write=True).changes["nodes_created"] == 1
