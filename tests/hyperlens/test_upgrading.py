"""A home of the first release opens whole, with its lists, topics, models and cache.

In cases/format-1, `home` has files that the first release wrote for `train --ranks 2,3,2`.
"""

import shutil

import pytest

import hyperlens
from graph.artifacts import ArtifactStore
from tests.hyperlens.test_privacy import own_files
from tests.loaders.plain import folder_of
from tests.loaders.test_stored_formats import FORMAT_1

DUNE = "IMG_0008-fa68b53051c9"  # the only image with the tag `dune`
TOPIC = """MATCH (user:User {id: 'kim'}) CREATE (user)-[:HAS_TOPIC]->(:Topic {origin: 'hyperlens',
    name: 'dune, pier', rank: 1, weight: 1.0,
    words: ['dune', 'pier'], probabilities: [0.6, 0.4]})"""


@pytest.fixture
def old(home):
    with hyperlens.open() as collection:
        collection.cypher((FORMAT_1 / "graph.cypher").read_text(), write=True)
        collection.cypher(TOPIC, write=True)
    shutil.copytree(FORMAT_1 / "home", home.path, dirs_exist_ok=True)
    with hyperlens.open() as collection:
        yield collection


def ranks_of_hosvd(collection):
    collection.suggest_tags("1", method="hosvd")
    return ArtifactStore(collection.home.models).get("hosvd")["core"].shape


def test_queries_answer_and_replace_the_old_files(old):
    assert old.info()["lists"]["stored"] == 5
    assert old.recommend("ana")[0].id == "2"
    assert [result.id for result in old.search("dune", "kim")] == [DUNE]
    assert "dune" in old.topics("kim")[0]["words"]
    assert ranks_of_hosvd(old) == (2, 3, 2)
    assert not [f for f in own_files(old.home) if f.name.startswith(("blend-", "export-1"))]


def test_forget_reaches_the_old_files_and_keeps_the_ranks(old):
    def traces():
        stored = str(old.cypher("MATCH (n) RETURN n, [(n)-[r]->() | r]")).encode()
        texts = [stored, *(file.read_bytes() for file in own_files(old.home))]
        return sum(DUNE.encode() in text or b"dune" in text for text in texts)

    assert traces() >= 3
    old.forget(image=DUNE)
    assert not traces()
    assert old.cypher("MATCH (t:Topic) RETURN t.name AS name") == [{"name": "pier"}]
    assert ranks_of_hosvd(old) == (2, 3, 2)


@pytest.mark.parametrize("first", ["sync", "forget"])
def test_a_table_does_not_sync_away_a_flickr_account(home, tmp_path, first):
    """These tables have the rows and the origins that the first release gave to an export."""
    page = "https://www.flickr.com/photos"
    stored = folder_of(
        tmp_path / "stored",
        images=f"image,owner,views,url / 71,1@N0,0,{page}/me/71/ / 55,,,{page}/eva/55/"
        f" / 72,bo,0,{page}/bo/72/ / 1,ana,, / 2,ana,, / 3,bo,,",
        users="user,name / 1@N0,Me / eva,Eva / bo,Bo",
        taggings="user,image,tag / 1@N0,71,sea",
        favorites="user,image / 1@N0,55",
        follows="user,followed / 1@N0,eva",
    )
    dump = {"images": "image / 1", "users": "user", "favorites": "user,image"}
    with hyperlens.open() as collection:
        collection.load(stored)
        collection.cypher("MATCH (h:Hyperlens) SET h.format = 1", write=True)
        if first == "forget":
            collection.forget(image="2")
        collection.load(folder_of(tmp_path / "dump", **dump), sync=True, confirm=lambda _: True)
        shown = collection.to_networkx().nodes
    assert {name for name in shown if "image" in name} == {"image:1", "image:55", "image:71"}
    assert shown["user:eva"]["name"] == "Eva"


def test_a_later_table_of_flickr_pages_is_still_synced(home, tmp_path):
    images = "image,owner,views,url / 71,1@N0,0,https://www.flickr.com/photos/me/71/"
    with hyperlens.open() as collection:
        collection.load(folder_of(tmp_path, images=images, users="user / 1@N0"))
        collection.load(folder_of(tmp_path, images="image / 1"), sync=True, confirm=lambda _: True)
        assert collection.cypher("MATCH (i:Image) RETURN i.id AS id") == [{"id": "1"}]
