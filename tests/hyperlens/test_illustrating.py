"""What a page shows beside an answer is telling, and is nothing that its reader may not see."""

import numpy as np
import polars as pl
import pytest

from graph.delta import Delta, Key, Link
from graph.model import Kind, Relation
from hyperlens.api.illustrating import illustrated
from hyperlens.pages import wording
from ranking.data.query import Task
from ranking.data.state import State
from ranking.data.tagger import TAGGER
from ranking.lists.answers import Answer, describe
from ranking.lists.questions import Question, resolve
from tests.hyperlens.pictured import image
from tests.ranking.noise import hypergraph
from tests.ranking.test_tagger import community, pictured, trained

SQUARE, HOUSE = {"lat": 51.052, "lon": 13.741}, {"lat": 51.08, "lon": 13.8}


@pytest.fixture(scope="module")
def state():
    rows = [{"image": f"x{n}", "owner": f"u{n % 9}", "tags": ["dresden"]} for n in range(120)]
    rows += [
        {
            "image": owner,
            "owner": owner,
            "tags": ["aalbum", "dresden", "topf25", "zwinger"],
            **SQUARE,
        }
        if owner == "al"
        else {"image": owner, "owner": owner, "tags": ["dresden", "topf25", "zwinger"], **SQUARE}
        for owner in ("al", "bo", "cy", "di")
    ]
    rows += [{"image": f"h{n}", "owner": "al", "tags": ["aalbum"], **HOUSE} for n in range(3)]
    favorites = {"user": ["ana", "u1", "u2"], "image": ["bo", "cy", "cy"]}
    images = pl.DataFrame(rows, infer_schema_length=None)
    return State.of(hypergraph(images=images, favorites=favorites))


def shown(state, task, numbers, **asked):
    question = Question(**asked)
    results = describe(state, task.target, np.array(numbers), np.ones(len(numbers)))
    answer = Answer(question, task, "blend", results)
    return illustrated(state, resolve(state, task, question), answer)


def test_main_tags_are_what_tells_a_photo_apart_and_not_the_first_of_the_alphabet(state):
    (photo,) = shown(state, Task.IMAGES, [state.vertices(Kind.IMAGE).find("al")])
    assert photo.main_tags == ("zwinger",)


def test_an_award_is_no_main_tag_once_the_tagger_is_at_hand():
    context = trained(pictured(community()))
    context.model(TAGGER)
    (photo,) = shown(context.state, Task.IMAGES, [context.graph.number(Kind.IMAGE, "bear-0")])
    assert "impressedbeauty" in photo.tags
    assert photo.main_tags == ("bear",)


def test_the_photo_asked_about_is_not_listed_as_the_users(state):
    answer = shown(state, Task.TAGS, [0], user=("ana",), image=("al",))
    assert [each.id for each in answer.asked] == ["ana", "al"]
    assert [each.id for each in answer.own] == ["bo"]


def test_a_place_shows_its_best_photos_but_none_that_is_hidden_or_blocked(state):
    square = [state.items.place_of[state.vertices(Kind.IMAGE).find("al")]]
    (place,) = shown(state, Task.PLACE, square, user=("ana",))
    assert [photo.id for photo in place.photos][:2] == ["cy", "bo"]
    block = Link(Relation.BLOCK, (Key(Kind.USER, "bo"), Key(Kind.USER, "ana")))
    later = state.applied(Delta(links=[block], withdrawn=[Key(Kind.IMAGE, "cy")]))
    answer = shown(later, Task.PLACE, square, user=("ana",))
    assert {photo.id for photo in answer[0].photos} == {"al", "di"}
    assert answer.own == ()


def test_a_place_that_one_person_photographed_is_no_landmark(state):
    answer = shown(state, Task.IMAGES, [state.vertices(Kind.IMAGE).find("al")])
    ((_, lat, lon, photographers),) = answer.landmarks
    assert (lat, lon, photographers) == pytest.approx((*SQUARE.values(), 4))


@pytest.mark.parametrize(
    ("known", "name"),
    [
        ({"title": "IMG_0153", "main_tags": ("abbey", "snow")}, "abbey, snow"),
        ({"title": "IMG_0153"}, "IMG_0153"),
        ({"title": "NYC 2010", "main_tags": ("taxi",)}, "NYC 2010"),
        ({"id": "DSCN0042-dab61370416d"}, "DSCN0042"),
        ({"id": "42"}, "Photo 42"),
    ],
)
def test_a_photo_goes_by_the_best_name_that_it_has(known, name):
    assert wording.name(image(1, **known)) == name
