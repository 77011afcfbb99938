"""Reasons are true as a reader takes them, and name only what a reader knows."""

import re

import polars as pl
import pytest

from ranking.data.query import Task
from ranking.engine import Ranker
from ranking.lists.naming import for_place
from ranking.lists.questions import Question, resolve
from ranking.lists.selection import Selection
from ranking.methods import UNTRAINED_BLEND, method_named
from tests.ranking.noise import hypergraph
from tests.ranking.running import Trained

JUNK = ["instagramapp", "foursquare:venue=4c01", "the", "2009"]
HASH = "f2487030bdaa29aa85138cac1f354826"
# Ana favours the first nine, of which one has all three of the last one's tags.
TAGS = [["sunset"]] * 4 + [["island"]] * 2 + [["harbour"]] * 2
TAGS += [["sunset", "island", "harbour"], [], ["sunset", "island", "harbour"]]


@pytest.fixture(scope="module")
def trained():
    ids = [str(100 + n) for n in range(len(TAGS))]
    images = pl.DataFrame({"image": ids, "tags": [tags + JUNK for tags in TAGS]})
    favorites = {"user": ["ana"] * 9, "image": ids[:9]}
    return Trained(hypergraph(images=images.with_columns(owner=pl.lit(HASH)), favorites=favorites))


def reasons_for_ana(trained, method):
    query = resolve(trained.state, Task.IMAGES, Question(user=("ana",)))
    chosen = UNTRAINED_BLEND if method == "blend" else method_named(method, Task.IMAGES)

    def explained(state):
        (ranked,) = Ranker(Task.IMAGES, chosen, Selection(per_owner=0)).rank(state, [query])
        return [why.text for why in ranked.explain()], ranked.reasons()

    return trained.run(explained)


def test_the_count_is_of_the_favorites_that_have_every_tag_named(trained):
    text = " ".join(reasons_for_ana(trained, "blend")[0])
    ((named, count),) = re.findall(r"tagged ([a-z, ]+) like (\d+) of your favorites", text)
    assert int(count) == sum(set(named.split(", ")) <= set(tags) for tags in TAGS[:9]) > 1


@pytest.mark.parametrize("method", ["blend", "irh", "qgso"])
def test_no_reason_names_a_code_or_a_hash(trained, method):
    long, short = reasons_for_ana(trained, method)
    texts = long + short
    assert len(texts) == 4
    for text in texts:
        phrases = text.split("; ")
        assert all(phrases) and len(set(phrases)) == len(phrases)
        assert not re.search(rf"instagram|foursquare|2009|tagged the|, the\b|{HASH}|\(\)", text)


def test_a_place_that_is_named_by_another_takes_no_preposition():
    assert for_place("taken at {names}", "Zwinger, Dresden") == "taken at {names}"
    assert for_place("taken at {names}", "2 km N of Arezzo") == "taken {names}"
    assert for_place("also went to {names}", "near Oia") == "also went to a spot {names}"
