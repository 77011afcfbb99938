"""Runs every `hyperlens` command in the README and the docs, and checks their links."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import hyperlens
from benchmarks import workers
from graph import server
from graph.home import Home
from tests.hyperlens.test_terminal import commands
from tests.loaders import test_readers as saving
from tests.loaders.fake_flickr import KEY, serving
from tests.loaders.files import CASES

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
COMMAND = re.compile(r"(?m)^(?:\$ )?(?:uv run )?((?:hyperlens|printf) .*)$")


def blocks(page):
    """The page's fenced code, as pairs of language and text."""
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", PAGES[page].read_text("utf-8"))


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    usual = Home.at(tmp_path_factory.mktemp("usual"))
    home = Home.at(usual.path / "demo")
    try:
        done = subprocess.run(
            [sys.executable, "-m", "hyperlens", "demo"],
            env=os.environ | {"HYPERLENS_HOME": str(usual.path)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        yield home, done.stdout
    finally:
        server.stop(home)


@pytest.fixture
def files(tmp_path, monkeypatch):
    """A working folder with the files that the examples name, and a stand-in for Flickr."""
    folder, photos = tmp_path / "work", [saving.Photo(), saving.Photo("Tower", 38.0, 23.7)]
    for name in ("my-collection", "nightly", "Downloads"):
        (folder / name).mkdir(parents=True)
    saving.as_csv(folder / "my-collection" / "images.csv", photos)
    saving.as_csv(folder / "nightly" / "images.csv", photos)
    (folder / "photos.csv").write_text("photo_ref,owner,tags\n100000,ana,elbe\n100001,ben,elbe\n")
    saving.frame(photos).select("image", user="owner").write_parquet(folder / "favorites.parquet")
    saving.as_photos(folder / "Pictures", photos)
    shutil.copytree(CASES / "takeout-json" / "Takeout", folder / "Takeout")
    Image.new("RGB", (64, 64)).save(folder / "Downloads" / "bridge.jpg")
    saving.as_yfcc(folder / "yfcc100m_dataset-0.bz2", photos)
    saving.as_flickr_export(tmp_path / "account", photos)
    shutil.make_archive(folder / "7215_3ac1_part1", "zip", tmp_path / "account")
    shutil.make_archive(folder / "data-download-1", "zip", folder / "Downloads")
    monkeypatch.chdir(folder)
    with serving() as flickr:
        monkeypatch.setenv("FLICKR_API_URL", flickr.url)
        monkeypatch.setenv("FLICKR_API_KEY", KEY)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder


def test_the_demo_has_the_size_of_the_paper_and_says_what_it_is(demo):
    home, shown = demo
    assert "generated" in shown
    assert "1,292 images, 440 users, 1,644 groups, 125 geoclusters, 2,366 tags" in shown
    assert "<img" in (home.path / "gallery.html").read_text("utf-8")
    with hyperlens.open(home.path) as collection:
        assert collection.info()["lists"] == {"stored": 565, "stale": 0, "missing": 0}
        for user, meaning in [("ana", "temple"), ("nikos", "butterfly")]:
            found = collection.search("apollo", user, k=5)
            assert [meaning in result.tags for result in found] == [True] * 5


def test_the_demo_leaves_a_collection_alone(cli, loaded):
    assert "holds a collection" in cli("demo", "--home", loaded.path, status=2).err


@pytest.mark.parametrize("page", [p for p in PAGES if COMMAND.search(PAGES[p].read_text("utf-8"))])
def test_the_commands_run(page, cli, demo, home, files, monkeypatch, request):
    for _, text in blocks(page):
        # An example that loads brings its own collection, and one that trains gets a small one.
        trains = "hyperlens train" in text
        chosen = home if trains or " load " in text else demo[0]
        monkeypatch.setenv("HYPERLENS_HOME", str(chosen.path))
        if trains:
            request.getfixturevalue("loaded")
        for line in COMMAND.findall(text):
            program, *words = shlex.split(line.replace("~/", ""), comments=True)
            words = [str(found) for word in words for found in expanded(word)]
            if program == "printf":
                subprocess.run(line, shell=True, check=True)
            elif words[0] == "serve":  # it would not end; the service's own tests start it
                cli(*words, "--help")
            elif "--scheduler" in words:
                with workers.scheduler() as (address, _), workers.worker(address):
                    words[words.index("--scheduler") + 1] = address
                    cli(*words)
            elif words != ["demo"]:  # the fixture has run it
                cli(*words)


def expanded(word):
    return sorted(Path().glob(word)) if re.fullmatch(r"\S*\*\S*", word) else [word]


@pytest.mark.parametrize("page", ["README.md", "recommending.md"])
def test_the_python_runs(page, demo, monkeypatch, capsys):
    monkeypatch.setenv("HYPERLENS_HOME", str(demo[0].path))
    (code,) = [text for language, text in blocks(page) if language == "python"]
    exec(code, {})
    assert capsys.readouterr().out


def test_every_command_and_option_is_in_the_manual():
    manual = " ".join(path.read_text("utf-8") for path in PAGES.values())
    for words, command in commands():
        assert re.search(rf"(`|hyperlens ){' '.join(words)}\b", manual)
        options = [max(p.opts, key=len) for p in command.params if p.opts[0].startswith("-")]
        assert not [o for o in options if o not in manual and f"--no-{o[2:]}" not in manual]


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def anchors(page):
    """The page's headings, as GitHub spells them in an address."""
    headings = re.findall(r"(?m)^#+ (.*)$", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
