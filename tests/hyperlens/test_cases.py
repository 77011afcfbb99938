"""Files as people have them give the right answers, from `load` to the query."""

import random

import pytest

import hyperlens
from hyperlens.api.model_store import ModelStore
from tests.hyperlens.test_privacy import own_files
from tests.loaders.files import CASES
from tests.loaders.plain import folder_of


@pytest.mark.parametrize(
    ("source", "words", "found"),
    [
        ("caption/photos", "swans", ["a"]),
        ("takeout-json/Takeout", "kites", ["IMG_0101", "IMG_0101-edited"]),
        ("compound-words/images.csv", "markt", ["p1"]),
        ("compound-words/images.csv", "sonne", ["p2"]),
        ("recycle-bin/photo", "pier", ["pier"]),
    ],
)
def test_search_finds_what_the_files_say(cli, home, source, words, found):
    cli("load", CASES / source, "--owner", "kim", "--no-visual")
    ids = cli("search", words, "--format", "json").ids
    assert sorted(id_.rsplit("-", 1)[0] for id_ in ids) == found


@pytest.mark.parametrize("case", ["event-type", "low-rating"])
def test_what_everyone_dislikes_is_not_recommended(cli, home, case):
    cli("load", CASES / case / "favorites.csv")
    assert cli("recommend", "--user", "kim", "--format", "json").ids == ["lighthouse"]


def test_a_dislike_made_by_hand_takes_the_image_out(loaded):
    with hyperlens.open() as collection:
        first = collection.recommend("ana", method="irh")[0].id
        collection.cypher(
            "MATCH (u:User {id: 'ana'}), (i:Image {id: $id}) "
            "CREATE (u)<-[:HAS_MEMBER]-(:Hyperedge:Dislike)-[:HAS_MEMBER]->(i)",
            {"id": first},
            write=True,
        )
        assert first not in [result.id for result in collection.recommend("ana", method="irh")]


def test_until_may_be_the_last_year(cli, loaded):
    words = ("recommend", "--user", "ana", "--method", "irh", "--format", "json", "--until")
    assert cli(*words, "9999").ids == cli(*words, "2030").ids != []


@pytest.fixture
def viewed(home, tmp_path):
    """A log of views alone, in which even users view temples and odd ones herons."""
    chance = random.Random(0)
    views = {
        f"u{user}": [f"{('temple', 'heron')[user % 2]}{n:02}" for n in chance.sample(range(30), 10)]
        for user in range(60)
    }
    rows = (f"{user},click,{image}" for user, images in views.items() for image in images)
    with hyperlens.open() as collection:
        collection.load(folder_of(tmp_path, events=" / ".join(["user,type,image", *rows])))
        yield collection, views


def test_views_alone_give_personal_lists(viewed):
    collection, views = viewed
    for user, subject in ("u0", "temple"), ("u1", "heron"):
        found = collection.recommend(user, k=5, explain=True)
        assert [result.id[:-2] for result in found] == [subject] * 5
        assert not {result.id for result in found} & set(views[user])
        assert not [result for result in found if "favo" in result.why.text]


def test_forgetting_an_image_keeps_the_models_without_it(viewed, monkeypatch):
    collection, _ = viewed
    image = collection.recommend("u0")[0].id

    def holding():
        return {
            f.parent.name for f in own_files(collection.home) if image.encode() in f.read_bytes()
        }

    assert holding() == {"models", "cache"}
    collection.forget(image=image)
    assert not holding()
    monkeypatch.setattr(ModelStore, "train", lambda *_: pytest.fail("It trained again."))
    with hyperlens.open() as again:
        assert [result.id[:-2] for result in again.recommend("u0", k=5)] == ["temple"] * 5


@pytest.mark.parametrize("refusal", ["dislike", "block"])
def test_an_added_refusal_takes_the_image_out_of_the_stored_list(loaded, refusal):
    listed = "MATCH (:User {id: 'ana'})-[r:RECOMMENDED]->(i) RETURN i.id AS id ORDER BY r.rank"
    with hyperlens.open() as collection:
        collection.rank(method="irh")
        first = collection.recommend("ana", method="irh")[0]
        assert collection.cypher(listed)[0]["id"] == first.id
        target = {"image": first.id} if refusal == "dislike" else {"other": first.owner}
        collection.add(events=[{"user": "ana", "type": refusal, **target}])
        assert first.id not in [row["id"] for row in collection.cypher(listed)]


def test_a_sync_spares_a_member_who_was_added(home, tmp_path):
    folder = folder_of(tmp_path, images="image,owner / 1,ana", memberships="user,group / ana,g")
    with hyperlens.open(home.path) as collection:
        collection.load(folder)
        collection.add(memberships=[{"user": "cy", "group": "g"}])
        collection.load(folder, sync=True)
        members = collection.cypher("MATCH (:Membership)-->(u:User) RETURN u.id AS id ORDER BY id")
    assert [row["id"] for row in members] == ["ana", "cy"]
