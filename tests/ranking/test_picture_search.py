"""Search finds what pictures show, with the real model, and nothing that they do not."""

from functools import partial

import numpy as np
import pytest

from graph.delta import Delta, Key
from graph.model import Kind
from hyperlens.api.encoding import with_words
from ranking.data.query import Query, Task
from ranking.evaluation.metrics import hits_of
from ranking.lists.answers import describe
from ranking.lists.cursors import Cursor
from ranking.lists.selection import Selection
from ranking.methods import BLEND
from ranking.search.prompts import wanted
from ranking.search.summary import summarise
from ranking.splits import Split
from tests.drawings import COLOURS, SHAPES, drawing
from tests.ranking.running import Trained
from tests.ranking.test_search import collection

IDS = [f"{colour} {shape}" for shape in SHAPES for colour in COLOURS]
TEXTS = {
    "red circle": {"tags": ["circle"], "place": "Oia"},
    "blue circle": {"tags": ["Amanda"], "place": "Rome"},
    "red star": {"tags": ["house"]},
    "red triangle": {"tags": ["triangle"]},
    "green triangle": {"tags": ["krebs"]},
}


def of(shape):
    return {id_ for id_ in IDS if shape in id_}


@pytest.fixture(scope="module")
def vectors(encoder):
    return encoder.pictures([drawing(*id_.split()) for id_ in IDS])


@pytest.fixture(scope="module")
def shapes(encoder, vectors):
    rows = [{"image": id_, **TEXTS.get(id_, {})} for id_ in IDS]
    rows += [{"image": "no picture", "tags": ["circle"]}]
    liked = [("ana", "star"), ("bo", "triangle")]
    favorites = [{"user": u, "image": f"{c} {s}"} for u, s in liked for c in ("green", "black")]
    return Trained(collection(rows, favorites=favorites).with_pictures(IDS, vectors, encoder.name))


def ask(context, words="", user=None, image=None, picture=None, **selection):
    state, named = context.state, {Kind.USER: user, Kind.IMAGE: image}
    vertices = {kind: (state.vertices(kind).find(id_),) for kind, id_ in named.items() if id_}
    query = Query(vertices, words, has_picture=picture is not None, picture=picture)
    query = with_words(state, query, waits=True)
    (ranked,) = context.rank([query], Task.SEARCH, "blend", Selection(**selection))
    return context.ids(Kind.IMAGE, ranked.numbers), ranked


@pytest.mark.parametrize("words", ["star", "étoile", "photos of a star"])
def test_words_that_no_text_has_find_the_pictures(shapes, words):
    found, ranked = ask(shapes, words, k=4)
    assert set(found) == of("star")
    assert ranked.note is None


@pytest.mark.parametrize("words", ["elephant", "xqzvbnk", "michael", "a bowl of soup"])
def test_what_nothing_shows_finds_nothing(shapes, words):
    found, ranked = ask(shapes, words)
    assert not found
    assert ranked.note.startswith("Nothing matches")


def test_texts_and_pictures_are_fused_and_the_reasons_say_which(shapes):
    found, ranked = ask(shapes, "circle", k=5)
    assert set(found) == of("circle") | {"no picture"}
    assert set(found[:2]) == {"red circle", "no picture"}
    whys = dict(zip(found, ranked.explain(), strict=True))
    assert whys["red circle"].text == "matches circle; looks like “circle”"
    assert whys["no picture"].text == "matches circle"
    assert whys["black circle"].text == "looks like “circle”"
    assert set(whys["black circle"].shares) == {"picture"}
    assert "picture" not in whys["no picture"].shares
    assert all(sum(why.shares.values()) == pytest.approx(1) for why in whys.values())


@pytest.mark.parametrize(("words", "only"), [("amanda", "blue circle"), ("oia", "red circle")])
def test_a_name_finds_no_look_alikes(shapes, words, only):
    assert ask(shapes, words)[0] == [only]


def test_a_picture_from_another_town_does_not_look_like_this_one(shapes):
    assert "blue circle" in ask(shapes, "circle")[0]
    assert "blue circle" not in ask(shapes, "circle in oia")[0]


def test_a_typo_is_corrected_and_a_word_that_pictures_show_is_not(shapes):
    found, ranked = ask(shapes, "traingle", k=4)
    assert (set(found), ranked.scores.corrected) == (of("triangle"), "triangle")
    (blind,) = shapes.rank([Query(words="kreis")], Task.SEARCH)
    assert blind.scores.corrected == "krebs"
    found, ranked = ask(shapes, "kreis", k=4)
    assert (set(found), ranked.scores.corrected) == (of("circle"), None)


def test_quotes_ask_for_the_text_and_exclusions_see_the_pictures(shapes):
    assert ask(shapes, '"triangle"')[0] == ["red triangle"]
    assert not ask(shapes, '"star"')[0]
    assert set(ask(shapes, "star -blue")[0]) & of("star") == of("star") - {"blue star"}


def test_pages_and_filters_keep_to_the_same_results(shapes):
    whole, (first, _) = ask(shapes, "star", k=50)[0], ask(shapes, "star", k=2)
    rest, _ = ask(shapes, "star", k=50, cursor=Cursor(Kind.IMAGE).after(first))
    assert sorted(first + rest) == sorted(whole)
    found, ranked = ask(shapes, "star", among=np.zeros(len(IDS) + 1, bool))
    assert not found
    assert "filters" in ranked.note


def test_a_withdrawn_picture_is_not_found(encoder, shapes):
    later = Trained(shapes.graph).apply(Delta(withdrawn={Key(Kind.IMAGE, "blue star")}))
    assert set(ask(later, "star")[0]) & of("star") == of("star") - {"blue star"}


def test_untagged_pictures_are_ordered_by_the_users_taste(shapes):
    for user, shape in (("ana", "star"), ("bo", "triangle")):
        assert ask(shapes, "a blue shape", user, include_seen=False)[0][0] == f"blue {shape}"


def test_a_real_word_that_nothing_shows_is_only_offered_a_correction(shapes):
    found, ranked = ask(shapes, "horse")
    assert (found, ranked.note) == ([], "Nothing matches “horse”. Did you mean “house”?")


def test_by_a_picture_an_image_and_words(encoder, shapes):
    (picture,) = encoder.pictures([drawing("blue", "star", radius=60)])
    found, ranked = ask(shapes, picture=picture)
    assert found[0] == "blue star"
    assert ranked.explain()[0].text == "looks like your picture"
    assert "blue star" not in ask(shapes, image="blue star")[0]
    assert ask(shapes, "star", image="black triangle")[0][0] == "black star"
    found, ranked = ask(shapes, picture=np.roll(picture, 1))
    assert (found, ranked.note) == ([], "No picture looks like it.")


def test_a_summary_groups_undescribed_pictures_by_their_looks(shapes):
    state, numbers = shapes.state, np.arange(len(IDS) + 1)
    results = describe(state, Kind.IMAGE, numbers, np.ones(len(numbers)))
    groups = summarise(state, Query(words="shapes"), numbers, results, trained=False)
    alike = [group for group in groups if group.title.startswith("Like image ")]
    assert alike
    for group in alike:
        assert group.title.removeprefix("Like image ") in [result.id for result in group.results]
        assert "no picture" not in [result.id for result in group.results]


@pytest.mark.parametrize(
    ("search", "text"),
    [
        ("show me photos of Köln -dom", "Köln"),
        ("a dog on the brigde", "a dog on the bridge"),
        ('"brigde" pictures', "brigde pictures"),
        ("photos", "photos"),
        ("-cat", ""),
    ],
)
def test_the_model_reads_what_is_wanted(search, text):
    assert wanted(search, {"brigde": "bridge"}) == text


def test_an_evaluation_searches_the_pictures_too(shapes):
    graph = shapes.state.graph
    circles = np.array([graph.number(Kind.IMAGE, id_) for id_ in of("circle")])
    asked = {Kind.TAG: np.full(len(circles), graph.number(Kind.TAG, "circle"))}
    split = Split.of(Task.SEARCH, graph, asked, circles)
    seeing = hits_of(shapes, BLEND, split, 10, partial(with_words, waits=True))
    assert seeing.hits.sum() == len(circles)
    assert hits_of(shapes, BLEND, split, 10).hits.sum() == 1
