"""The blend on a collection with planted tastes: four themes, each with its people and places."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from graph.model import Kind
from graph.snapshot import Snapshot
from loaders.tables import Tables, table
from ranking.blend.features import FeatureSet
from ranking.blend.latent_factors import COARSE, FINE, SPECTRAL
from ranking.blend.method import FEATURE_SETS
from ranking.data.arrays import sparse
from ranking.data.base import Base
from ranking.data.hypergraph import Hypergraph
from ranking.data.query import Query, Task
from ranking.data.weighting import sampled_rows
from ranking.lists.questions import Question, resolve
from ranking.lists.selection import Selection
from ranking.models import als
from ranking.models.reranker import Reranker
from ranking.models.reranker_fit import Examples, fit_reranker
from ranking.training.staleness import is_stale
from ranking.training.train import learnable
from tests.ranking.running import Trained, hypergraph_of

THEMES = ("cats", "ruins", "boats", "peaks")
USERS, IMAGES = 25, 120  # of each theme
TOWNS = 6  # that all themes share. Each theme has as many spots of its own.


def planted():
    """The rows of each table. An id starts with its theme."""
    random = np.random.default_rng(0)
    rows = {name: [] for name in ("images", "favorites", "friends", "memberships")}
    appeal = 1 / np.arange(5, IMAGES + 5)
    for theme in THEMES:
        for i in range(IMAGES):
            place = f"town{i % TOWNS}" if i % 5 < 3 else f"{theme}-spot{i % TOWNS}"
            tags = [f"{theme}-{word * 4}" for word in random.choice(list("abcdefgh"), 3, False)]
            owner = f"{theme}{random.integers(USERS)}"
            rows["images"].append(image(f"{theme}-{i}", owner, [*tags, "photo"], place))
        for user in (f"{theme}{u}" for u in range(USERS)):
            for i in random.choice(IMAGES, 12, False, appeal / appeal.sum()):
                rows["favorites"].append({"user": user, "image": f"{theme}-{i}"})
            for friend in {f"{theme}{u}" for u in random.choice(USERS, 3)} - {user}:
                rows["friends"].append({"user": user, "friend": friend})
            for group in random.choice(6, 3, False):
                rows["memberships"].append({"user": user, "group": f"{theme}-club{group}"})
    return rows


def image(id, owner, tags=(), place=None, hidden=False):
    return {"image": id, "owner": owner, "tags": list(tags), "place": place, "hidden": hidden}


def collection(rows, **more):
    names = {*rows, *more}
    frames = {n: table(n, pl.DataFrame(rows.get(n, []) + more.get(n, []))) for n in sorted(names)}
    return hypergraph_of(Tables(frames))


def ask(context, task=Task.IMAGES, selection=None, by="blend", **parts):
    """The ids in a list, and the list."""
    question = Question(**{part: (value,) for part, value in parts.items()})
    query = resolve(context.state, task, question)
    (ranked,) = context.rank([query], task, by, selection)
    return context.ids(task.target, ranked.numbers), ranked


def all_of(theme, ids, count=10):
    return len(ids) == count and all(id.startswith(theme) for id in ids)


def fitted(context):
    """The titles of the feature sets, but for search's, that there is enough to fit."""
    sets = (spec for spec in learnable(context.state.base) if isinstance(spec, FeatureSet))
    return [spec.title for spec in sets if "search" not in spec.title and context.model(spec)]


@pytest.fixture(scope="module")
def rows():
    return planted()


@pytest.fixture(scope="module")
def context(rows):
    context = Trained(collection(rows))
    assert {"favorites", "uploads", "friends", "groups", "tags", "place"} <= {*fitted(context)}
    for spec in (SPECTRAL, FINE, COARSE):
        context.model(spec)
    return context


@pytest.mark.parametrize("theme", THEMES)
@pytest.mark.parametrize(
    ("task", "part", "suffix", "k"),
    [
        (Task.IMAGES, "user", "3", 10),
        (Task.IMAGES, "image", "-3", 10),
        (Task.IMAGES, "tag", "-aaaa", 10),
        (Task.FRIENDS, "user", "3", 5),
        (Task.GROUPS, "user", "3", 2),
        (Task.TAGS, "image", "-3", 3),
        (Task.PLACE, "user", "3", 1),
    ],
)
def test_planted_tastes_are_found(context, theme, task, part, suffix, k):
    among = None
    if task is Task.PLACE:
        among = context.graph.table(Kind.PLACE)["id"].str.contains("spot").to_numpy()
    ids, ranked = ask(context, task, Selection(k, among), **{part: theme + suffix})
    assert all_of(theme, ids, k)
    assert ranked.note is None


def test_without_favorites_uploads_speak(rows):
    context = Trained(collection({"images": rows["images"]}))
    ids, ranked = ask(context, user="ruins3")
    assert all_of("ruins", ids)
    assert "tagged ruins-" in ranked.explain()[0].text


def test_a_place_steers_a_users_list(context):
    ids, ranked = ask(context, selection=Selection(4), user="cats3", place="town2")
    assert all_of("cats", ids, 4)
    assert set(context.ids(Kind.PLACE, context.graph.places[ranked.numbers])) == {"town2"}


def test_a_tag_steers_against_taste(context, rows):
    tagged = {row["image"] for row in rows["images"] if "boats-aaaa" in row["tags"]}
    ids, _ = ask(context, user="cats3", tag="boats-aaaa")
    assert len(ids) == 10
    assert set(ids) <= tagged


def test_a_located_image_is_placed_where_it_is(context):
    assert ask(context, Task.PLACE, image="cats-1")[0][0] == "town1"


@pytest.mark.parametrize(
    "more",
    [
        {"friends": [{"user": "ana", "friend": "boats1"}]},
        {"favorites": [{"user": "ana", "image": "boats-1"}]},
        {"images": [image("a-first", "ana", ["boats-aaaa"])]},
        {"memberships": [{"user": "ana", "group": "boats-club1"}]},
    ],
    ids=list,
)
def test_one_fact_makes_a_newcomers_list_personal(context, rows, more):
    ids, _ = ask(Trained(collection(rows, **more), context), user="ana")
    assert all_of("boats", ids)


def test_a_new_image_counts_at_once(context, rows):
    fans = [{"user": f"cats{u}", "image": "a-new"} for u in range(4, USERS)]
    new = image("a-new", "cats4", ["cats-aaaa", "cats-bbbb"])
    grown = Trained(collection(rows, images=[new], favorites=fans), context)
    assert "a-new" in ask(grown, selection=Selection(per_owner=0), user="cats3")[0]


def test_what_is_deleted_does_not_come_back(context, rows):
    gone = ask(context, user="cats3")[0][0]
    left = {name: [row for row in some if row.get("image") != gone] for name, some in rows.items()}
    ids, _ = ask(Trained(collection(left), context), user="cats3")
    assert all_of("cats", ids)
    assert gone not in ids


def test_one_owners_series_leaves_room_for_others(rows):
    tags = rows["images"][0]["tags"]
    series = [image(f"cats-shot{i}", "prolific", tags, "town0") for i in range(600)]
    context = Trained(collection({"images": rows["images"]}, images=series))
    for parts in ({"user": rows["images"][0]["owner"]}, {"image": "cats-0"}, {"place": "town0"}):
        _, ranked = ask(context, **parts)
        assert len(ranked.numbers) == 10
        assert np.bincount(context.graph.owners[ranked.numbers]).max() <= 2


def test_a_long_list_is_filled(context):
    assert len(ask(context, selection=Selection(400), user="cats3")[0]) == 400


def test_the_same_seed_gives_the_same_lists(context, rows):
    (ids, ranked), (again, other) = (
        ask(c, user="cats3") for c in (context, Trained(collection(rows)))
    )
    assert ids == again
    assert np.array_equal(ranked.values, other.values)


def test_a_model_is_stale_after_much_change(context, rows):
    stored = context.artifacts["reranker-favorites"]
    renamed = [{**row, "user": f"other-{row['user']}"} for row in rows["favorites"]]
    assert not is_stale(Base(collection({**rows, "favorites": rows["favorites"][50:]})), stored)
    assert is_stale(Base(collection({**rows, "favorites": rows["favorites"][500:]})), stored)
    assert is_stale(Base(collection({**rows, "favorites": renamed})), stored)


def test_the_first_follow_leaves_the_models_alone(context, rows):
    followed = collection(rows, follows=[{"user": "cats1", "followed": "cats2"}])
    assert not any(is_stale(Base(followed), context.artifacts[s.name]) for s in (FINE, SPECTRAL))


def test_explanations_are_true(context, rows):
    fans = [{"user": user, "image": "boats-1"} for user in ("bo", "cy", "di")]
    friends = [{"user": "ana", "friend": user} for user in ("bo", "cy")]
    grown = Trained(collection(rows, favorites=fans, friends=friends), context)
    ids, ranked = ask(grown, selection=Selection(100, per_owner=0), user="ana")
    whys = ranked.explain()
    why = whys[ids.index("boats-1")]
    assert "2 friends of yours favoured it" in why.text
    assert sorted(why.details["through"]["friends"]) == ["bo", "cy"]
    assert all(sum(why.shares.values()) == pytest.approx(1) for why in whys)


def test_reasons_name_no_person(context):
    for task in (Task.IMAGES, Task.FRIENDS, Task.GROUPS):
        reasons = ask(context, task, user="cats3")[1].reasons()
        assert all(reasons)
        assert not any(theme in reason for theme in THEMES for reason in reasons)


def test_a_hidden_image_is_no_evidence(context, rows):
    images = [image("secret", "ana", hidden=True), image("shown", "ana", ["boats-aaaa"])]
    similar = [{"image": "secret", "other": "cats-1", "weight": 1.0}]
    ids, ranked = ask(
        Trained(collection(rows, images=images, similar=similar), context), user="ana"
    )
    assert all_of("boats", ids)
    assert "secret" not in repr(ranked.explain())


@pytest.mark.parametrize("odd", [{"taken": datetime(2099, 1, 1)}, {"taken": datetime(2025, 1, 1)}])
def test_one_stray_date_does_not_flatten_recency(odd):
    images = [
        {"image": f"{day}", "taken": datetime(2010, 1, 1) + timedelta(day)} for day in range(90)
    ]
    graph = collection({"images": [*images, {"image": "odd", **odd}]})
    recency = dict(zip(graph.ids(Kind.IMAGE), Base(graph).statistics.recency.values, strict=True))
    assert recency["89"] > 3 * recency["0"]


def test_one_enormous_weight_is_harmless(rows):
    graph = collection(rows)
    huge = pl.when(pl.col("kind").is_first_distinct()).then(1e39).otherwise("weight")
    context = Trained(graph.changed(hyperedges=graph.hyperedges.with_columns(weight=huge)))
    assert all_of("cats", ask(context, user="cats3")[0])


@pytest.mark.parametrize("task", sorted(FEATURE_SETS.keys() - {Task.SEARCH}))
def test_with_too_little_data_it_is_irh_and_says_so(rows, task):
    context = Trained(collection({name: some[:15] for name, some in rows.items()}))
    selection = Selection(per_owner=0)
    ids, ranked = ask(context, task, selection, user="cats0")
    assert ids == ask(context, task, selection, by="irh", user="cats0")[0]
    assert "plain IRH" in ranked.note and ranked.method == "irh"


@pytest.mark.parametrize("name", ["favorites", "friends", "memberships"])
def test_one_table_is_enough(rows, name):
    context = Trained(collection({name: rows[name]}))
    assert fitted(context) == [name.replace("memberships", "groups")]
    for task in FEATURE_SETS.keys() - {Task.SEARCH}:
        query = Query({Kind.USER: (0,)})
        ((numbers, scores),) = context.top([query], task, selection=Selection(2))
        assert all(id.startswith("boats") for id in context.ids(task.target, numbers))
        assert (scores > 0).all()


def test_an_empty_collection_trains_nothing():
    assert fitted(Trained(Hypergraph.of(Snapshot()))) == []


def test_features_that_count_only_together_are_learned():
    """The right candidate has one of two features and not both, which no linear model can say."""
    queries, random = 1000, np.random.default_rng(0)
    values = np.tile(np.array([[0, 1, 1, 0], [0, 1, 0, 1]], np.float32), queries)
    right = np.eye(4, dtype=bool)[random.integers(2, 4, queries)].ravel()
    ones = np.ones(4 * queries, np.float32)
    examples = Examples(
        np.arange(queries).repeat(4), values, np.stack([ones, ones]), ones[None], ones, right
    )
    reranker = fit_reranker(examples, Reranker.linear(ones[:2], np.zeros(8, np.float32)), seed=0)
    scores = reranker.score(values[:, :4], ones[:1])
    parts = reranker.contributions(values[:, :4], ones[:1])
    assert scores[2:].min() > scores[:2].max() + 1
    assert parts.sum(axis=0) == pytest.approx(scores, abs=1e-4)
    assert not parts[values[:, :4] == 0].any()


def test_folding_in_solves_the_weighted_least_squares():
    random = np.random.default_rng(0)
    confidence = (random.random((30, 40)) < 0.2) * 5.0
    links = sparse(*confidence.nonzero(), confidence.shape, 5.0)
    for rank in (4, 12):
        factors, _ = als.fit_als(links, rank, ridge=2.0, seed=0)
        for extra, found in zip(confidence, als.fold_in_rows(links, factors), strict=True):
            gram = np.eye(rank) + factors.T * extra @ factors
            exact = np.linalg.solve(gram, (1 + extra) * (extra > 0) @ factors)
            assert found == pytest.approx(exact, abs=1e-2)
            assert als.fold_in(extra[extra > 0], factors[extra > 0]) == pytest.approx(exact)


def test_a_sampled_row_keeps_its_sum():
    rows, columns = np.array([0] * 1000 + [1] * 3), np.array([*range(1000), 1, 2, 3])
    thin = sampled_rows(sparse(rows, columns, (2, 1000)), most=100)
    assert np.diff(thin.indptr).tolist() == [91, 3]
    assert thin.sum(axis=1) == pytest.approx([1000, 3], rel=0.02)


@pytest.mark.parametrize("owner", [None, "ana"])
def test_an_archive_of_one_owner_or_none(rows, owner):
    context = Trained(collection({"images": [{**row, "owner": owner} for row in rows["images"]]}))
    assert all_of("cats", ask(context, image="cats-1")[0])
    assert all_of("cats", ask(context, place="cats-spot3", selection=Selection(5))[0], 5)
    assert all_of("cats", ask(context, Task.TAGS, Selection(3), image="cats-1")[0], 3)
    assert ask(context, Task.PLACE, image="cats-1")[1].explain()[0].text.startswith("its position")
