"""Stored lists, reasons and topics lose whatever may no longer be shown."""

import polars as pl
import pytest

from graph.store.mentions import Terms
from loaders.visibility import public
from tests.graph.planted import SMALL, rows, snapshot_of
from tests.graph.test_results import LIST, block

REASONS = "MATCH ({id: 'ana'})-[r:RECOMMENDED]->() RETURN r.reason ORDER BY r.rank"
HIDE = "MATCH (i:Image {id: '1'}) SET i.hidden = true"
AS_FORMAT_1 = "MATCH (v:Vertex) REMOVE v.mentions, v.listed"


def test_a_reason_names_only_whole_words():
    vertices = snapshot_of(SMALL, {"geocluster:port": {"name": "Old (Port), Oia"}}).vertices
    reasons = ["tagged sea, like bo's", "seaside", None, "taken at Old (Port), Oia."]
    assert Terms(vertices).in_any(reasons) == ["Old (Port), Oia", "bo", "sea"]


@pytest.mark.parametrize(("reason", "setup"), [("a sea view", HIDE), ("tagged sea", AS_FORMAT_1)])
def test_a_reason_is_struck_once_its_word_is_only_on_hidden_images(small, reason, setup):
    small.write_lists([block(ana="23").with_columns(reason=[reason, "popular"])], "irh")
    small.withhold(public)
    assert rows(small, REASONS) == [[reason], ["popular"]]
    rows(small, setup)
    rows(small, HIDE)
    small.withhold(public)
    assert rows(small, REASONS) == [[None], ["popular"]]
    assert "sea" not in str(rows(small, "MATCH (u:User) RETURN u"))
    assert small.list_stamps()["stamp"].to_list() == [""]


def test_a_hidden_tag_does_not_strike_later_reasons_that_happen_to_use_its_word(small):
    rows(small, HIDE)
    lists = block(ana="2").with_columns(reason=["a sea of favorites"])
    small.write_lists([lists], "irh", made_from=public(small.snapshot()).vertices)
    small.withhold(public)
    assert small.list_stamps()["stamp"].to_list() == ["s"]


@pytest.mark.parametrize(("ana", "setup"), [("23", "RETURN 1"), ("32", AS_FORMAT_1)])
def test_a_list_that_lost_a_deleted_image_is_stale(small, ana, setup):
    small.write_lists([block(ana=ana, bo="1")], "irh")
    rows(small, setup)
    rows(small, "MATCH (i:Image {id: '3'}) DETACH DELETE i")
    assert small.list_stamps()["stamp"].to_list() == ["", "s"]
    small.withhold(public)
    assert rows(small, LIST, id="ana") == [[1, "2"]]
    assert small.list_stamps()["stamp"].to_list() == ["", "s"]


def test_an_image_that_loses_its_place_leaves_the_lists_also_while_they_are_made(small):
    before = small.snapshot()
    small.write_lists([block(port="12")], "irh")
    small.update(lambda _: snapshot_of([*SMALL[:-1], ("location", "geocluster:port", "image:2")]))
    assert rows(small, LIST, id="port") == [[1, "2"]]
    small.write_lists([block(port="12")], "irh")
    small.withhold(public, since=before)
    assert rows(small, LIST, id="port") == [[1, "2"]]


def test_a_place_that_is_not_shown_has_no_list(small):
    small.write_lists([block(port="3")], "irh")
    rows(small, "MATCH (i:Image) WHERE i.id < '3' SET i.hidden = true")
    small.withhold(public)
    assert (rows(small, LIST, id="port"), small.list_stamps().rows()) == ([], [])


def test_topics_lose_their_withdrawn_words_and_close_up(small):
    topics = {
        "user": ["bo", "bo"],
        "rank": [1, 2],
        "name": ["gone", "gone, sea"],
        "words": [["gone"], ["gone", "sea"]],
        "probabilities": [[1.0], [0.75, 0.25]],
    }
    small.write_topics(pl.DataFrame(topics))
    small.withhold(public)
    left = "MATCH (t:Topic) RETURN t.rank, t.name, t.words, t.probabilities"
    assert rows(small, left) == [[1, "sea", ["sea"], [0.25]]]
