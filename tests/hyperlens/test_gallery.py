import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path
from PIL import Image

from graph.errors import InputError
from graph.home import Home
from graph.model import Kind
from graph.sphere import metres, unit_vectors
from hyperlens.output.spelling import with_flags
from hyperlens.pages import wording
from hyperlens.pages.chart import chart
from hyperlens.pages.gallery import gallery
from hyperlens.pages.outlines import mercator, within
from hyperlens.pages.previews import preview
from hyperlens.pages.sheets import LEVELS, sheet
from ranking.data.query import Task
from ranking.lists.answers import Result, SummaryGroup
from ranking.lists.questions import Question
from ranking.lists.scores import Explanation
from tests.chromium import chromium, visit
from tests.hyperlens.pictured import ATHENS, DELPHI, PHONE, WIDE, answer, image, serious_findings

HOSTILE = (
    "</title></script>\"'><script>window.hit=1</script><img src=//x.invalid onerror=window.hit=1>"
    "{{ 7 * 7 }}" + "W" * 300
)
HASH = "f2487030bdaa29aa85138cac1f354826"


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def show(browser, tmp_path):
    pages = []

    def show(*answers, viewport=WIDE):
        file = tmp_path / "gallery.html"
        file.write_text(gallery(answers, Home.at(tmp_path / "home")), "utf-8")
        page, outside = visit(browser, file.as_uri(), viewport=viewport)
        pages.append(page)
        return page, outside

    yield show
    for page in pages:
        page.close()


@pytest.fixture
def picture(tmp_path):
    def picture(width, height):
        Image.new("RGB", (width, height), "teal").save(file := tmp_path / f"private-{width}.jpg")
        return str(file)

    return picture


def boxes(page, selector):
    return [element.bounding_box() for element in page.locator(selector).all()]


def centre(box):
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def focused(page):
    return page.evaluate("document.activeElement.id")


def test_hostile_text_stays_text_and_fits_a_phone(show):
    texts = dict.fromkeys(("id", "title", "description", "owner", "place", "license"), HOSTILE)
    why = Explanation(HOSTILE, {HOSTILE: 1.0})
    first = image(1, **texts, tags=(HOSTILE,), main_tags=(HOSTILE,), why=why, **ATHENS)
    urls = ["javascript:window.hit=1", " JavaScript:1", "data:text/html,x", "file:///x", "//x.test"]
    quoted = 'https://photos.invalid/a"onload="window.hit=1'
    others = [image(rank, url=url) for rank, url in enumerate([*urls, quoted], 2)]
    asked = {"question": Question(user=(HOSTILE,), words=HOSTILE), "filters": {"owner": HOSTILE}}
    page, outside = show(
        answer(first, *others, **asked, notes=(HOSTILE,), own=(first,), asked=(first,)),
        answer(first, landmarks=((HOSTILE, 37.97, 23.73, 5),)),
        answer(first, groups=(SummaryGroup(HOSTILE, (first,), (HOSTILE,), HOSTILE),)),
        answer(error=HOSTILE),
        answer(**asked),
        viewport=PHONE,
    )
    page.locator(".text > .foot .source").scroll_into_view_if_needed()
    page.locator(".pictures .stand-in").wait_for()
    page.locator(".locate").first.click()
    assert page.evaluate("window.hit") is None
    assert page.locator("script:not([type])").count() == 1
    for selector in (".whole h2", ".why", ".error", ".summary-group h2"):
        assert page.locator(selector).first.text_content().strip() == HOSTILE
    links = page.locator(".card a:not(.locate)").all()
    assert {link.get_attribute("href") for link in links} == {quoted}
    assert {url.split("/")[2] for url in outside} == {"photos.invalid"}
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    with pytest.raises(Exception, match="Content Security Policy"):
        page.add_script_tag(content="window.hit = 1")


def test_a_picture_is_embedded_once_and_its_path_is_not(show, picture, tmp_path):
    shot = image(1, path=picture(64, 48), url="https://photos.invalid/1")
    lost = image(2, path=str(tmp_path / "gone.jpg"), main_tags=("elbe", "bridge"))
    page, outside = show(answer(shot, lost, own=(shot,)), answer(shot))
    assert set(page.evaluate("[...document.images].map(image => image.naturalWidth)")) == {64}
    assert page.locator("#answer-1-2 .name").inner_text() == "elbe, bridge"
    source = (tmp_path / "gallery.html").read_text("utf-8")
    assert source.count("data:image/jpeg") == 1
    assert "private-" not in source
    assert outside == []


def test_the_whole_card_opens_on_the_whole_portrait_and_moves_nothing(show, picture):
    why = Explanation("liked by your friends", {"friends": 0.8, "views": 0.2})
    tall, wide = image(1, path=picture(600, 900), why=why), image(2, path=picture(90, 60))
    page, _ = show(answer(tall, wide))
    fits = "[...document.querySelectorAll('.pictures img')].map(i => getComputedStyle(i).objectFit)"
    assert page.evaluate(fits) == ["contain", "cover"]
    before = boxes(page, ".card")
    page.mouse.click(*centre(boxes(page, ".pictures")[0]))
    opened = page.locator("dialog[open]")
    assert opened.locator("img").evaluate("image => image.naturalHeight") == 900
    assert opened.locator(".shares").inner_text().split() == ["friends", "80%", "views", "20%"]
    assert boxes(page, ".card") == before
    assert serious_findings(page) == []
    page.keyboard.press("ArrowRight")
    assert opened.get_attribute("aria-label") == "i2"
    page.keyboard.press("Escape")
    assert page.locator("#answer-1-2 .name:focus").count() == 1


def test_the_photo_asked_about_is_large_and_nobodys_own(show, picture, tmp_path):
    asked = image(1, id="7", title="Harbour", path=picture(1200, 800))
    by_id = answer(image(1), question=Question(image=("7",)), task=Task.SIMILAR, asked=(asked,))
    jpeg = preview(tmp_path / "private-1200.jpg")
    by_file = replace(by_id, question=Question(image=("mine.jpg",)), asked=(), picture=jpeg)
    page, _ = show(by_id, by_file)
    assert page.locator("h1").all_inner_texts() == ["Photos like “Harbour”", "Photos like mine.jpg"]
    assert [box["height"] > 300 for box in boxes(page, ".subject img")] == [True, True]
    assert page.locator(".strip").count() == 0


def test_cards_without_pictures_show_words_and_no_hashes_and_break_no_word(show, picture):
    first = image(1, id=HASH, owner=HASH, main_tags=("zwinger", "sky"), place="Dresden")
    second = image(2, id=HASH[::-1], owner="bo", place="0.5 km N of Arezzo")
    long = image(3, title="Donaudampfschifffahrtsgesellschaft", path=picture(64, 48))
    page, _ = show(answer(first, second), answer(long), viewport=PHONE)
    texts = [" ".join(text.split()) for text in page.locator(".plain .text").all_inner_texts()]
    assert texts == ["zwinger, sky Dresden", "Untitled photo by bo · 0.5 km N of Arezzo"]
    assert boxes(page, "#answer-2 .name")[0]["height"] < 25  # one line


def test_summary_groups_are_boxes_in_reading_order(show, picture):
    photos = [image(rank, path=picture(64, 48), **ATHENS) for rank in range(1, 13)]
    parts = [photos[:1], photos[1:3], photos[3:10], photos[10:]]
    groups = tuple(SummaryGroup(f"part {i}", tuple(part), ("sea",)) for i, part in enumerate(parts))
    page, _ = show(answer(*photos, groups=groups, own=(photos[0],), filters={"within": 5.0}))
    corners = [(box["y"], box["x"]) for box in boxes(page, ".summary-group")]
    assert corners == sorted(corners)
    for row in {y for y, _ in corners}:  # a group that shares its row has one row of cards
        beside = [len(part) for (y, _), part in zip(corners, parts, strict=True) if y == row]
        assert len(beside) == 1 or sum(beside) <= 4
    page.locator(".sheet svg").first.wait_for()
    assert serious_findings(page) == []


def test_headings_have_names_and_an_empty_list_has_a_next_step(tmp_path):
    asked = (
        Result(1, Kind.USER, "ana", 0, name="Ana Lima"),
        Result(1, Kind.PLACE, "36.46N25.38E", 0, name="Oia"),
    )
    question = Question(user=("ana", HASH), place=("36.46N25.38E",), words="sunset")
    empty = answer(question=question, task=Task.SEARCH, asked=asked)
    assert wording.heading(empty) == "Photos of “sunset” around Oia for Ana Lima and user f24870"
    assert "Check the spelling" in gallery([empty], Home.at(tmp_path))
    filtered = replace(empty, filters={"within": 5.0, "with_tag": ["sea", "boat"]})
    assert "filter: within 5 km; tagged sea, boat." in wording.next_step(filtered)
    failed = answer(error="`within=` needs a place.")
    assert "--within needs a place." in gallery([failed], Home.at(tmp_path), with_flags)


def test_a_long_reason_is_cut_between_its_phrases():
    phrases = ["taken at Oia", "has tags that are typical of the place", "often viewed " * 4]
    assert wording.gist("; ".join(phrases)) == "; ".join(phrases[:2])
    assert wording.gist(phrases[2] * 3) == phrases[2] * 3


@pytest.mark.parametrize("task", Task)
def test_every_task_has_a_page(task, picture, tmp_path):
    photo = image(1, path=picture(64, 48))
    result = Result(1, task.target, "x7", 0.5, name="Seven", path=photo.path, photos=(photo,))
    answers = [answer(result, task=task, method="irh"), answer(task=task), answer(error="x")]
    page = gallery(answers, Home.at(tmp_path))
    for text in ("Seven", "Nothing was found.", "3 queries, 1 failed", "<b>irh</b>", "image/jpeg"):
        assert text in page


def test_a_photo_from_flickr_links_to_its_page(tmp_path):
    url = "https://live.staticflickr.com/1/1039_0a1b2c3d4e_z.jpg"
    page = gallery([answer(image(1, id="1039", owner="4@N00", url=url))], Home.at(tmp_path))
    assert 'href="https://www.flickr.com/photos/4@N00/1039/"' in page
    assert f'src="{url}"' in page


# The map


def test_every_card_has_a_pin_of_its_own_and_they_lead_to_each_other(show):
    close = [image(rank, lat=37.97 + 0.004 * (rank % 2), lon=23.73) for rank in range(2, 14)]
    page, outside = show(answer(image(1, **DELPHI), *close))
    page.locator(".town").first.wait_for()
    pins = [centre(box) for box in boxes(page, ".pin")]
    assert len(pins) == 13
    assert min(math.dist(a, b) for i, a in enumerate(pins) for b in pins[:i]) >= 24
    page.locator("#answer-1-9 .locate").press("Enter")
    assert focused(page) == "answer-1-9-pin"
    page.keyboard.press("Enter")
    assert focused(page) == "answer-1-9"
    page.locator("#answer-1-3-pin").click()
    assert focused(page) == "answer-1-3"

    page.get_by_role("button", name="Load streets").press("Enter")
    assert page.locator(".needs-server").is_visible()  # a file can send no Referer
    assert outside == []


def test_a_long_list_leaves_the_map_in_sight_and_each_card_still_finds_its_pin(show):
    page, _ = show(answer(*(image(rank, **ATHENS) for rank in range(1, 41))))
    page.locator("#answer-1-40 .locate").click()
    widths = [box["width"] for box in boxes(page, ".pin")]
    assert [width > 20 for width in widths] == [True] * 24 + [False] * 15 + [True]


def test_a_city_has_land_and_names_and_the_scale_is_true_across_the_date_line(show):
    dresden = image(1, lat=51.052, lon=13.741), image(2, lat=51.06, lon=13.8)
    landmarks = (("Großer Garten, Dresden", 51.037, 13.763, 40),) * 12
    fiji = image(1, lat=-16.8, lon=179.9), image(2, lat=-16.9, lon=-179.9)
    page, _ = show(answer(*dresden, landmarks=landmarks), answer(*fiji))
    page.locator("#answer-1 .city", has_text="Dresden").wait_for()
    assert {"Blasewitz", "Großer Garten"} < set(page.locator("#answer-1 .town").all_inner_texts())
    is_land = """path => {
      const { x, y, width } = path.ownerSVGElement.viewBox.baseVal;
      return path.isPointInFill({ x: x + width / 2, y: y + width / 2 });
    }"""
    assert all(land.evaluate(is_land) for land in page.locator("#answer-1 path.gshhs").all())
    page.locator("#answer-2 .locate").first.click()
    bar = page.locator("#answer-2 .leaflet-control-scale-line")
    pixels = math.dist(*map(centre, boxes(page, "#answer-2 .pin")))
    km = pixels / bar.bounding_box()["width"] * int(bar.inner_text().removesuffix(" km"))
    true = metres(*unit_vectors([-16.8, -16.9], [179.9, -179.9]))
    assert 1000 * km == pytest.approx(true, rel=0.03)


def test_the_poles_and_the_antipodes_fit_on_one_map(show):
    spots = [(90, 0), (-90, 0), (0, 120), (0, -120)]
    places = [image(rank, lat=lat, lon=lon) for rank, (lat, lon) in enumerate(spots, 1)]
    page, _ = show(answer(*places), viewport=PHONE)
    page.locator("photo-map").scroll_into_view_if_needed()
    page.locator(".sheet svg").first.wait_for()
    (frame,) = boxes(page, "photo-map")
    for x, y in map(centre, boxes(page, ".pin")):
        assert 0 < x - frame["x"] < frame["width"] and 0 < y - frame["y"] < frame["height"]


def test_tiles_are_asked_for_with_a_referer_and_a_refusal_is_not_drawn(browser, tmp_path):
    html = gallery([answer(image(1, **ATHENS), image(2, **DELPHI))], Home.at(tmp_path))
    Image.new("RGB", (256, 256), "red").save(tmp_path / "tile.png")
    page, referers = browser.new_page(viewport=WIDE), []

    def serve(route):
        """Stands in for both servers, so that no request leaves the browser."""
        if not route.request.url.startswith("https://tile.openstreetmap.org/"):
            return route.fulfill(body=html, content_type="text/html")
        referers.append(route.request.headers.get("referer"))
        status = 200 if route.request.url.endswith("/8/144/98.png") else 403  # Athens alone
        headers = {"Access-Control-Allow-Origin": "*"}
        return route.fulfill(status=status, path=tmp_path / "tile.png", headers=headers)

    page.route("http*://**/*", serve)
    page.goto("http://gallery.invalid/for/ana.html")
    page.locator(".town").first.wait_for()
    assert referers == []
    page.get_by_role("button", name="Load streets").click()
    page.locator(".refused").wait_for()
    page.locator("img.leaflet-tile-loaded").wait_for()
    assert set(referers) == {"http://gallery.invalid/"}
    assert page.locator("img.leaflet-tile[src]").count() == 1 < len(referers)
    assert page.locator(".credit").is_visible()


@pytest.mark.parametrize(
    ("lat", "lon", "is_land"),
    [
        pytest.param(63.07, -151.0, True, id="Denali"),
        pytest.param(23.0, 11.0, True, id="Sahara"),
        pytest.param(-84.0, 40.0, True, id="Antarctica"),
        pytest.param(67.0, 179.99, True, id="Chukotka, west of the date line"),
        pytest.param(67.0, -179.99, True, id="Chukotka, east of it"),
        pytest.param(47.6, -87.0, False, id="Lake Superior"),
        pytest.param(35.0, 18.0, False, id="Ionian Sea"),
        pytest.param(84.9, 170.0, False, id="Arctic Ocean"),
    ],
)
def test_land_is_land_at_every_level(lat, lon, is_land):
    (spot,) = mercator([lat], [lon])
    for level, detail in LEVELS.items():
        low = spot * 2**level // 1 / 2**level
        points, line = within("gshhs", detail.resolution, low, low + 2**-level)
        rings = np.split(points, np.flatnonzero(np.diff(line)) + 1) if len(points) else []
        assert sum(Path(ring).contains_point(spot) for ring in rings) % 2 == is_land


@pytest.mark.parametrize("key", [(1, 0, 0), (3, 8, 0), (3, 0, -1)])
def test_a_sheet_that_does_not_exist_is_refused(key):
    with pytest.raises(InputError):
        sheet(*key)


@given(st.lists(st.tuples(st.floats(-90, 90), st.floats(-180, 180)), min_size=1, max_size=6))
def test_pins_keep_their_positions_and_lie_on_the_shortest_arc(positions):
    layout = chart([image(i, lat=lat, lon=lon) for i, (lat, lon) in enumerate(positions, 1)])
    given, drawn = np.array(positions)[:, 1], np.array([pin.lon for pin in layout.pins])
    assert np.allclose(np.cos(np.radians(drawn - given)), 1)
    assert np.ptp(drawn) <= min(np.ptp(given), np.ptp(given % 360)) + 1e-6
    assert (0, 0, 0) in layout.sheets()
    assert all(0 <= x < 2**level and 0 <= y < 2**level for level, x, y in layout.sheets())
