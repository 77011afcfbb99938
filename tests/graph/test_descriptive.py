"""Which tags say what a photo shows."""

import polars as pl
import pytest

from graph.delta import Delta, Key, Link
from graph.descriptive import is_descriptive, worded_tags
from graph.model import Kind, Relation
from ranking.data.query import Query, Task
from ranking.data.state import State
from ranking.engine import Ranker
from ranking.lists.selection import Selection
from ranking.methods import POPULAR
from tests.ranking.noise import hypergraph

SAY_NOTHING = {
    "machine tags": "foursquare:venue=4c019a, geo:lat=51.05, uploaded:by=app, www.example.org",
    "equipment": "nikon, canon eos 5d, canonef24105mmf4l, d7000, 350d, 50mm, f/2.8, iso800, "
    "fujix100, shot on iphone, sonyalpha, tripod",
    "apps": "instagramapp, hipstamatic, adobe lightroom, vscocam, flickrdiamond",
    "filing": "norway2014, 桜2019, myfavs, to print, img_0042, roll12, 2012-05-01, unsorted",
    "numbers": "6, 2009, ٢٠٠٩, 3.5, x",
    "stop words": "the, by, und, della, της, для, の, photo, 写真",
}
SUBJECTS = (
    "moose, sea, war, car, door, hat, fire, see, canyon, canonbury, mount olympus, fuji, apple, "
    "galaxy, route66, boeing 747, 19thcentury, 1950s, ww2, new york, star wars: a new hope, "
    "tower, today, favela, rawalpindi, 猫, 富士山, москва, قطة, ทะเล, 🐻"
)


@pytest.mark.parametrize("kind", SAY_NOTHING)
def test_tags_that_say_nothing(kind):
    tags = pl.Series(SAY_NOTHING[kind].split(", "))
    assert tags.filter(is_descriptive(tags)).to_list() == []


def test_subjects_in_any_script_are_descriptive():
    tags = pl.Series(SUBJECTS.split(", "))
    assert tags.filter(~is_descriptive(tags)).to_list() == []


def state_of(others):
    """Marta alone uses three tags, of which her titles spell one out."""
    tags = ["heron", "stoat", "qzfile", "bymartalopez"]
    images = [(f"m{i}", "martalopez", "A stoat!" if i == 2 else None, tags) for i in range(4)]
    images += [(f"o{i}", f"u{i}", None, ["heron", "lake", "2009"]) for i in range(others)]
    frame = pl.DataFrame(images, ["image", "owner", "title", "tag"], orient="row")
    taggings = frame.select("image", "tag", user="owner").explode("tag")
    return State.of(hypergraph(images=frame.drop("tag"), taggings=taggings))


def masked(state):
    tags = state.vertices(Kind.TAG)
    return set(tags.ids((~tags.descriptive).nonzero()[0])) - {"2009"}


def test_one_persons_tag_is_doubted_only_where_others_could_have_used_it():
    assert masked(state_of(others=12)) == {"qzfile", "bymartalopez"}
    assert masked(state_of(others=0)) == masked(state_of(others=3)) == {"bymartalopez"}


def test_tags_that_are_added_live_are_judged_too():
    members = Key(Kind.USER, "u0"), Key(Kind.IMAGE, "o0")
    links = [Link(Relation.TAGGING, (*members, Key(Kind.TAG, t))) for t in ("otter", "nikond90")]
    assert masked(state_of(others=3).applied(Delta(links=links))) == {"bymartalopez", "nikond90"}


def suggested(state, user):
    query = Query({Kind.USER: (state.vertices(Kind.USER).number(user),)})
    (ranked,) = Ranker(Task.TAGS, POPULAR, Selection(10)).rank(state, [query])
    return set(state.vertices(Kind.TAG).ids(ranked.numbers.tolist()))


def test_a_personal_tag_is_suggested_to_its_person_alone_and_a_code_to_nobody():
    state = state_of(others=12)
    assert suggested(state, "u0") == {"heron", "lake", "stoat"}
    assert {"qzfile", "2009"} & suggested(state, "martalopez") == {"qzfile"}


def test_numbers_stand_for_words_where_every_tag_is_one():
    assert worded_tags(pl.Series(["17", "t18"])).all()
    assert worded_tags(pl.Series(["17", "heron"])).tolist() == [False, True]
