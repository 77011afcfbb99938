"""The web app: the time to a first screen of pictures, in Chromium.

The collection has the size of NUS-WIDE, and its models are trained. Each of its images has a JPEG
file behind it, which is one of the photos of UKBench, 640 by 480 pixels. No thumbnail exists
beforehand, so each is made when it is first asked for, which is the slowest case.

A time runs from the start of the navigation until every picture in a window of 1,366 by 860 pixels
is decoded. Each screen is loaded whole, scripts included, for 20 different users, words or
photos. The very first is the visitor's feed right after the service has started. The browser and
the service share the machine.
"""

import sys
import tempfile
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import polars as pl

import hyperlens
from benchmarks import generated
from benchmarks.harness import DATA, Page, trained_home, verdict
from benchmarks.service_clients import ids_in, serving
from graph.home import Home
from hyperlens.service.sessions import Sessions
from tests.chromium import chromium

VISITS, WINDOW = 20, {"width": 1366, "height": 860}
SECONDS_TO_PICTURES = """async () => {
  const inView = (element) => element.getBoundingClientRect().top < innerHeight;
  while ([...document.querySelectorAll(".columns .waiting")].some(inView)) {
    await new Promise(requestAnimationFrame);
  }
  const pictures = [...document.querySelectorAll("main img")].filter(inView);
  if (!pictures.length) throw new Error(`${location} has no pictures`);
  await Promise.all(pictures.map((picture) => picture.decode()));
  return [performance.now() / 1000, pictures.length];
}"""


def give_pictures(home, images):
    files = [str(file) for file in sorted((DATA / "ukbench").resolve().glob("*.jpg"))]
    paths = pl.Series(files).gather(np.arange(len(images)) % len(files))
    with tempfile.TemporaryDirectory() as folder, hyperlens.open(home) as collection:
        pl.DataFrame({"image": images, "path": paths}).write_csv(
            table := Path(folder, "images.csv")
        )
        collection.load(table, visual=False, vision_model="none")


def screens(source, users, images, visits):
    """The addresses to load for each screen. No user comes twice."""
    tags = pl.read_csv(source / "taggings.csv")["tag"].sample(visits, seed=0)
    others = iter(users)

    def addresses(path, name=None, values=range(visits)):
        given = ({"as": next(others)} | ({name: value} if name else {}) for value in values)
        return [f"{path}?{urlencode(parameters)}" for parameters in given]

    return {
        "a user's feed": addresses("/"),
        "a search": addresses("/search", "q", tags),
        "a photo": addresses("/photo", "id", images[:visits]),
        "the finder of people": addresses(
            "/people", "find", [f"u{n}" for n in range(1, visits + 1)]
        ),
        "three methods side by side": addresses("/compare"),
    }


def main(quick):
    source, page = generated.nus_wide(0.01 if quick else 1), Page("app", __doc__)
    users, images = ids_in(source)
    with trained_home(source) as home, chromium() as browser:
        give_pictures(home, images)
        with serving(home) as service:
            context = browser.new_context(base_url=service.url, viewport=WINDOW)
            context.request.get(Sessions(Home.at(home)).link())
            tab, rows = context.new_page(), []
            tab.set_default_timeout(600_000)

            def load(address):
                tab.goto(address, wait_until="domcontentloaded")
                measured = tab.evaluate(SECONDS_TO_PICTURES)
                tab.wait_for_load_state("networkidle")  # so that its parts do not delay the next
                return measured

            visited = screens(source, users, images, 3 if quick else VISITS)
            for name, addresses in {"the very first": ["/"], **visited}.items():
                seconds, pictures = np.array([load(address) for address in addresses]).T
                median = float(np.median(seconds))
                cell = median if "side" in name else verdict(median, 1, at_most=True)
                rows.append([name, int(np.median(pictures)), cell, float(seconds.max())])
    page.table("Seconds to the first screen", ["screen", "pictures", "median", "slowest"], rows)
    if not quick:
        page.write()


if __name__ == "__main__":
    main("--quick" in sys.argv)
