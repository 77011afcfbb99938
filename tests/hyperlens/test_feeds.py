"""Feeds through the commands, on a real server."""

import sys
from datetime import UTC, datetime

import hyperlens
from tests.hyperlens.conftest import CASES

FANS_OF_NEW = """
MATCH (u:User)-[:RECOMMENDED]->(i) WHERE u.id STARTS WITH 'u' AND i.id STARTS WITH 'NEW'
RETURN i.id AS image, count(*) AS fans
"""


def test_a_visitor_pages_through_what_is_trending(cli, loaded, monkeypatch):
    first = cli("recommend", "-k", 4, "--format", "json")
    last = cli("recommend", "--cursor", first.lines[0]["next"], "--format", "json")
    assert first.lines[0]["method"] == "trending"
    assert first.ids + last.ids == cli("recommend", "--method", "popular", "--format", "json").ids
    assert "next" not in last.lines[0]
    assert last.lines[0]["results"][0]["rank"] == 5
    assert "--cursor is damaged" in cli("recommend", "--cursor", "AAAA", status=2).err
    assert cli("recommend", "--owner", "ana", "--format", "json").ids == ["a1", "a2"]

    assert not cli("recommend", "-k", 4).err
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert f"--cursor {first.lines[0]['next']}" in cli("recommend", "-k", 4).err


def test_new_images_reach_the_stored_lists_of_their_fans(home, tmp_path):
    case = CASES / "files" / "new-image"
    with hyperlens.open() as collection:
        collection.load(case / "first", case / "later")
        collection.rank()
        fans = {row["image"]: row["fans"] for row in collection.cypher(FANS_OF_NEW)}
        assert fans == dict.fromkeys(["NEWboats", "NEWbirds", "NEWsnow", "NEWfood"], 20)
        assert collection.rank(stale=True).users == 0

        more = tmp_path / "images.csv"
        more.write_text(f"image,tags,uploaded\nNEWER,boats,{datetime.now(UTC):%Y-%m-%d}\n")
        collection.load(more)
        assert collection.rank(stale=True).users >= 20
        assert collection.cypher(FANS_OF_NEW) == [{"image": "NEWER", "fans": 20}]
