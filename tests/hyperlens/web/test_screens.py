"""The main paths through the app, in Chromium."""

import io
import re
from urllib.parse import urlencode

from PIL import Image
from playwright.sync_api import expect

from hyperlens.web.screens.feed import PAGE
from tests.hyperlens.pictured import serious_findings
from tests.hyperlens.web.conftest import (
    CAMERA,
    FOLDER,
    MARKUP,
    ODD_IMAGE,
    ODD_USER,
    settle,
    show,
    shown,
)

expect.set_options(timeout=30_000)


def test_a_visitors_feed_follows_a_favorite_and_undo_restores_it(page, collection):
    settle(page)
    before, stored = shown(page), collection.info()["hyperedges"]
    heart = page.locator(".card [value=favorite]").first
    heart.press("Enter")
    expect(page.locator("#toast")).to_contain_text("ranked anew")
    expect(heart).to_have_attribute("aria-pressed", "true")
    after = shown(page)
    assert after[:4] == before[:4] and after[:PAGE] != before[:PAGE]
    assert "Ranked by" in page.inner_text(".lead")
    assert len(set(after)) == len(after) and "1 change" in page.inner_text("#who")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#toast")).to_contain_text("Taken back")
    assert "Nothing is known" in page.inner_text(".lead") and "change" not in page.inner_text(
        "#who"
    )
    assert collection.info()["hyperedges"] == stored


def test_one_finds_a_user_scrolls_their_feed_and_comes_back_to_the_same_spot(page, service):
    page.get_by_role("link", name="Be someone").click()
    page.get_by_label("Find by name or id").last.fill("zoe un")
    expect(page.locator("#found .card")).to_have_count(1)
    page.get_by_role("link", name="See their feed").click()
    expect(page.locator("h1")).to_have_text("Zoë Ünal’s feed")
    assert shown(page)[:PAGE] == service.ids("/v1/recommend", user="u1", k=PAGE)
    page.keyboard.press("End")
    card = page.locator(".card").nth(PAGE + 6)
    card.scroll_into_view_if_needed()
    settle(page)
    ids, top = shown(page), page.evaluate("scrollY")
    assert len(set(ids)) == len(ids)

    card.locator(".opens").click()
    expect(page.locator("main")).to_contain_text("Why it is recommended to Zoë Ünal")
    assert page.locator(".shares").count() == 1
    assert f"It is now number {PAGE + 7} by" in page.inner_text("main")
    page.locator(".photo [value=dislike]").click()
    expect(page.locator("main")).to_contain_text("so no list has it")
    page.go_back()
    expect(card.locator("[value=dislike]")).to_have_attribute("aria-pressed", "true")
    assert shown(page)[: PAGE + 7] == ids[: PAGE + 7] and page.evaluate("scrollY") == top


def test_saving_is_asked_for_and_can_be_undone(page, collection):
    def favorites():
        return collection.info()["hyperedges"]["favorite"]

    show(page, "/?as=u3")
    before = favorites()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Start saving").click()
    expect(page.locator("#who")).to_contain_text("stored in u3’s name")
    page.locator(".card [value=favorite]").first.click()
    expect(page.locator("#toast")).to_contain_text("and saved")
    assert favorites() == before + 1
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#toast")).to_contain_text("Taken back")
    assert favorites() == before


def test_three_methods_stand_side_by_side(page, service):
    show(page, "/compare?as=u4")
    for label in ("Blend", "IRH", "QGSO"):
        wanted = service.ids("/v1/recommend", user="u4", method=label.lower(), k=PAGE)[:12]
        assert shown(page, f"[data-method={label}]") == wanted
    assert "Also in" in page.inner_text("main")
    first = shown(page)[0]
    page.locator(".card [value=dislike]").first.click()
    expect(page.locator("#toast")).to_contain_text("Not interested")
    settle(page)
    assert first not in shown(page)


def test_a_late_answer_does_not_overwrite_a_newer_one(page):
    held = []
    page.route(re.compile("q=odd"), lambda route: held.append(route))
    page.keyboard.press("/")
    with page.expect_request(re.compile("q=odd")):
        page.keyboard.type("odd")
    with page.expect_event("requestfailed"):
        page.locator("[name=q]").fill("dra")
    expect(page.locator("h1")).to_have_text("Photos of “dra”")
    held[0].continue_()
    assert "harbour" in shown(page) and "secret" not in shown(page)
    assert page.locator(".summary-group").count() and page.input_value("[name=q]") == "dra"
    page.go_back()
    expect(page.locator("h1")).to_contain_text("feed")


def test_a_word_that_finds_nothing_yet_is_completed_only_while_typing(client):
    assert "“<bdi>drawn</bdi>”" in client.get("/search?q=dr&typing=1").text
    assert "“<bdi>dr</bdi>”" in client.get("/search?q=dr").text


def test_a_picture_finds_its_like_and_another_file_is_refused(page, folder):
    page.set_input_files("#chooser", folder / FOLDER / "temple.jpg")
    expect(page.locator("h1")).to_have_text("Photos like your picture")
    assert shown(page)[0] == "temple"
    page.reload()
    expect(page.locator("main")).to_contain_text("Choose the picture again")
    text = page.evaluate_handle(
        "() => { const t = new DataTransfer(); t.items.add(new File(['a'], 'a.txt')); return t }"
    )
    page.dispatch_event("body", "drop", {"dataTransfer": text})
    expect(page.locator("[data-problem]")).to_contain_text("not a JPEG")


def test_a_photo_is_large_and_upright_without_its_metadata_or_path(client):
    screen = client.get("/photo?id=camera").text
    assert "/app/picture?id=camera" in screen and FOLDER not in screen
    content = client.get("/app/picture?id=camera").content
    assert Image.open(io.BytesIO(content)).size == (1200, 1600) and CAMERA.encode() not in content


def test_what_is_hidden_is_gone_from_every_screen_and_from_back(page, service):
    client = service.client
    unknown = client.get("/photo?id=nothing")
    assert (unknown.status_code, unknown.text) == (404, client.get("/photo?id=secret").text)
    show(page, "/search?q=drawn&list=1")
    page.locator(".card:has([data-image=castle]) [value=favorite]").click()
    expect(page.locator("#who")).to_contain_text("1 change")
    page.get_by_role("link", name="Places").click()
    expect(page.locator("h1")).to_have_text("Places")
    service.add(images=[{"image": "castle", "hidden": True}])
    page.go_back()
    expect(page.locator("h1")).to_contain_text("drawn")
    assert "castle" not in shown(page)
    show(page, "/user")
    assert "castle" not in shown(page)
    for path in ("/photo", "/photo/why", "/photo/alike", "/photo/tags", "/app/picture"):
        assert client.get(path, params={"id": "castle"}).status_code == 404


def test_hostile_text_stays_text(page):
    show(page, "/search?q=odd&list=1")
    assert set(shown(page)) >= {ODD_IMAGE, "data", "remote"}
    page.locator(".card .opens").nth(shown(page).index(ODD_IMAGE)).click()
    expect(page.locator("h1")).to_have_text(MARKUP)
    page.locator(".photo [value=favorite]").click()
    expect(page.locator("#who")).to_contain_text("1 change")
    assert page.locator(".photo img, .photo .source").count() == 0
    for link in (".beside h2 a", ".byline a >> nth=0"):  # its place, and from there its owner
        address = page.url
        page.locator(link).click()
        page.wait_for_url(lambda url, before=address: url != before)
        settle(page)
        expect(page.locator("h1")).to_have_text(MARKUP)
    page.get_by_role("link", name="See their feed").first.click()
    expect(page.locator("#who .self")).to_have_text(MARKUP)
    assert page.get_attribute("#who", "data-as") == ODD_USER
    page.locator("[name=q]").fill(MARKUP)
    expect(page.locator("h1")).to_contain_text("Photos of")
    assert page.evaluate("window.hacked") is None and page.locator("img[src=x]").count() == 0
    assert {url.split("/")[2] for url in page.outside} == {"pictures.invalid"}


def test_a_place_has_a_map_that_asks_for_tiles_only_when_told(page):
    show(page, "/places")
    page.locator(".card .opens").first.click()
    page.wait_for_url("**/place?*")
    page.wait_for_selector("photo-map .sheet svg")
    assert not [url for url in page.outside if "pictures.invalid" not in url]
    page.get_by_role("button", name="Load streets").click()
    expect(page.locator(".refused")).to_be_visible()
    assert any(url.startswith("https://tile.openstreetmap.org/") for url in page.outside)
    page.go_back()
    expect(page.locator("h1")).to_have_text("Places")
    page.wait_for_selector("photo-map .sheet svg")


def test_a_service_that_is_gone_is_said_so_and_nothing_is_lost(page):
    show(page, "/?as=u5")
    page.context.set_offline(True)
    heart = page.locator(".card [value=favorite]").first
    heart.click()
    expect(page.locator("#toast")).to_contain_text("does not answer")
    expect(heart).to_have_attribute("aria-pressed", "false")
    page.keyboard.press("End")
    expect(page.locator(".more")).to_contain_text("does not answer")
    page.context.set_offline(False)
    page.locator(".more").get_by_role("button", name="Try again").click()
    expect(page.locator(".card").nth(PAGE)).to_be_attached()


SCREENS = ["/?as=u1", "/compare?as=u1", "/search?q=drawn", "/photo?id=i1&as=u1", "/user?id=u1"]
SCREENS += [
    "/people",
    "/places",
    "/collection",
    f"/photo?{urlencode({'id': ODD_IMAGE})}",
    "/user?id=x",
]


def test_every_screen_fits_a_phone_and_axe_finds_nothing_serious(page):
    def check():
        assert not serious_findings(page), page.url
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, page.url
        assert not page.locator("main [role=alert]").count(), page.url
        page.set_viewport_size({"width": 1280, "height": 700})

    for address in SCREENS:
        show(page, address)
        check()
    page.context.clear_cookies()
    page.goto("/")
    check()
