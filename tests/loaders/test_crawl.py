import json
import logging
import traceback
from dataclasses import replace
from pathlib import Path

import pytest

from graph.errors import HyperlensError, InputError
from loaders import sources
from loaders.flickr import api
from loaders.flickr.crawl import JOURNAL, CrawlOptions, crawl
from tests.loaders.fake_flickr import KEY, OWNERS, serving

ATHENS = CrawlOptions(bbox=(23, 37, 24, 38))
TOO_MANY = (429, "<html>Too Many Requests</html>")


@pytest.fixture(autouse=True)
def flickr(monkeypatch):
    with serving() as server:
        monkeypatch.setenv("FLICKR_API_URL", server.url)
        monkeypatch.setenv("FLICKR_API_KEY", KEY)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(api, "sleep", asked.append)
    return asked


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def test_a_crawl_is_a_collection_folder(tmp_path):
    sizes = crawl(tmp_path, replace(ATHENS, pictures=True))
    found = sources.read([tmp_path]).frames
    assert {name: table.height for name, table in found.items()} == sizes
    images = {row["image"]: row for row in found["images"].to_dicts()}
    assert len(images) == 40
    expected = {"lat": 37.97, "views": 3, "tags": ["athens", "acropolis"], "license": "CC BY 2.0"}
    assert expected.items() <= images["1003"].items()
    assert Path(images["1003"]["path"]).read_text() == "/pictures/3.jpg"
    assert images["1001"]["lat"] is images["1000"]["path"] is None
    assert images["1001"]["geo_is_public"] is False
    assert found["follows"].height == 4
    assert found["friends"].select("user", "friend").rows() == [("1@N00", "2@N00")]
    assert found["groups"].rows() == [("7@N00", "Black & white")]
    assert set(found["favorites"].select("user", "image").rows()) == {
        (user, "1002") for user in OWNERS[:3]
    }


@pytest.mark.parametrize("counted", [1, 0.8, 0.5])
def test_a_search_past_4000_results_is_split_by_time(tmp_path, flickr, counted):
    flickr.count, flickr.counted = 4600, counted
    assert crawl(tmp_path, ATHENS)["images"] == 4600


def test_a_photo_keeps_its_page_description_and_upload_date(tmp_path):
    crawl(tmp_path, replace(ATHENS, limit=1))
    row = json.loads((tmp_path / "images.jsonl").read_text())
    assert row["page"] == "https://www.flickr.com/photos/4@N00/1039/"
    assert (row["description"], row["uploaded"][:10]) == ("The Parthenon", "2011-04-16")


def test_pictures_are_paced_and_retried(tmp_path, flickr, waits):
    flickr.refusals = {"/pictures/39.jpg": 3}
    crawl(tmp_path, replace(ATHENS, pictures=True, limit=2))
    assert len(list(tmp_path.glob("pictures/*"))) == 2
    assert waits == [0.25, 3, 0.25, 3, 0.25, 4, 0.25, 0.25]


def test_the_journal_stays_while_a_picture_is_missing(tmp_path, flickr):
    flickr.refusals = {f"/pictures/{number}.jpg": 99 for number in range(30)}
    crawl(tmp_path, replace(ATHENS, pictures=True))
    assert len(set(flickr.fetched)) == 13
    flickr.calls, flickr.refusals, flickr.fetched = [], {}, []
    crawl(tmp_path, replace(ATHENS, pictures=True))
    assert (flickr.calls, len(flickr.fetched)) == ([], 30)
    assert sources.read([tmp_path]).frames["images"]["path"].count() == 39  # one is gone
    assert contents(tmp_path)[JOURNAL] == b""


def test_the_filters(tmp_path):
    crawl(tmp_path, replace(ATHENS, min_views=30, min_uploads=200))
    images = sources.read([tmp_path]).frames["images"]
    assert sorted(images["views"]) == [30, 33, 34, 37, 38]
    assert crawl(tmp_path, CrawlOptions(tags=("athens",), limit=7))["images"] == 7


def test_a_place_is_the_largest_town_of_its_name(tmp_path):
    assert crawl(tmp_path, CrawlOptions(place="athens"))["images"] == 40
    assert crawl(tmp_path, CrawlOptions(place="Athens, US")) == {}
    assert not list(tmp_path.glob("*.jsonl"))
    with pytest.raises(InputError, match="Athens, GR"):
        crawl(tmp_path, CrawlOptions(place="Athenss, GR"))


def test_passing_troubles_are_waited_out(tmp_path, flickr, waits):
    down = (200, json.dumps({"stat": "fail", "code": 105, "message": "Unavailable"}))
    flickr.troubles = {2: TOO_MANY, 3: down, 4: (200, "<html>"), 9: (502, "")}
    assert crawl(tmp_path, ATHENS)["images"] == 40
    assert waits == [1, 2, 4, 1]


def test_calls_are_paced_by_the_hour(tmp_path, flickr, waits, monkeypatch):
    monkeypatch.setattr(api, "CALLS_AN_HOUR", 10)
    crawl(tmp_path, ATHENS)
    assert len(waits) == len(flickr.calls) - 10 and waits[0] > 3500


def test_an_interrupted_crawl_repeats_no_call(tmp_path, flickr):
    crawl(tmp_path / "clean", ATHENS)
    needed = len(flickr.calls)
    flickr.calls, flickr.troubles = [], dict.fromkeys(range(9, 99), TOO_MANY)
    with pytest.raises(HyperlensError, match="goes on from here"):
        crawl(tmp_path / "resumed", ATHENS)
    flickr.calls, flickr.troubles = [], {}
    crawl(tmp_path / "resumed", ATHENS)
    assert len(flickr.calls) == needed - 8
    assert contents(tmp_path / "resumed") == contents(tmp_path / "clean")


@pytest.mark.parametrize("trouble", [None, TOO_MANY, (403, "No"), (200, "<html>")])
def test_the_key_reaches_no_log_message_or_file(tmp_path, flickr, monkeypatch, caplog, trouble):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "hyperlens")
    key = KEY if trouble else "fedcba9876543210"
    monkeypatch.setenv("FLICKR_API_KEY", key)
    flickr.troubles = dict.fromkeys(range(4, 99), trouble)
    with pytest.raises(HyperlensError) as raised:
        crawl(tmp_path, ATHENS)
    told = "".join(traceback.format_exception(raised.value))
    assert key not in f"{told}{caplog.text}{contents(tmp_path)}"


def test_mistakes_are_refused_before_any_call(tmp_path, flickr, monkeypatch):
    (tmp_path / "images.jsonl").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        crawl(tmp_path, ATHENS)
    with pytest.raises(InputError, match="what to crawl"):
        crawl(tmp_path / "new", CrawlOptions())
    with pytest.raises(InputError, match="longitudes first"):
        crawl(tmp_path / "new", CrawlOptions(bbox=(37, 120, 38, 121)))
    monkeypatch.delenv("FLICKR_API_KEY")
    with pytest.raises(InputError, match="FLICKR_API_KEY"):
        crawl(tmp_path / "new", ATHENS)
    assert not flickr.calls and contents(tmp_path) == {"images.jsonl": b"mine"}
