"""Search understands what people type."""

import gc
import weakref

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graph.delta import Delta, Key, Link
from graph.model import Kind, Relation, Settings
from ranking.data.query import Query, Task
from ranking.lists.selection import Selection
from tests.ranking.running import Trained
from tests.ranking.test_search import collection

# A name, how many such photos there are, and what each has.
PHOTOS = [
    ("moose", 3, {"tags": ["moose"]}),
    ("snow", 12, {"tags": ["snow"]}),
    ("both", 2, {"tags": ["snow"], "title": "Moose"}),
    ("chatter", 3, {"title": "A day in May at the lake: photos of it", "tags": ["photos", "the"]}),
    ("grizzly", 6, {"tags": ["bear", "grizzly"]}),
    ("black", 2, {"tags": ["bear"], "title": "Black bears"}),
    ("blackbear", 2, {"tags": ["blackbear"]}),
    ("beard", 1, {"tags": ["beard"]}),
    ("glacier", 30, {"tags": ["glacier", "ice"]}),
    ("typo", 1, {"title": "Glaicer", "tags": ["ice"]}),
    ("slip", 4, {"tags": ["desret", "jeep"]}),
    ("desert", 40, {"tags": ["desert", "sand"]}),
    ("dessert", 2, {"tags": ["dessert", "cake"]}),
    ("wolf", 3, {"tags": ["wolf"]}),
    ("wolves", 1, {"tags": ["wolves"]}),
    ("geese", 1, {"tags": ["geese"]}),
    ("cascades", 1, {"tags": ["cascades"]}),
    ("hiking", 1, {"description": "Hiking up"}),
    ("haus", 1, {"tags": ["Haus"]}),
    ("cheval", 1, {"tags": ["cheval"]}),
    ("gora", 1, {"title": "Высокая гора"}),
    ("flow", 2, {"tags": ["flow", "lava"]}),
    ("flower", 2, {"tags": ["flower", "petal"]}),
    ("night", 1, {"tags": ["東京", "夜景"]}),
    ("tokyo", 1, {"tags": ["東京"]}),
    ("thai", 1, {"tags": ["ทะเล", "ภูเก็ต"]}),
    ("redfox", 1, {"title": "A red fox asleep"}),
    ("foxred", 1, {"title": "Fox on red rocks"}),
    ("who", 1, {"tags": ["the who"]}),
    ("rock", 3, {"tags": ["classic rock"]}),
    ("rack", 1, {"tags": ["rack"]}),
    ("falls", 1, {"tags": ["otter"], "place": "Brooks Falls"}),
    ("otter", 1, {"tags": ["otter"]}),
    ("machine", 1, {"tags": ["geo:lat=51"]}),
]


def trained():
    rows = [
        {"image": f"{name}-{i}", "owner": f"{name}{i}", **row}
        for name, count, row in PHOTOS
        for i in range(count)
    ]
    return Trained(collection(rows, Settings(merge_tags=False)))


@pytest.fixture(scope="module")
def context():
    return trained()


def search(context, words):
    """The names of the photos that are found, in the order of their first, and the scores."""
    (ranked,) = context.rank([Query(words=words)], Task.SEARCH, selection=Selection(99))
    ids = context.ids(Kind.IMAGE, ranked.numbers)
    return list(dict.fromkeys(id.split("-")[0] for id in ids)), ranked.scores


@pytest.mark.parametrize(
    ("words", "tiers"),
    [
        ("a moose in the snow", "both > moose > snow"),
        ("photos of moose", "moose both"),
        ("Show me Bilder von dem moose", "moose both"),
        ("photos", "chatter"),
        ("the who", "who > chatter"),
        ("bear", "grizzly black > blackbear"),
        ("bear -black", "grizzly"),
        ("bear -grizzlies", "black > blackbear"),
        ('bear -"black bears"', "grizzly > blackbear"),
        ("wolves", "wolves wolf"),
        ("goose", "geese"),
        ("cascade", "cascades"),
        ("hike", "hiking"),
        ("Häuser", "haus"),
        ("chevaux", "cheval"),
        ("горами", "gora"),
        ("flower", "flower"),
        ("dessert", "dessert"),
        ("casca", "cascades"),
        ("東京夜景", "night > tokyo"),
        ("東京の夜景の写真", "night > tokyo"),
        ("ทะเลภูเก็ต", "thai"),
        ("red fox", "redfox > foxred"),
        ('"red fox"', "redfox"),
        ("“a red fox asleep”", "redfox"),
        ('"fox red"', ""),
        ('"glaicer"', "typo"),
        ("otter brooks falls", "falls > otter"),
        ("geo:lat=51", "machine"),
    ],
)
def test_what_is_found_and_in_which_order(context, words, tiers):
    found, scores = search(context, words)
    for tier in map(str.split, tiers.split(">")):
        assert set(found[: len(tier)]) == set(tier)
        found = found[len(tier) :]
    assert (found, scores.corrected) == ([], None)


@pytest.mark.parametrize(
    ("words", "corrected", "first"),
    [
        ("mosoe", "moose", {"moose", "both"}),
        ("mooose in the snwo -cake", "moose in the snow -cake", {"both"}),
        ("grizzl", "grizzly", {"grizzly"}),
        ("desret", "desert", {"slip", "desert"}),
        ("snowmoose", "snow moose", {"both"}),
        ("classic rack", "classic rock", {"rock"}),
        ("glaicer", "glacier", {"glacier", "typo"}),
    ],
)
def test_a_correction_is_searched_for_and_said(context, words, corrected, first):
    found, scores = search(context, words)
    assert set(found[: len(first)]) == first
    assert scores.corrected == corrected
    assert f"results for “{corrected}”" in scores.note


def test_what_is_added_is_found_and_corrected_at_once():
    image = Key(Kind.IMAGE, "new-0")
    tagging = Link(Relation.TAGGING, (Key(Kind.USER, "u"), image, Key(Kind.TAG, "puffin")))
    live = trained().apply(Delta({image: {"title": "Steep cliffs"}}, [tagging]))
    for words in ("puffins", "pufifn", "puff", "cliff", "puffincliffs", '"steep cliffs"'):
        assert search(live, words)[0] == ["new"]


@given(st.lists(st.sampled_from([*'-"“ 東のa1🌅\0é', "bear", "the", "glaicer", " -"]), max_size=9))
@settings(max_examples=150, derandomize=True, deadline=None)
def test_any_text_gives_results_or_a_note(context, parts):
    found, scores = search(context, "".join(parts))
    assert found or scores.note


def test_a_search_does_not_keep_a_replaced_base_alive():
    used = trained()
    search(used, "foxred")
    gc.disable()
    try:
        search(used, "wolfdesert")
        base, used.state = weakref.ref(used.state.base), None
        assert base() is None
    finally:
        gc.enable()
