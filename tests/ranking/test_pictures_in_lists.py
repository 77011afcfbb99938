"""Lists for what pictures show. Each subject is a direction, beside one that all pictures share."""

from datetime import datetime, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest

from graph.delta import Delta, Key, Link
from graph.model import Kind, Relation
from graph.pictures import unit
from loaders.tables import Tables, table
from ranking.blend.tasks.favorites import FAVORITES
from ranking.data.picture_taste import EXAMPLES
from ranking.data.query import Query, Task
from ranking.data.vectors import SparseVector
from ranking.lists.selection import Selection
from tests.ranking.running import Trained, hypergraph_of

NOW, MODEL, DIMENSIONS, EACH = datetime(2026, 6, 15), "planted", 128, 30
SUBJECTS = ["cats", "boats", "snow", "trains", "owls", "dunes"]
ANA = Key(Kind.USER, "ana")


def picture(id):
    """Two of one subject have a cosine of about 0.83, and any two of 0.55, as real ones do."""
    noise = unit(np.random.default_rng(list(id.encode())).standard_normal(DIMENSIONS))
    axes = np.eye(DIMENSIONS)
    return unit(
        0.74 * axes[-1] + 0.53 * axes[[*SUBJECTS, "ufos"].index(subject(id))] + 0.41 * noise
    )


def subject(id):
    return id.split("-")[0]


def collection(fans=0, timed=False, embedded=True, **more):
    """Nothing has tags. Ana has favoured three cats and two boats, and each fan eight of a kind."""
    rng, ids = np.random.default_rng(0), [f"{s}-{n}" for s in SUBJECTS for n in range(EACH)]
    liked = [("ana", id) for id in ("cats-0", "cats-1", "cats-2", "boats-0", "boats-1")]
    for fan in range(fans):
        numbers = rng.choice(EACH - 10, 8, replace=False)
        liked += [(f"fan{fan}", f"{SUBJECTS[fan % len(SUBJECTS)]}-{n}") for n in numbers]
    rows = {
        "images": [{"image": id, "owner": f"by-{id}", "title": id.title()} for id in ids],
        "favorites": [
            {
                "user": user,
                "image": id,
                "at": NOW - timedelta(rng.uniform(9, 99)) if timed else None,
            }
            for user, id in liked
        ],
        **more,
    }
    graph = hypergraph_of(Tables({name: table(name, pl.DataFrame(r)) for name, r in rows.items()}))
    return graph.with_pictures(ids, [picture(id) for id in ids], MODEL) if embedded else graph


@cache
def trained(kind):
    context = Trained(collection(fans=0 if kind == "small" else 36, timed=kind == "timed"))
    ask(context)
    return context


def after(kind, *deltas):
    """The trained collection after some writes, which stay out of the other tests."""
    shared = trained(kind)
    context = Trained(shared.graph)
    context.state = shared.state
    for delta in deltas:
        context.apply(delta)
    return context


def ask(context, query=None, task=Task.IMAGES, method="blend", **selection):
    query = query or Query({Kind.USER: (context.state.vertices(Kind.USER).number("ana"),)})
    (ranked,) = context.rank([query], task, method, Selection(now=NOW, **selection))
    return context.ids(Kind.IMAGE, ranked.numbers), ranked


def of_images(context, *ids):
    numbers = tuple(context.state.vertices(Kind.IMAGE).number(id) for id in ids)
    return Query({Kind.IMAGE: tuple(sorted(numbers))}, session=numbers)


def uploads(pictures, owner=None, tags=()):
    images = [Key(Kind.IMAGE, id) for id in pictures]
    owners = [Key(Kind.USER, owner or f"by-{id}") for id in pictures]
    pairs = list(zip(images, owners, strict=True))
    links = [Link(Relation.OWNERSHIP, pair) for pair in pairs]
    links += [Link(Relation.TAGGING, (*pair, Key(Kind.TAG, tag))) for pair in pairs for tag in tags]
    vertices = {image: {"uploaded": NOW} for image in images}
    return Delta(vertices, links, pictures=pictures, model=MODEL)


def new(*ids, **named):
    return uploads({id: picture(id) for id in ids}, **named)


def events(relation, *ids):
    return Delta(links=[Link(relation, (ANA, Key(Kind.IMAGE, id)), at=NOW) for id in ids])


def test_a_collection_without_embeddings_keeps_its_own_reranker():
    blind, seeing = Trained(collection(embedded=False)), trained("plain")
    assert ask(blind)[1].method == "irh" and FAVORITES.name in blind.artifacts
    assert FAVORITES.name not in seeing.artifacts
    assert seeing.state.models[FAVORITES.with_pictures] is not None


@pytest.mark.parametrize("kind", ["small", "plain", "timed"])
def test_a_list_has_each_interest_and_nothing_else(kind):
    ids, ranked = ask(after(kind))
    assert len(ids) == 10 and (np.diff(ranked.values) <= 0).all()
    assert {subject(id) for id in ids} == {"cats", "boats"} and ranked.method == "blend"


@pytest.mark.parametrize("kind", ["small", "plain", "timed"])
def test_new_untagged_uploads_are_ranked_and_placed_for_what_they_show(kind):
    ids = [f"{each}-new" for each in SUBJECTS]
    context = after(kind, new(*ids))
    among = np.arange(len(context.state.vertices(Kind.IMAGE))) >= EACH * len(SUBJECTS)
    assert set(ask(context, among=among)[0][:2]) == {"cats-new", "boats-new"}
    shown, ranked = ask(context, k=4, fresh=0.5)
    assert set(shown) & set(ids) == {"cats-new", "boats-new"}
    why = ranked.explain()[shown.index("cats-new")]
    assert "looks like “Cats-" in why.text and why.text.endswith("which you favoured")


def test_an_untagged_photo_scores_as_a_like_one_with_tags():
    tags = [{"image": f"cats-{n}", "tag": "cat"} for n in range(0, EACH, 2)]
    context, same = Trained(collection(taggings=tags)), picture("cats-new")
    ask(context)
    context.apply(uploads({"cats-tagged": same}, tags=["cat"])).apply(uploads({"cats-bare": same}))
    ranked = ask(context)[1].scores
    scores = dict(zip(context.ids(Kind.IMAGE, ranked.numbers), ranked.values, strict=True))
    assert scores["cats-bare"] == pytest.approx(scores["cats-tagged"], abs=0.1)  # tags add 1


@pytest.mark.parametrize("kind", ["small", "timed"])
def test_the_last_favorite_counts_at_once_after_a_long_history(kind):
    earlier = [f"cats-old{n}" for n in range(2 * EXAMPLES)]
    links = [
        link._replace(at=NOW - timedelta(9)) for link in events(Relation.FAVORITE, *earlier).links
    ]
    context = after(kind, new(*earlier), Delta(links=links), new("owls-new"))
    among = np.arange(len(context.state.vertices(Kind.IMAGE))) >= EACH * len(SUBJECTS)
    assert "looks" not in "".join(why.text for why in ask(context, among=among)[1].explain())
    context.apply(events(Relation.FAVORITE, "owls-29"))
    (why,) = ask(context, among=among)[1].explain()
    assert why.text == "looks like “Owls-29”, which you favoured"


@pytest.mark.parametrize("kind", ["small", "plain"])
def test_dislikes_count_against_what_looks_like_them(kind):
    disliked = [f"boats-{n}" for n in range(26, 30)]
    context = after(kind, new("boats-new"))
    among = ~np.isin(context.state.vertices(Kind.IMAGE).ids(range(181)), disliked)
    before = ask(context, among=among)[1].scores
    context.apply(events(Relation.DISLIKE, *disliked))
    shown, ranked = ask(context, among=among, fresh=0.5)
    assert (ranked.scores.numbers == before.numbers).all()
    changes = ranked.scores.values / before.values
    is_boat = np.array([subject(id) == "boats" for id in context.ids(Kind.IMAGE, before.numbers)])
    assert changes.max() <= 1 and changes[is_boat].max() < changes[~is_boat].min()
    assert {subject(id) for id in shown} == {"cats"}


def test_reasons_are_true_add_up_and_name_nothing_hidden_blocked_or_viewed():
    hidden = Delta({Key(Kind.IMAGE, "cats-0"): {"hidden": True}})
    blocked = Delta(links=[Link(Relation.BLOCK, (ANA, Key(Kind.USER, "by-cats-1")))])
    context = after("small", hidden, blocked, events(Relation.VIEW, "snow-0", "snow-1", "snow-2"))
    ids, ranked = ask(context, k=150)
    said = {}
    for id, why in zip(ids, ranked.explain(), strict=True):
        assert not why.shares or sum(why.shares.values()) == pytest.approx(1)
        if "looks like" in why.text:
            named = why.details.get("through", {}).get("looks", [])
            said.setdefault(subject(id), set()).update(named)
    assert said == {"cats": {"cats-2"}, "boats": {"boats-0", "boats-1"}, "snow": set()}


def test_a_session_follows_the_last_picture():
    context = after("small")
    ids, ranked = ask(context, of_images(context, "cats-5", "dunes-5"))
    assert {subject(id) for id in ids} == {"dunes"} and ranked.reasons()[
        0
    ] == "looks like the image"


def test_untagged_photos_follow_those_with_the_tag():
    context = after("small", new("owls-a", "owls-b", tags=["owl"]))
    ids, _ = ask(context, Query({Kind.TAG: (context.state.vertices(Kind.TAG).number("owl"),)}))
    assert set(ids[:2]) == {"owls-a", "owls-b"} and {subject(id) for id in ids} == {"owls"}


@pytest.mark.parametrize(("owner", "noise"), [(None, 0.1), ("bo", 0.28)])
def test_a_burst_has_one_place_in_a_list(owner, noise):
    best = unit(sum(picture(f"cats-{n}") for n in range(3)))
    offsets = noise * np.eye(DIMENSIONS, dtype=np.float32)[20:]
    burst = {f"cats-burst{n}": unit(best + offsets[n]) for n in range(6)}
    ids, _ = ask(after("small", uploads(burst, owner)))
    assert len(ids) == 10 and len(burst.keys() & ids) == 1


def test_similar_gives_the_same_object_then_the_same_kind_then_nothing():
    context = Trained(collection(similar=[{"image": "cats-0", "other": "snow-3", "weight": 0.1}]))
    ids, ranked = ask(context, of_images(context, "cats-0"), Task.SIMILAR, "visual", k=100)
    assert ids[0] == "snow-3" and sorted(ids[1:]) == sorted(f"cats-{n}" for n in range(1, EACH))
    assert [why.text for why in ranked.explain()[:2]] == [
        "looks like it",
        "shows the same kind of thing",
    ]
    file = Query(picture=picture("owls-file"), look_alikes=SparseVector.of([0]))
    ids, _ = ask(context, file, Task.SIMILAR, "visual")
    assert ids[0] == "boats-0" and {subject(id) for id in ids[1:]} == {"owls"}
    assert ask(context, Query(picture=picture("ufos-file")), Task.SIMILAR, "visual")[0] == []


@pytest.mark.parametrize("cats", [0, 1, 40])
def test_two_strays_are_not_alike_for_being_unlike_the_rest(cats):
    ids = ["owls-0", "dunes-0", *(f"cats-{n}" for n in range(cats))]
    graph = hypergraph_of(Tables({"images": table("images", pl.DataFrame({"image": ids}))}))
    context = Trained(graph.with_pictures(ids, [picture(id) for id in ids], MODEL))
    assert ask(context, of_images(context, "owls-0"), Task.SIMILAR, "visual")[0] == []
