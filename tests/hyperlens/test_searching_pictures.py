"""A search by words or by a picture reaches the model from Python, the command and HTTP."""

import json
import subprocess
import sys

import polars as pl
import pytest

import hyperlens
from benchmarks.service_clients import serving
from graph.errors import InputError
from hyperlens.api.encoding import with_words
from ranking.data.query import Query
from ranking.data.state import State
from tests.conftest import empty
from tests.drawings import SHAPES, drawing
from tests.ranking.test_search import collection


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drawings")
    for shape in SHAPES:
        drawing("red", shape).save(folder / f"{shape}.png")
    drawing("red", "star", radius=60).save(folder / "asked.png")
    paths = [str(folder / f"{shape}.png") for shape in SHAPES]
    pl.DataFrame({"image": SHAPES, "path": paths}).write_csv(folder / "images.csv")
    return folder


@pytest.fixture(scope="module")
def photos(encoder, running_home, folder):
    empty(running_home)
    with hyperlens.open(running_home.path) as photos:
        photos.load(folder / "images.csv", vision_model=encoder.name, visual=False)
        yield photos


def test_a_file_and_its_content_find_the_same(photos, folder):
    by_file = photos.search(picture=folder / "asked.png")
    by_content = photos.search(picture=(folder / "asked.png").read_bytes())
    assert by_file.results == by_content.results
    assert by_file[0].id == "star"
    assert by_file.to_dict()["query"] == {"picture": "asked.png"}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"picture": b"no picture"}, "The picture: not a JPEG"),
        ({"picture": b""}, "The picture: not a JPEG"),
        ({"picture": "absent.jpg"}, "absent.jpg: no such file"),
        ({"image": "star", "method": "plain"}, "words alone"),
        ({}, "Give the words"),
    ],
)
def test_bad_input_names_its_cause(photos, given, cause):
    with pytest.raises(InputError, match=cause):
        photos.search(**given)


def test_the_command_takes_words_and_a_picture(photos, folder):
    command = [sys.executable, "-m", "hyperlens", "search", "triangle", "--format", "json"]
    command += ["--picture", folder / "asked.png", "--home", photos.home.path, "--explain"]
    answer = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    whys = {result["id"]: result["why"]["text"] for result in answer["results"]}
    assert "looks like “triangle”" in whys["triangle"]
    assert "looks like your picture" in whys["star"]


def test_a_request_sends_a_picture_and_cannot_name_one(photos, folder):
    file, headers = folder / "asked.png", {"Content-Type": "image/png"}
    with serving(photos.home.path) as service:
        post = service.client.post
        answer = post("/v1/search?k=1", content=file.read_bytes(), headers=headers).json()
        assert [result["id"] for result in answer["results"]] == ["star"]
        assert post("/v1/search", json={"words": "círculo"}).json()["results"][0]["id"] == "circle"
        assert post("/v1/search", content=b"text", headers=headers).status_code == 400
        assert post("/v1/search", json={"picture": str(file)}).status_code == 400
        assert not post("/v1/search", json={"image": str(file)}).json().get("results")


@pytest.mark.parametrize("waits", [True, False])
def test_without_the_model_the_texts_answer_with_a_note(tmp_path, waits):
    graph = collection([{"image": "a"}]).with_pictures(["a"], [[1, 0]], str(tmp_path / "gone"))
    query = with_words(State.of(graph), Query(words="cat"), waits)
    assert query.texts is None
    assert query.notes[0].startswith("Only texts were searched.")
