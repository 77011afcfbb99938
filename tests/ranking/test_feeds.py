"""Trending, latest, sessions, cursors, filters and places for new uploads, in memory."""

from dataclasses import replace
from datetime import datetime, timedelta
from urllib.parse import quote

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graph.delta import Delta, Key, Link
from graph.errors import InputError
from graph.model import Kind, Relation
from loaders.tables import Tables, table
from ranking.data.hashes import HashIndex, id_hashes
from ranking.data.query import Task
from ranking.lists.cursors import Cursor
from ranking.lists.filters import Filters
from ranking.lists.questions import Question, resolve
from ranking.lists.selection import Selection
from tests.ranking.running import Trained, hypergraph_of

NOW = datetime(2026, 6, 15, 12)
SUBJECTS = ("boats", "birds", "snow")


def ago(days):
    return None if days is None else NOW - timedelta(days)


def collection(**tables):
    frames = {name: table(name, pl.DataFrame(rows)) for name, rows in tables.items()}
    return Trained(hypergraph_of(Tables(frames)))


def favorites(**by_image):
    """Each image's favorites, by how many days ago they were given."""
    return [
        {"user": f"u{n}", "image": image, "at": ago(days)}
        for image, ages in by_image.items()
        for n, days in enumerate(ages)
    ]


def event(relation, user, image, days=0, weight=1):
    return Link(relation, (Key(Kind.USER, user), Key(Kind.IMAGE, image)), weight, ago(days))


def upload(image, tag, owner="stranger", days=1, **properties):
    key, user = Key(Kind.IMAGE, image), Key(Kind.USER, owner)
    links = [
        Link(Relation.OWNERSHIP, (key, user)),
        Link(Relation.TAGGING, (key, user, Key(Kind.TAG, tag))),
    ]
    return Delta({key: {"uploaded": ago(days), **properties}}, links)


def ask(context, method="blend", task=Task.IMAGES, filters=None, question=None, **selection):
    among = filters and filters.mask(context.state, task.target)
    query = resolve(context.state, task, question or Question(), lenient=True)
    (ranked,) = context.rank([query], task, method, Selection(among=among, now=NOW, **selection))
    return context.ids(task.target, ranked.numbers), ranked


def feed(context, user, **options):
    return ask(context, question=Question(user=(user,)), **{"fresh": 0.1} | options)


@pytest.fixture(scope="module")
def trained():
    images = [
        {
            "image": f"{subject}{n}",
            "owner": f"by-{subject}{n % 10}",
            "tags": [subject, "photo"],
            "uploaded": ago(100 + n),
            "license": "CC BY-SA 4.0" if n % 2 else None,
        }
        for subject in SUBJECTS
        for n in range(30)
    ]
    liked = [
        {"user": f"{subject}-fan{fan}", "image": f"{subject}{n}", "at": ago(20 + fan)}
        for subject in SUBJECTS
        for fan in range(20)
        for n in np.random.default_rng(fan).choice(30, 6, replace=False)
    ]
    context = collection(images=images, favorites=liked)
    feed(context, "boats-fan0", k=90)
    return context


@pytest.fixture
def community(trained):
    context = Trained(trained.graph, like=trained)
    context.state = trained.state
    return context


@pytest.mark.parametrize("years", [0, 12])
def test_a_few_recent_favorites_beat_many_old_ones(years):
    old = 365 * years
    rows = favorites(classic=[old + 60] * 30, rising=[old + 0.5] * 4, steady=[old + 5] * 4)
    ids, ranked = ask(collection(favorites=rows))
    assert (ids, ranked.method) == (["rising", "steady", "classic"], "trending")
    when = "since 2014-06-11" if years else "in the last week"
    assert ranked.explain()[0].text == f"4 favorites {when}"


def test_stray_dates_make_no_trend():
    rows = favorites(
        a=[900] * 120, b=[901] * 60, c=[950] * 20, future=[-9000], late=[3], zero=[2e4]
    )
    assert ask(collection(favorites=rows))[0] == ["a", "b", "late", "c", "future", "zero"]


def test_without_times_trending_is_popularity():
    context = collection(favorites=favorites(a=[None], b=[None] * 3, c=[None] * 2))
    assert ask(context, "trending")[0] == ask(context, "popular")[0] == ["b", "c", "a"]
    assert ask(context.apply(Delta(links=[event(Relation.FAVORITE, "x", "a")])))[0] == [*"abc"]


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.integers(0, 4), st.integers(-1, 9))))
def test_written_events_count_as_stored_ones_do_and_only_once(writes):
    stored = {("a", 0): 4, ("a", 1): 2, ("b", 0): 1, ("c", 2): 7}

    def rows(ages):
        return [{"user": f"u{u}", "image": i, "at": ago(days)} for (i, u), days in ages.items()]

    context = collection(favorites=rows(stored))
    for image, user, days in writes:  # -1 takes a favorite back
        delta = Delta(links=[event(Relation.FAVORITE, f"u{user}", image, max(days, 0), days >= 0)])
        context.apply(delta).apply(delta)
        stored[image, user] = days
    ids, ranked = ask(context)
    heat = [sum(2 ** (-d / 3) for (i, _), d in stored.items() if i == id and d >= 0) for id in ids]
    age = day = (NOW - datetime(1970, 1, 1)) / timedelta(1)
    age -= context.state.overlay.feed_index.trend(day).as_of
    assert ranked.values * 2 ** (-age / 3) == pytest.approx(heat, abs=0.011)


def test_newcomers_get_what_is_trending_if_there_are_times(community):
    community.apply(Delta({Key(Kind.USER, "quiet"): {}}))
    assert [feed(community, user)[1].method for user in ("quiet", "unknown")] == ["trending"] * 2
    undated = collection(favorites=favorites(a=[None]), users=[{"user": "quiet"}])
    assert [feed(undated, user)[1].method for user in ("quiet", "who")] == ["popular", "trending"]


def test_latest_goes_by_upload_or_else_by_taking():
    dates = {"a": (9, 1), "b": (None, 5), "c": (2, 300), "future": (-400, None), "d": (None, None)}
    rows = [{"image": i, "uploaded": ago(u), "taken": ago(t)} for i, (u, t) in dates.items()]
    context = collection(images=rows).apply(upload("new", "x", days=3))
    ids, ranked = ask(context, "latest")
    assert ids == ["c", "new", "b", "a"]
    assert ranked.reasons()[1:3] == ["uploaded on 2026-06-12", "taken on 2026-06-10"]
    context.apply(Delta({Key(Kind.IMAGE, "c"): {"uploaded": None}}))
    assert ask(context, "latest")[0] == ["new", "b", "a", "c"]


@pytest.mark.parametrize("method", ["trending", "latest"])
def test_charts_leave_out_what_a_user_has_seen_or_turned_away(community, method):
    block = Link(Relation.BLOCK, (Key(Kind.USER, "by-snow3"), Key(Kind.USER, "ana")))
    links = [event(Relation.VIEW, "ana", "snow0"), event(Relation.DISLIKE, "ana", "snow1"), block]
    question = Question(user=("ana",), tag=("snow",))
    ids, _ = ask(community.apply(Delta(links=links)), method, question=question, k=90)
    assert set(ids) == {f"snow{n}" for n in range(2, 30) if n % 10 != 3}


def test_the_last_image_of_a_session_weighs_most(community):
    for visit in (("boats1", "snow1"), ("snow1", "boats1"), ("boats1", "snow1", "boats1")):
        ids, _ = ask(community, question=Question(image=visit), k=5)
        assert all(id.startswith(visit[-1][:-1]) and id not in visit for id in ids)


@pytest.mark.parametrize(
    ("method", "task", "question"),
    [
        ("trending", Task.IMAGES, Question()),
        ("latest", Task.IMAGES, Question()),
        ("blend", Task.IMAGES, Question(user=("snow-fan1",))),
        ("plain", Task.SEARCH, Question(words="snow photo")),
        ("popular", Task.FRIENDS, Question(user=("snow-fan1",))),
    ],
)
def test_pages_add_up_to_one_long_list(community, method, task, question):
    how = {"method": method, "task": task, "question": question, "per_owner": 0}
    cursor, shown, has_more = Cursor(task.target), [], True
    while has_more:
        ids, ranked = ask(community, **how, k=6, cursor=Cursor.read(cursor.text, task.target))
        cursor, shown, has_more = cursor.after(ids), shown + ids, ranked.has_more()
        assert ids or not cursor.shown
    whole, _ = ask(community, **how, k=500)
    assert sorted(shown) == sorted(whole)
    assert shown == whole or (method == "blend" and {*shown[:24]} == {*whole[:24]})


def test_a_cursor_outlives_the_numbering(community):
    first, _ = ask(community.apply(upload("aaa", "snow")), "latest", k=2)
    cursor = Cursor(Kind.IMAGE).after(first)
    assert first[0] == "aaa"
    assert not set(first) & set(ask(community, "latest", cursor=cursor)[0])
    other = collection(images=[{"image": id, "taken": NOW} for id in ("0", "zzz", *first)])
    assert ask(other, "latest", cursor=cursor)[0] == ["0", "zzz"]


def test_ids_that_share_a_hash_are_both_found():
    index = HashIndex().including(["plumless", "x", "buckeroo"], np.arange(3))
    assert sorted(index.numbers(id_hashes(["plumless"]))) == [0, 2]


def test_the_longest_cursor_fits_in_an_address_and_ends_the_feed():
    cursor = Cursor(Kind.IMAGE).after(map(str, range(999)))
    assert quote(cursor.text, safe="") == cursor.text
    assert len(cursor.text) == 5335
    assert Selection(10, cursor=Cursor.read(cursor.text, Kind.IMAGE)).length == 1
    with pytest.raises(InputError, match="list of images, not of tags"):
        Cursor.read(cursor.text, Kind.TAG)


@given(st.integers(1, 22), st.text(max_size=3), st.integers(0, 30))
def test_a_damaged_cursor_is_refused(at, noise, length):
    text = Cursor(Kind.IMAGE).after("abc").text
    if (damaged := text[:at] + noise + text[at + length :]) != text:
        with pytest.raises(InputError, match="damaged"):
            Cursor.read(damaged, Kind.IMAGE)


def test_licences_and_owners_filter(community):
    community.apply(upload("new", "snow", "by-snow1", license="cc_by_sa (4.0)"))
    community.apply(Delta({Key(Kind.IMAGE, "snow11"): {"license": "CC BY 4.0"}}))
    filters = Filters(license=["cc-by-sa-4.0", "?"], owner=["by-snow1", "by-snow2", "by-snow3"])
    ids, _ = ask(community, "latest", filters=replace(filters, exclude_owner=["by-snow3"]))
    assert ids == ["new", "snow1", "snow21"]
    assert "nobody" in Filters(owner=["nobody"]).check(community.state, lenient=True)[0]
    with pytest.raises(InputError, match="No user 'nobody'"):
        Filters(owner=["nobody"]).check(community.state, lenient=False)


def drawn(ids, ranked):
    return [id for id, why in zip(ids, ranked.explain(), strict=True) if why.details.get("fresh")]


def test_new_uploads_share_a_tenth_of_their_fans_places(community):
    for n in range(3):
        community.apply(upload(f"new{n}", "boats"))
    community.apply(upload("old", "boats", days=8)).apply(upload("liked", "boats"))
    community.apply(Delta(links=[event(Relation.FAVORITE, user, "liked") for user in "abc"]))
    lists = [feed(community, f"boats-fan{n}") for n in range(20)]
    assert all(len(ids) == 10 and len(drawn(ids, ranked)) == 1 for ids, ranked in lists)
    assert {drawn(*each)[0] for each in lists} == {"new0", "new1", "new2"}
    ids, ranked = lists[0]
    assert ids == feed(community, "boats-fan0")[0]
    assert "a new upload; tagged boats like photos you like" in [w.text for w in ranked.explain()]
    assert "a new upload that fits your taste" in ranked.reasons()
    assert not any(drawn(*feed(community, f"snow-fan{n}")) for n in range(20))
    assert 0 < sum(len(drawn(*feed(community, f"boats-fan{n}", k=4))) for n in range(20)) < 15
    assert not drawn(*feed(community, "boats-fan0", fresh=0))
    assert not drawn(*feed(community, "boats-fan0", method="irh"))


def test_new_uploads_obey_filters_feedback_the_cap_and_the_cursor(community):
    for name in ("fine", "disliked", "excluded", "shown", "hidden", "blocked"):
        community.apply(upload(name, "boats", owner=f"by-{name}"))
    block = Link(Relation.BLOCK, (Key(Kind.USER, "boats-fan0"), Key(Kind.USER, "by-blocked")))
    links = [event(Relation.DISLIKE, "boats-fan0", "disliked"), block]
    community.apply(Delta(links=links, withdrawn=[Key(Kind.IMAGE, "hidden")]))
    for n in range(4):
        community.apply(upload(f"series{n}", "boats", owner="by-boats1"))
    how = {"filters": Filters(exclude=["excluded"]), "cursor": Cursor(Kind.IMAGE).after(["shown"])}
    ids, ranked = feed(community, "boats-fan0", fresh=1, **how)
    assert {id for id in ids if not id.startswith(("boats", "series"))} == {"fine"}
    assert np.bincount(community.state.items.owner_of[ranked.numbers]).max() == 2


def test_a_tiny_collection_shows_a_new_upload_too():
    images = [{"image": id, "tags": ["cat"]} for id in "abc"]
    context = collection(images=images, favorites=favorites(a=[None] * 2, b=[None]))
    ids, ranked = feed(context.apply(upload("new", "cat")), "u1")
    assert sorted(ids) == ["b", "c", "new"]
    assert all(why.text for why in ranked.explain())


@pytest.mark.parametrize("method", ["blend", "trending"])
def test_one_photographer_does_not_fill_what_is_trending(method):
    images = [{"image": f"series{n}", "owner": "ana", "views": 900} for n in range(300)]
    images += [{"image": f"other{n}", "owner": f"u{n}", "views": 5} for n in range(9)]
    context = collection(images=images)
    assert sum(id.startswith("series") for id in ask(context, method)[0]) == 2
    assert all(id.startswith("series") for id in ask(context, method, per_owner=0)[0])
