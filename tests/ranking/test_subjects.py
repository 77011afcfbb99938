"""Subjects come before dates, captions stand in for tags, and suggestions can be published."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graph.delta import Delta, Key
from graph.model import Kind
from ranking.data import captions
from ranking.data.query import Task
from ranking.lists.selection import Selection
from tests.ranking.running import Trained
from tests.ranking.test_blend import ask, collection

ANIMALS = {"bear": "grizzly", "eagle": "raptor", "moose": "antlers", "glacier": "crevasse"}
PARKS = {"denali": (63.3, -150.5), "yosemite": (37.8, -119.5)}
JUNK = ["the", "6", "notripod", "nikond90", "foursquare:venue=4c01"]


def photo(id, owner, tags=(), title=None, park=None, day=None, description=None):
    lat, lon = PARKS.get(park, (None, None))
    taken = None if day is None else datetime(2010, 1, 1) + timedelta(int(day))
    texts = {"title": title, "description": description}
    return (
        {"image": id, "owner": owner, "tags": list(tags), "lat": lat, "lon": lon}
        | texts
        | {"taken": taken}
    )


def visitors():
    """Each has one subject and spends three days in one park. An id starts with the subject."""
    random, rows = np.random.default_rng(0), []
    for n in range(40):
        subject, park = list(ANIMALS)[n % 4], list(PARKS)[n // 4 % 2]
        for i in range(6):
            tags = [subject, park, *[ANIMALS[subject]] * (i % 2), random.choice(JUNK)]
            title = f"The {subject} at 6" if i < 3 else "Portrait"
            day = 100 * (n // 8) + i // 2
            rows.append(photo(f"{subject}-{n}-{i}", f"visitor{n}", tags, title, park, day))
    return rows


UNTAGGED = [
    photo("cinnamon", "visitor3", [], "Cinnamon Black Bears", "denali", 1),
    photo("portrait", "visitor0", [], "Eagle Portrait", "denali", 1),
    photo("described", "visitor0", JUNK, "IMG_7", "denali", 1, "<b>A moose</b> in the road"),
    photo("blank", "newcomer", [], None, "yosemite"),
    photo("diary", "diarist", [], "Our first moose"),
]


@pytest.fixture(scope="module")
def context():
    return Trained(collection({"images": UNTAGGED + visitors()}))


def subjects(ids):
    return {id.partition("-")[0] for id in ids}


def test_a_list_is_of_the_users_subject_and_not_of_their_days(context):
    ids, ranked = ask(context, selection=Selection(6), user="visitor9")
    assert subjects(ids) <= {"eagle", "portrait"}
    assert all("eagle" in why.text or "raptor" in why.text for why in ranked.explain())


def test_a_users_captions_are_their_subjects(context):
    assert subjects(ask(context, user="diarist")[0]) <= {"moose", "described"}


@pytest.mark.parametrize(("image", "subject"), [("cinnamon", "bear"), ("described", "moose")])
def test_images_like_an_untagged_one_are_of_what_its_caption_says(context, image, subject):
    ids, ranked = ask(context, image=image)
    assert subjects(ids) <= {subject, "diary"}
    assert all(subject in why.text for why in ranked.explain())


def test_a_caption_counts_as_soon_as_it_is_written(context):
    written = Delta(vertices={Key(Kind.IMAGE, "live"): {"title": "Eagles over the lake"}})
    ask(context, Task.TAGS, image="portrait")
    live = Trained(context.graph, context).apply(written)
    assert subjects(ask(live, image="live")[0]) <= {"eagle", "portrait"}
    assert ask(live, Task.TAGS, image="live")[0][0] == "eagle"


def test_a_library_without_tags_goes_by_its_titles():
    titles = ["A red fox", "The lake at dawn", "Foxes and a fox cub", "A view of the lake", "Fox"]
    rows = [photo(str(n), "kim", title=title) for n, title in enumerate(titles)]
    ids, _ = ask(Trained(collection({"images": rows})), selection=Selection(2), image="0")
    assert set(ids) == {"2", "4"}


def test_the_title_leads_the_suggestions_and_junk_is_never_one(context):
    ids, ranked = ask(context, Task.TAGS, Selection(50), image="portrait", user="visitor0")
    assert "eagle" in ids[:2]
    assert "in its title" in ranked.explain()[ids.index("eagle")].text
    assert not set(ids) & set(JUNK)


def test_another_parks_name_comes_last(context):
    ids, _ = ask(context, Task.TAGS, Selection(50), image="blank")
    assert (ids[0], ids[-1]) == ("yosemite", "denali")


def test_a_personal_library_suggests_its_rare_tags_and_reads_its_titles():
    rows = [photo(tag, "kim", [tag]) for tag in ("heron", "otter", "reed")]
    context = Trained(collection({"images": [*rows, photo("new", "kim", title="Two otters")]}))
    ids, ranked = ask(context, Task.TAGS, user="kim")
    assert ids == ["heron", "otter", "reed"]
    assert ranked.explain()[0].text == "you gave it to 1 photo"
    assert ask(context, Task.TAGS, image="new")[0][0] == "otter"


def test_a_reason_counts_only_photos_that_are_close_in_time(context):
    rows = [photo("late", "visitor0", day=900), photo("then", "visitor0", day=0)]
    grown = Trained(collection({"images": UNTAGGED + visitors() + rows}), context)
    ask(context, Task.PLACE, image="blank")
    said = {id: ask(grown, Task.PLACE, image=id)[1].explain()[0].text for id in ("late", "then")}
    assert "within a day" not in said["late"]
    assert "the owner took 6 photos there within a day" in said["then"]


WORDS = st.sampled_from(["black", "bear", "the", "ice", "field", "富士山の朝"])
TAGS = ["black bear", "bear", "icefield", "the", "富士山"]


@given(st.lists(st.lists(WORDS, max_size=5), min_size=1, max_size=5))
def test_a_caption_names_the_tags_that_its_own_words_spell(titles):
    texts = pl.Series([", ".join(words).title() for words in titles])
    words = captions.words_of(texts, texts.clear(len(texts)))
    keys = captions.tag_keys(pl.Series(TAGS), np.arange(len(TAGS)))
    named = captions.named_tags(words, keys, (len(titles), len(TAGS))).toarray() > 0
    spelt = [[t != "the" and t.replace(" ", "") in "".join(each) for t in TAGS] for each in titles]
    assert named.tolist() == spelt
