"""Every method and task obeys dislikes, blocks and views, through the Python API."""

import random

import pytest

import hyperlens
from ranking.data.query import Task
from ranking.methods import methods_for
from tests.conftest import empty
from tests.loaders.plain import folder_of

TAGS = (["heron", "reed", "marsh"], ["temple", "marble", "ruin"])
USERS = ["kim", "ana", "troll", "hermit", "bo", "cy", "di", "ed"]
PHOTOS = [(f"{user}-{n}", user, at // 4) for at, user in enumerate(USERS) for n in range(4)]
DISLIKED, VIEWED = "ana-1", "ana-2"
UNWANTED = {DISLIKED} | {image for image, user, _ in PHOTOS if user in ("troll", "hermit")}
TASKS = (Task.IMAGES, Task.SEARCH, Task.FRIENDS, Task.TAGS)
ALL = {"k": 100, "explain": True}


@pytest.fixture(scope="module")
def collection(running_home, tmp_path_factory):
    """Kim blocks a friend, is blocked by another, and dislikes a photo that all the others like."""
    chance = random.Random(0)
    images = [
        f"{image},{user},{40 + taste},10,{';'.join(chance.sample(TAGS[taste], 2))};bird"
        for image, user, taste in PHOTOS
    ]
    events = [
        f"{user},like,{image},,2020-01-01"
        for at, user in enumerate(USERS)
        for image, owner, taste in PHOTOS
        if taste == at // 4 and owner != user and (user != "kim" or image.endswith("0"))
    ]
    events += [f"kim,dislike,{DISLIKED},,", f"kim,view,{VIEWED},,"]
    events += ["kim,block,,troll,", "hermit,mute,,kim,", "kim,follow,,troll,"]
    folder = folder_of(
        tmp_path_factory.mktemp("tables"),
        images=" / ".join(["image,owner,lat,lon,tags", *images]),
        events=" / ".join(["user,type,image,other,at", *events]),
        friends="user,friend / kim,troll / kim,hermit / troll,ana / hermit,bo / bo,cy / kim,ed",
        memberships="user,group / troll,waders / hermit,waders / ana,waders / bo,ruins / cy,ruins",
    )
    empty(running_home)
    with hyperlens.open(running_home.path) as opened:
        opened.load(folder, min_tag_count=1, min_group_size=1)
        yield opened


def assert_obeys(answer):
    assert len(answer)
    assert not UNWANTED & {result.id for result in answer}
    shown = str(answer.to_dict())
    assert not [name for name in ("troll", "hermit") if name in shown], shown


@pytest.mark.parametrize("include_seen", [False, True])
@pytest.mark.parametrize(
    ("task", "method"),
    [(task, method) for task in TASKS for method in methods_for(task)],
)
def test_dislikes_and_blocks_are_obeyed(collection, task, method, include_seen):
    question = {"user": "kim", "words": "bird"} if task is Task.SEARCH else {"user": "kim"}
    answer = collection.ask(task, question, method, include_seen=include_seen, **ALL)
    assert_obeys(answer)
    if task.target == "image":
        assert (VIEWED in {result.id for result in answer}) == include_seen


@pytest.mark.parametrize("task", [Task.GROUPS, Task.PLACE])
@pytest.mark.parametrize("method", ["blend", "irh"])
def test_reasons_for_groups_and_places_name_nobody_blocked(collection, task, method):
    assert_obeys(collection.ask(task, {"user": "kim"}, method, include_seen=True, **ALL))


def test_the_others_are_not_affected(collection):
    found = collection.recommend("bo", method="irh", include_seen=True, **ALL)
    assert {result.id for result in found} >= UNWANTED


def test_a_summary_and_a_named_image_obey(collection):
    assert_obeys(collection.search("bird", "kim", summary=True, **ALL))
    assert_obeys(collection.recommend("kim", image="ana-0", among=[*UNWANTED, "ana-3"], **ALL))


def test_stored_lists_obey_also_what_comes_after_them(collection, tmp_path):
    def stored():
        query = "MATCH (:User {id: 'kim'})-[r:RECOMMENDED]->(i) RETURN i.id AS id, r.reason AS why"
        return {row["id"]: row["why"] for row in collection.cypher(query)}

    collection.rank(**ALL)
    assert {"ana-3", "bo-1"} <= set(stored())
    assert not set(stored()) & {*UNWANTED, VIEWED}
    assert not [name for name in ("troll", "hermit") if name in str(stored())]
    later = "user,type,image,other / kim,dislike,ana-3, / bo,block,,kim"
    collection.load(folder_of(tmp_path, events=later))
    assert "cy-1" in stored()
    assert not {"ana-3", "bo-1"} & set(stored())
    collection.rank(stale=True, **ALL)
    assert not {"ana-3", "bo-1"} & set(stored())
