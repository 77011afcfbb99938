import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from graph.home import Home
from graph.model import Kind
from graph.sphere import metres, unit_vectors
from hyperlens.pages.chart import SIZE, chart
from hyperlens.pages.gallery import gallery
from ranking.data.query import Task
from ranking.lists.answers import Answer, Result, SummaryGroup
from ranking.lists.questions import Question
from ranking.lists.scores import Explanation
from tests.chromium import chromium, visit

HOSTILE = (
    "</title></script>\"'><script>window.hit=1</script><img src=//x.invalid onerror=window.hit=1>"
    "{{ 7 * 7 }}" + "W" * 300
)
ATHENS, DELPHI = {"lat": 37.97, "lon": 23.73}, {"lat": 38.48, "lon": 22.5}


def image(rank, **known):
    return Result(rank, Kind.IMAGE, known.pop("id", f"i{rank}"), 1 / rank, **known)


def answer(*results, **more):
    return replace(Answer(Question(user=("ana",)), Task.IMAGES, "blend", results), **more)


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def show(browser, tmp_path):
    def show(*answers, **options):
        file = tmp_path / "gallery.html"
        file.write_text(gallery(answers, Home.at(tmp_path / "home")), "utf-8")
        return visit(browser, file.as_uri(), **options)

    return show


def test_hostile_text_stays_text_and_fits_a_phone(show):
    texts = dict.fromkeys(("id", "title", "owner", "place", "license"), HOSTILE)
    first = image(1, **texts, tags=(HOSTILE,), why=Explanation(HOSTILE, {HOSTILE: 1.0}), **ATHENS)
    urls = [
        "javascript:window.hit=1",
        " JavaScript:1",
        "data:text/html,x",
        "file:///x",
        "//x.invalid",
    ]
    quoted = 'https://photos.invalid/a"onload="window.hit=1'
    others = [image(rank, url=url) for rank, url in enumerate([*urls, quoted], 2)]
    asked = Question(user=(HOSTILE,), words=HOSTILE)
    page, outside = show(
        answer(first, *others, question=asked, notes=(HOSTILE,), own=(first,)),
        answer(first, groups=(SummaryGroup(HOSTILE, (first,), (HOSTILE,), HOSTILE),)),
        answer(error=HOSTILE),
        viewport={"width": 360, "height": 700},
    )
    page.locator(".card a").scroll_into_view_if_needed()
    page.locator(".card img").wait_for(state="hidden")
    assert page.evaluate("window.hit") is None
    assert page.locator("script").count() == 1
    for selector in (".name", ".why", ".error", "#answer-2 h2"):
        assert page.locator(selector).first.text_content().strip() == HOSTILE
    assert [link.get_attribute("href") for link in page.locator(".card a").all()] == [quoted]
    assert [url.split("/")[2] for url in outside] == ["photos.invalid"]
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_policy_stops_a_script_that_got_in(show):
    page, _ = show(answer(image(1)))
    with pytest.raises(Exception, match="Content Security Policy"):
        page.add_script_tag(content="window.hit = 1")
    assert page.evaluate("window.hit") is None


def test_a_picture_is_embedded_once_and_its_path_is_not(show, tmp_path):
    Image.new("RGB", (64, 48), "teal").save(tmp_path / "private-name.jpg")
    shot = image(1, path=str(tmp_path / "private-name.jpg"), url="https://photos.invalid/1")
    lost = image(2, path=str(tmp_path / "gone.jpg"), tags=("elbe", "bridge"))
    page, outside = show(answer(shot, lost, own=(shot,)), answer(shot))
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [64] * 3
    assert page.locator("#answer-1-2 .frame").inner_text() == "elbe · bridge"
    source = (tmp_path / "gallery.html").read_text("utf-8")
    assert source.count("data:image/jpeg") == 1
    assert "private-name" not in source
    assert outside == []


def test_the_map_works_offline_and_by_keyboard(show):
    page, outside = show(answer(image(1, **ATHENS), image(2, **DELPHI), image(3, **ATHENS)))
    assert "Athens" in page.locator(".town").all_text_contents()
    assert page.locator(".pin text").all_text_contents() == ["1 +1", "2"]
    page.locator(".pin").last.focus()
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.id") == "answer-1-2"
    assert outside == []

    page.get_by_role("button").press("Enter")
    assert page.locator(".needs-server").is_visible()  # a file can send no Referer
    assert outside == []


def test_tiles_are_asked_for_with_a_referer_and_a_refusal_is_not_drawn(browser, tmp_path):
    html = gallery([answer(image(1, **ATHENS), image(2, **DELPHI))], Home.at(tmp_path))
    Image.new("RGB", (256, 256), "red").save(tmp_path / "tile.png")
    page, referers = browser.new_page(), []

    def serve(route):
        """Stands in for both servers, so that no request leaves the browser."""
        if not route.request.url.startswith("https://tile.openstreetmap.org/"):
            return route.fulfill(body=html, content_type="text/html")
        referers.append(route.request.headers.get("referer"))
        status = 200 if route.request.url.endswith("/8/144/98.png") else 403  # Athens alone
        headers = {"Access-Control-Allow-Origin": "*"}
        return route.fulfill(status=status, path=tmp_path / "tile.png", headers=headers)

    page.route("**/*", serve)
    page.goto("http://gallery.invalid/for/ana.html")
    assert referers == []
    page.get_by_role("button").click()
    page.locator(".refused").wait_for()
    assert set(referers) == {"http://gallery.invalid/"}
    [drawn] = page.locator("[data-tile][href]").all()
    assert drawn.get_attribute("data-tile") == "8/144/98"
    assert drawn.evaluate("tile => tile.decode().then(() => true)")
    assert page.locator(".credit").is_visible()


def test_a_photo_from_flickr_links_to_its_page(tmp_path):
    url = "https://live.staticflickr.com/1/1039_0a1b2c3d4e_z.jpg"
    page = gallery([answer(image(1, id="1039", owner="4@N00", url=url))], Home.at(tmp_path))
    assert 'href="https://www.flickr.com/photos/4@N00/1039/"' in page
    assert f'src="{url}"' in page


def test_it_follows_the_readers_light_or_dark(show):
    page, _ = show(answer(image(1)))
    colours = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert colours == ["rgb(246, 245, 241)", "rgb(18, 21, 28)"]


@pytest.mark.parametrize("task", Task)
def test_every_task_has_a_page(task, tmp_path):
    result = Result(1, task.target, "x7", 0.5, name="Seven")
    page = gallery(
        [answer(result, task=task), answer(task=task), answer(error="x")], Home.at(tmp_path)
    )
    assert "Seven" in page
    assert "No results." in page
    assert "3 queries, 1 failed" in page


@given(st.lists(st.tuples(st.floats(-90, 90), st.floats(-180, 180)), min_size=1, max_size=6))
def test_every_position_is_on_the_map(positions):
    pins = chart([image(i, lat=lat, lon=lon) for i, (lat, lon) in enumerate(positions, 1)]).pins
    assert sum(len(pin.results) for pin in pins) == len(positions)
    assert all(0 < pin.x < SIZE and 0 < pin.y < SIZE for pin in pins)


def test_the_scale_is_true_across_the_date_line():
    layout = chart([image(1, lat=-60.0, lon=179.9), image(2, lat=-60.1, lon=-179.9)])
    (a, b), (length, label) = layout.pins, layout.scale
    measured = math.hypot(a.x - b.x, a.y - b.y) / length * 1000 * int(label.removesuffix(" km"))
    assert measured == pytest.approx(metres(*unit_vectors([-60, -60.1], [179.9, -179.9])), rel=0.01)


def test_a_card_shows_tags_that_mean_something_and_a_place_that_reads_well(show):
    first = image(
        1, owner="al", title="Zwinger", tags=("2009", "alsfile", "nikon", "sky", "zwinger")
    )
    second = image(2, owner="bo", tags=("sky",), place="0.5 km N of Arezzo")
    page, _ = show(answer(replace(first, place="Dresden"), second))
    assert page.locator(".stand-in").all_inner_texts() == ["zwinger · sky", "sky"]
    lines = page.locator(".card .quiet").all_inner_texts()
    assert lines == ["by al in Dresden", "by bo · 0.5 km N of Arezzo"]
