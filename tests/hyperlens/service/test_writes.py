"""Feedback, pictures and stored lists, against a real service."""

import io

import pytest
from PIL import Image

from benchmarks.service_clients import until
from benchmarks.service_faults import fuzz
from benchmarks.visual import SMALL, photos
from hyperlens.service import limits
from tests.hyperlens.service.conftest import event

PATIENCE = 60  # seconds
LIST = "MATCH (:User {id: $user})-[r:RECOMMENDED]->(i) RETURN i.id AS id ORDER BY r.rank"


def stored_list(collection, user):
    return [row["id"] for row in collection.cypher(LIST, {"user": user})]


def test_stored_lists_follow_feedback_with_the_stamps_of_rank(service, collection):
    liked, disliked, *_ = stored_list(collection, "u5")
    service.add(
        events=[
            event("u5", "favorite", liked, weight=2.5),
            event("u5", "dislike", disliked),
            event("u5", "view", "i9"),
            {"user": "u5", "type": "block", "other": "u6"},
            {"user": "u5", "type": "follow", "other": "u7"},
            event("newcomer", "favorite", "i1"),
        ],
        taggings=[{"user": "u5", "image": "i8", "tag": "kite"}],
    )
    assert not {liked, disliked} & set(service.ids("/v1/recommend", user="u5", k=100))
    until(lambda: stored_list(collection, "newcomer"), PATIENCE)
    until(lambda: not collection.info()["lists"]["stale"], PATIENCE, pause=0.3)
    assert collection.rank(["u5", "u6", "newcomer"], stale=True, k=7).kept == 3
    assert len(stored_list(collection, "u5")) == len(stored_list(collection, "newcomer")) == 7
    assert not {liked, disliked} & set(stored_list(collection, "u5"))


def test_a_list_that_was_filtered_is_left_to_rank(service, collection):
    collection.rank("u8", owner="u0", k=7)
    before = stored_list(collection, "u8")
    service.add(events=[event("u8", "view", "i1"), event("latecomer", "favorite", "i2")])
    until(lambda: stored_list(collection, "latecomer"), PATIENCE)
    assert stored_list(collection, "u8") == before
    collection.rank("u8", k=7)


@pytest.mark.parametrize(
    ("more", "status", "field"),
    [
        ({"images": [{"image": "a"}, {"image": "b", "path": "b.jpg"}]}, 400, "images[1].path"),
        ({"images": [{"image": "a", "lat": "north"}]}, 400, "images[0]"),
        ({"images": "images.csv"}, 400, "images"),
        ({"self": []}, 400, "self"),
        ({"users": [{"user": "a"}] * limits.ROWS}, 413, "users"),
    ],
)
def test_a_bad_add_writes_nothing(service, collection, more, status, field):
    answer = service.client.post("/v1/add", json={"events": [event("zed", "view", "i1")], **more})
    assert (answer.status_code, answer.json()["field"]) == (status, field)
    assert not collection.cypher("MATCH (user:User {id: 'zed'}) RETURN user.id")


def test_a_picture_is_linked_shown_by_the_rule_and_forgotten(service, collection, tmp_path):
    def put(image, content):
        return service.client.put("/v1/picture", params={"image": image}, content=content)

    def get(image):
        return service.client.get("/v1/picture", params={"image": image})

    def kept():
        files = collection.home.pictures.rglob("*")
        return [file.read_bytes() for file in files if file.is_file()]

    shots = [path.read_bytes() for path in photos(tmp_path, 5, SMALL)]
    pictures = {"../one": shots[0], "two": shots[1], "other": shots[4]}
    assert put("two", shots[1]).status_code == 404
    service.add(images=[{"image": image} for image in pictures])
    assert get("two").status_code == 404
    assert put("two", b"<svg/>").status_code == put("two", b"").status_code == 400
    for image, content in pictures.items():
        assert put(image, content).status_code == 200
    assert until(lambda: service.ids("/v1/similar", image="../one"), PATIENCE) == ["two"]
    thumbnail = get("two").content
    assert max(Image.open(io.BytesIO(thumbnail)).size) == 320
    assert thumbnail in kept() and not any(shots[1][-200:] in content for content in kept())

    service.add(images=[{"image": "two", "hidden": True}])
    assert get("two").json() == get("unknown").json()
    assert service.client.post("/v1/forget", json={"image": "two"}).json()["image"] == 1
    assert thumbnail not in kept()
    assert (put("two", shots[1]).status_code, get("other").status_code) == (404, 200)


def test_schemathesis_finds_no_server_error(service):
    assert fuzz(service, examples=5, seed=0).requests > 100
    assert " 500 " not in service.log.read_text()
