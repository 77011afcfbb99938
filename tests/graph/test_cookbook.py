"""Runs the examples of the cookbook and of the page on exploring."""

import re
from pathlib import Path

import pytest
from neo4j import GraphDatabase

from graph.pictures import FILE, Embedded, picture_key, unit
from graph.store import address
from hyperlens.api.embedding import adopt
from tests.graph.exploring import fill

DOCS = Path(__file__).parents[2] / "docs"


def examples(page, language):
    """The page's code in one language, by the heading above it."""
    sections = re.findall(r"(?ms)^## (.*?)\n(.*?)(?=^## |\Z)", (DOCS / page).read_text("utf-8"))
    found = {title: re.search(rf"(?s)```{language}\n(.*?)```", text) for title, text in sections}
    return {title: code[1] for title, code in found.items() if code}


CYPHER = examples("cookbook.md", "cypher")
GRAPH = CYPHER.pop("A stored list as a graph")
PYTHON = examples("cookbook.md", "python") | examples("exploring.md", "python")
ROWS = {
    "A user's stored list": [
        (1, "42", "Blue domes", "tagged dome"),
        (2, "44", "Olympus", "popular"),
    ],
    "The best images near a point": [("42", 1, 35.0), ("43", 0, 109.0)],
    "The hyperedges behind a recommendation": [
        ("ben", "Membership", "Ownership", 1),
        ("ben", "Membership", "Tagging", 1),
        ("cy", "Friendship", "Favorite", 1),
        ("dome", "Tagging", "Tagging", 1),
    ],
    "A user's topics": [(1, 1.0, ["dome"])],
    "The images with a tag, in any spelling": [("42", 1), ("43", 1)],
    "The pictures that look most like one": [],
    "Add a favorite by hand": [("ana", "42")],
}


@pytest.fixture(autouse=True)
def filled(store):
    fill(store)


def run(title):
    exec(PYTHON[title], names := {})
    return names


def favorites(store):
    return store.snapshot().hyperedges.filter(kind="favorite").height


def first_steps(plan):
    children = plan.get("children")
    return (
        [s for child in children for s in first_steps(child)]
        if children
        else [plan["operatorType"]]
    )


def test_each_query_gives_its_rows(store):
    found = {title: store.cypher(query, write=True).rows for title, query in CYPHER.items()}
    assert {title: list(map(tuple, rows)) for title, rows in found.items()} == ROWS


@pytest.mark.parametrize("value", ["true", "'yes'", "1.0", "['x']"])
def test_no_query_returns_or_uses_an_image_that_was_hidden_by_cypher(store, value):
    def after_hiding(image):
        store.cypher(f"MATCH (i:Image {{id: '{image}'}}) SET i.hidden = {value}", write=True)
        return {title: store.cypher(query, write=True).rows for title, query in CYPHER.items()}

    found = after_hiding("43")
    assert "43" not in str(found)
    assert "dome" not in str(found["The hyperedges behind a recommendation"])
    found = after_hiding("42")
    assert found.pop("A user's stored list") == [[2, "44", "Olympus", "popular"]]
    assert not ("42" in str(found) or "dome" in str(found))


def test_a_list_is_drawn_with_its_photographers_and_without_hidden_images(store):
    def drawn():
        ids = "[path IN [listed, taken] | [node IN nodes(path) | node.id]]"
        return [row for [row] in store.cypher(f"CALL () {{ {GRAPH} }} RETURN {ids}").rows]

    assert drawn()[0] == [["ana", "42"], ["42", None, "ben"]]
    store.cypher("MATCH (i:Image {id: '42'}) SET i.hidden = true", write=True)
    assert [listed for listed, _ in drawn()] == [["ana", "44"]]


def test_the_nearest_pictures_come_by_cosine_and_without_hidden_images(store):
    ids, query = ["42", "43", "44"], CYPHER["The pictures that look most like one"]
    keys = [picture_key("planted", FILE, id_, 0) for id_ in ids]
    adopt(store, "planted")
    store.write_embeddings("planted", [Embedded(ids, keys, unit([[1, 0], [3, 4], [4, 3]]))])
    assert store.cypher(query).rows == [["44", 0.8], ["43", 0.6]]
    store.cypher("MATCH (i:Image {id: '44'}) SET i.hidden = 'yes'", write=True)
    assert store.cypher(query).rows == [["43", 0.6]]


def test_each_query_starts_from_an_index(home):
    to = address(home)
    with GraphDatabase.driver(to.uri, auth=(to.username, to.password)) as driver:
        driver.execute_query("CALL db.awaitIndexes()")
        for title, query in CYPHER.items():
            steps = first_steps(driver.execute_query(f"EXPLAIN {query}").summary.plan)
            assert any("IndexSeek" in step for step in steps), title
            assert not any("Scan" in step for step in steps), title


def test_a_favorite_added_by_hand_counts_once(store):
    for _ in range(2):
        store.cypher(CYPHER["Add a favorite by hand"], write=True)
        assert favorites(store) == 3


def test_an_application_reads_a_list(home, monkeypatch):
    to = address(home)
    for name in ("uri", "username", "password"):
        monkeypatch.setenv(f"NEO4J_{name.upper()}", getattr(to, name))
    assert [photo["id"] for photo in run("Read lists from an application")["photos"]] == [
        "42",
        "44",
    ]


def test_the_networkx_example():
    names = run("networkx and Gephi")
    assert "user:cy" in names["near"]
    assert "image:44" not in names["near"]
    assert len(names["route"]) == 3


def test_the_py2neo_example(store):
    pytest.importorskip("py2neo")
    assert run("py2neo")["titles"] == ["Blue domes", "Olympus"]
    assert favorites(store) == 3
