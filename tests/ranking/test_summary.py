"""The top of a search and its summary cover what there is to see, under true headings."""

import pytest

from graph.model import Kind
from ranking.data.query import Query, Task
from ranking.lists.answers import describe
from ranking.search.summary import OTHERS, summarise
from ranking.search.tensor_model import RMTF
from tests.ranking.running import Trained
from tests.ranking.test_search import ask, collection, photos

SIGHTS = {"dome": 24, "crypt": 8, "cloister": 8}


@pytest.fixture(scope="module")
def abbey():
    """Most people photograph the dome. Everyone puts their country and their camera on all."""
    rows = [
        {"image": f"{sight}-{i}", "owner": f"u{i}", "views": 10 * count, "title": "Abbey"}
        | {"tags": ["abbey", sight, "nikond90", "myfavs", *(["italy"] if i % 2 else [])]}
        for sight, count in SIGHTS.items()
        for i in range(count)
    ]
    rows += [
        {"image": f"beach-{i}", "owner": f"u{i}", "tags": ["beach", *(["italy"] if i % 2 else [])]}
        for i in range(24)
    ]
    lunch = {"image": "a-lunch", "owner": "x", "title": "Soggy sandwich, abbey car park"}
    return Trained(collection([*rows, lunch | {"tags": ["abbey"], "views": 240}]))


def summary(context, words, user=None, k=30):
    _, ranked, query = ask(context, "blend", words, user, k=k)
    results = describe(context.state, Kind.IMAGE, ranked.numbers, ranked.values)
    return context.run(lambda state: summarise(state, query, ranked.numbers, results)), results


def test_the_top_shows_each_sight_and_no_stray_photo(abbey):
    found, *_ = ask(abbey, "blend", "abbey", k=6)
    assert {image.split("-")[0] for image in found} == set(SIGHTS)


def test_each_sight_is_one_group_under_its_own_name(abbey):
    groups, _ = summary(abbey, "abbey")
    named = {g.title: {result.id.split("-")[0] for result in g.results} for g in groups}
    assert named.pop(OTHERS, {"a"}) == {"a"}
    assert named == {sight: {sight} for sight in SIGHTS}


def test_topics_have_no_cameras_or_filing_codes(abbey):
    topics = abbey.model(RMTF).topics.table(abbey.state)
    words = set(topics["words"].explode())
    assert words >= set(SIGHTS)
    assert not words & {"nikond90", "myfavs"}


@pytest.mark.parametrize("user", [None, "cat0"])
def test_a_summary_groups_by_place_and_folds_repeats(user):
    groups, results = summary(Trained(collection(photos())), "jaguar", user, k=16)
    assert groups[0].results[0] == results[0]
    assert sum(len(group.results) + group.folded for group in groups) == 16
    assert sum(group.folded for group in groups) == 4  # an owner's photos 5 and 7 are tagged alike
    for group in groups:
        (subject,) = {result.id[:3] for result in group.results}
        assert group.title == group.place == f"{subject} town"
        assert all(set(group.words) <= set(result.tags) for result in group.results)


def test_titles_head_the_groups_where_nobody_tags():
    rows = [
        {"image": f"{sight}{i}", "owner": f"u{i}", "title": f"The {sight} of the abbey"}
        for sight in SIGHTS
        for i in range(4)
    ]
    groups, _ = summary(Trained(collection(rows)), "abbey")
    assert {group.title: len(group.results) for group in groups} == dict.fromkeys(SIGHTS, 4)


def test_a_place_keeps_a_search_to_it():
    context = Trained(collection(photos()))
    place = context.graph.table(Kind.PLACE)["name"].to_list().index("car town")
    (ranked,) = context.rank([Query({Kind.PLACE: (place,)}, "jaguar")], Task.SEARCH)
    assert {id[:3] for id in context.ids(Kind.IMAGE, ranked.numbers)} == {"car"}
