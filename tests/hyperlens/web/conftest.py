"""One real service and one Chromium for this folder's tests, on a small collection."""

import re
from contextlib import contextmanager

import httpx
import polars as pl
import pytest
from PIL import Image

import hyperlens
from benchmarks import generated
from benchmarks.service_clients import serving, until
from hyperlens.demo.pictures import PAINTERS, Scene, shoot
from hyperlens.service.sessions import Sessions
from tests.chromium import chromium
from tests.conftest import empty

SIZE = generated.Size(images=200, users=40, tags=50, taggings=1200)
READ_TOKEN = "a-token-for-reading"
MARKUP = "\"'><img src=x onerror=window.hacked=1><script>window.hacked=1</script>{{7*7}}"
ODD_IMAGE, ODD_USER = f"../a b&as=u1#?%2F{MARKUP}", f"mallory&id=u1#{MARKUP}"
CAMERA, FOLDER = "Secret Camera", "secret-folder"


def write_collection(folder):
    """Ten photos have files. `camera` has metadata, and those of `ODD_USER` are hostile."""
    generated.write(folder, SIZE)
    (pictures := folder / FOLDER).mkdir()
    for number, theme in enumerate(PAINTERS):
        shoot(Scene(0, theme, "dusk", False, number), [pictures / f"{theme}.jpg"])
    exif = Image.Exif()
    exif[0x010F], exif[0x0112] = CAMERA, 6  # its make, and that it lies on its side
    large = Image.open(pictures / "beach.jpg").resize((2400, 1800))
    large.save(pictures / "camera.jpg", exif=exif, comment=CAMERA)
    odd = {"owner": ODD_USER, "title": MARKUP, "description": MARKUP, "license": MARKUP}
    odd |= {"tags": "<b>hostile</b>;odd", "place": MARKUP, "lat": 10.0, "lon": 10.0}
    rows = [
        *(
            {"image": name, "owner": f"u{20 + n}", "path": f"{FOLDER}/{name}.jpg", "tags": "drawn"}
            for n, name in enumerate(PAINTERS)
        ),
        {"image": "camera", "path": f"{FOLDER}/camera.jpg", "tags": "drawn"},
        {"image": ODD_IMAGE, "url": "javascript:window.hacked=1", **odd},
        {"image": "data", "url": "data:text/html,<script>window.hacked=1</script>", **odd},
        {"image": "remote", "url": 'https://pictures.invalid/a.jpg"onload="window.hacked=1', **odd},
        {"image": "secret", "title": "Secret", "tags": "drawn", "hidden": True},
    ]
    pl.DataFrame(rows).write_csv(folder / "more-images.csv")
    pl.DataFrame({"user": [ODD_USER, "u1"], "name": [MARKUP, "Zoë Ünal"]}).write_csv(
        folder / "users.csv"
    )


@pytest.fixture(scope="package")
def folder(tmp_path_factory):
    write_collection(folder := tmp_path_factory.mktemp("tables"))
    return folder


@pytest.fixture(scope="package")
def collection(running_home, folder):
    """The service's collection, opened plainly, so that it always reads what Neo4j holds."""
    empty(running_home)
    with hyperlens.open(running_home.path) as collection:
        collection.load(*sorted(folder.glob("*.csv")), vision_model="none")
        collection.train()
        yield collection


@pytest.fixture(scope="package")
def service(collection):
    with serving(collection.home.path, HYPERLENS_READ_TOKEN=READ_TOKEN) as service:
        yield service
    assert service.process.returncode == 0


@pytest.fixture(scope="package")
def printed_link(service):
    return until(lambda: re.search(r"Open the app: (\S+)", service.log.read_text()))[1]


@pytest.fixture
def link(service, collection):
    return Sessions(collection.home).link()


@pytest.fixture
def client(service, link):
    """Signed in, with the headers of one of the app's own pages."""
    with httpx.Client(base_url=service.url, trust_env=False, timeout=120) as client:
        client.get(link).raise_for_status()
        client.headers["Sec-Fetch-Site"] = "same-origin"
        yield client


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@contextmanager
def signed_in(browser, service, link, **options):
    """A page that reaches only loopback. It notes what it tries `outside`, and must not fail."""
    with browser.new_context(base_url=service.url, **options) as context:
        page, failures = context.new_page(), []
        page.outside = []

        def block(route):
            page.outside.append(route.request.url)
            route.abort()

        context.set_default_timeout(60_000)
        context.route(re.compile(r"^(?!http://127\.0\.0\.1:)"), block)
        page.on("pageerror", lambda error: failures.append(error))
        page.on("console", lambda said: "Content Security" in said.text and failures.append(said))
        page.goto(link)
        page.wait_for_url("/")
        yield page
        assert not failures


@pytest.fixture
def page(browser, service, link):
    with signed_in(browser, service, link) as page:
        yield page


def settle(page):
    """Wait until the screen and all its parts are there."""
    page.wait_for_selector(".is-loading, .waiting, [aria-busy]", state="detached")


def show(page, address):
    page.goto(address)
    settle(page)


def shown(page, within="main"):
    """The ids of the photos on the cards."""
    buttons = page.locator(f"{within} .card .reactions")
    return buttons.evaluate_all("all => all.map(each => each.dataset.image)")
