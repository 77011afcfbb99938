"""Tags, topics and places from embeddings, on planted subjects."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from graph.delta import Delta, Key
from graph.model import Kind
from graph.pictures import unit
from graph.snapshot import Snapshot
from ranking.data.base import Base
from ranking.data.query import Query, Task
from ranking.data.state import State
from ranking.data.tagger import TAGGER, kernel, predicted_tags
from ranking.engine import Ranker
from ranking.lists.selection import Selection
from ranking.methods import UNTRAINED_BLEND
from ranking.models.kernel_ridge import kernel_ridge
from ranking.search.tensor_model import HOSVD, RMTF
from ranking.splits import PROTOCOLS
from ranking.training import staleness
from ranking.training.provider import TrainingOptions
from ranking.training.train import learnable
from tests.ranking.running import Trained
from tests.ranking.test_blend import collection, image

SUBJECTS = ["bear", "beach", "tower", "train", "whale", "zebra"]
DIMENSIONS, MODEL = 48, "planted"
AXES = dict(zip(SUBJECTS, np.eye(DIMENSIONS, dtype=np.float32), strict=False))
AWARDS = ["abigfave", "flickrdiamond", "impressedbeauty", "topf25"]  # a rule knows the first two


def picture(id):
    """An id starts with its subject. All embeddings share a direction, as real ones do."""
    noise = np.random.default_rng(list(id.encode())).normal(0, 0.08, DIMENSIONS)
    return unit(AXES[id.split("-")[0]] + noise + np.eye(DIMENSIONS)[-1])


def embed_words(model, words):
    other = np.eye(DIMENSIONS, dtype=np.float32)[-2]
    return {word: AXES.get(word, other) for word in words}


def pictured(rows, model=MODEL, **more):
    graph = collection({"images": rows}, **more)
    ids = graph.ids(Kind.IMAGE)
    return graph.with_pictures(pl.Series(ids), np.stack([picture(id) for id in ids]), model)


def trained(graph, **more):
    return Trained(graph, options=TrainingOptions(embed_words=embed_words), **more)


def community():
    """A third of each subject's photos have awards. Nobody has tagged Mute's."""
    rows = [
        image(
            f"{subject}-{n}", f"user{n % 5}", [subject, *AWARDS * (n % 3 == 0)], f"{subject}ville"
        )
        for subject in SUBJECTS
        for n in range(15)
    ]
    return rows + [image(f"{s}-mute{n}", "mute") for s in ("whale", "train") for n in range(4)]


FAVORITES = [{"user": "fan", "image": f"whale-mute{n}"} for n in range(4)]


@pytest.fixture(scope="module")
def context():
    return trained(pictured(community(), favorites=FAVORITES))


def suggest(context, id, task=Task.TAGS, k=5):
    query = Query({Kind.IMAGE: (context.state.vertices(Kind.IMAGE).find(id),)})
    (ranked,) = context.rank([query], task, selection=Selection(k))
    whys = [why.text for why in ranked.explain()]
    return dict(zip(context.ids(task.target, ranked.numbers), whys, strict=True))


def topic_words(context, user, spec=RMTF):
    topics, number = context.model(spec).topics, context.graph.number(Kind.USER, user)
    return {word for words in topics.table(context.state, number)["words"] for word in words}


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(2, 12), st.integers(0, 99))
def test_with_every_example_a_landmark_it_is_exact_and_leaves_each_out(count, seed):
    random = np.random.default_rng(seed)
    points, means = unit(random.normal(size=(count, 20))), np.array([0.2, 0.4])
    targets, gram = (random.random((count, 2)) < 0.5).astype(np.float32), kernel(points, points)
    fit = kernel_ridge(lambda rows: gram[rows], csr_array(targets), means, 0.5, count)
    for out in range(count):
        rest = np.arange(count) != out
        exact = np.linalg.solve(
            gram[rest][:, rest] + 0.5 * np.eye(count - 1), targets[rest] - means
        )
        assert fit.left_out[out] == pytest.approx(gram[out, rest] @ exact + means, abs=2e-3)


def test_an_untagged_photo_gets_its_subject_for_a_true_reason(context):
    tags = suggest(context, "whale-mute0")
    assert next(iter(tags)) == "whale"
    assert "the word fits the picture" in tags.pop("whale")
    assert not any("fits" in why or "similar-looking" in why for why in tags.values())


def test_awards_that_no_rule_knows_are_neither_suggested_nor_topics(context):
    praise = context.ids(Kind.TAG, np.flatnonzero(context.model(TAGGER).praise))
    assert praise == ["impressedbeauty", "topf25"]
    for id in ("whale-mute0", "bear-1"):
        assert not {*suggest(context, id, k=10)} & {*AWARDS}
    assert not topic_words(context, "user0") & {*AWARDS}


def test_awards_trail_before_any_training(context):
    query = Query({Kind.IMAGE: (context.graph.number(Kind.IMAGE, "whale-mute0"),)})
    (ranked,) = Ranker(Task.TAGS, UNTRAINED_BLEND).rank(State.of(context.graph), [query])
    tags = context.ids(Kind.TAG, ranked.numbers)
    assert tags[0] == "whale" and {*tags[-2:]} == {"impressedbeauty", "topf25"}


def test_a_library_without_tags_is_told_to_tag_a_few_photos():
    rows = [{"image": f"{subject}-{n}", "owner": "me"} for subject in SUBJECTS for n in range(9)]
    bare = trained(pictured(rows))
    (ranked,) = bare.rank([Query({Kind.IMAGE: (0,)})], Task.TAGS)
    assert not len(ranked.numbers) and "Tag a few photos" in ranked.note
    bare.model(TAGGER)
    begun = pictured([rows[0] | {"tags": ["bear"]}, *rows[1:]])
    assert staleness.is_stale(Base(begun), bare.artifacts[TAGGER.name])


def test_an_upload_gets_tags_and_a_place_with_no_training(context):
    suggest(context, "whale-mute0"), suggest(context, "whale-mute0", Task.PLACE)
    upload = Delta({Key(Kind.IMAGE, "x"): {}}, pictures={"x": picture("zebra-x")}, model=MODEL)
    live = Trained(context.graph, like=context).apply(upload)
    assert next(iter(suggest(live, "x"))) == "zebra"
    assert suggest(live, "x", Task.PLACE, 1) == {"zebraville": "has 15 similar-looking photos"}
    new = np.array([live.state.vertices(Kind.IMAGE).find("x")])
    assert live.ids(Kind.TAG, predicted_tags(live.state, new).indices) == ["zebra"]


def test_training_after_an_upload_reads_the_base_alone(context):
    upload = Delta({Key(Kind.IMAGE, "x"): {}}, pictures={"x": picture("zebra-x")}, model=MODEL)
    assert topic_words(trained(context.graph).apply(upload), "fan", HOSVD) == {"whale"}
    first = trained(collection({"images": community()})).apply(upload)
    assert first.model(TAGGER).tags.size == 0


@pytest.mark.parametrize("spec", [RMTF, HOSVD])
def test_untagged_photos_and_favorites_make_topics_but_no_taggings(context, spec):
    assert topic_words(context, "mute", spec) == {"whale", "train"}
    assert topic_words(context, "fan", spec) == {"whale"}
    mute = context.graph.number(Kind.USER, "mute")
    assert len(context.model(spec).known(Kind.USER, [mute])) == 1
    assert mute not in context.graph.taggings.user


def test_a_predicted_word_leaves_the_topics_with_its_photos(context):
    context.model(RMTF)
    rows = [row | {"hidden": row["image"].startswith("train-mute")} for row in community()]
    after = Trained(pictured(rows, favorites=FAVORITES), like=context)
    assert topic_words(after, "mute") == {"whale"}


def test_a_forgotten_picture_and_tag_leave_the_tagger(context):
    context.model(TAGGER)
    graph = pictured([row for row in community() if "bear" not in row["tags"]])
    kept = staleness.purged(context.artifacts[TAGGER.name], Snapshot(graph.vertices))
    assert not kept["landmarks"]["image"].str.starts_with("bear").any()
    tagger = TAGGER.load(kept, Base(graph))
    best = tagger.tags[tagger.probabilities(picture("zebra-x")[None]).argmax()]
    assert "bear" not in kept["tag"]["tag"] and graph.ids(Kind.TAG)[best] == "zebra"


def test_the_tagger_is_stale_with_other_embeddings_or_without_a_landmark(context):
    context.model(TAGGER)
    artifact, rows = context.artifacts[TAGGER.name], community()

    def is_stale(rows, model=MODEL):
        return staleness.is_stale(Base(pictured(rows, model, favorites=FAVORITES)), artifact)

    assert not is_stale(rows[:-1])
    assert is_stale(rows[1:]) and is_stale(rows, "another")
    assert is_stale(rows + [image(f"bear-new{n}", None) for n in range(25)])


def test_a_fold_s_tagger_has_not_seen_the_hidden_posts(context):
    split = PROTOCOLS["tags"](context.graph)
    learned = trained(split.train).model(TAGGER).artifact["landmarks"]["image"]
    hidden = context.ids(Kind.IMAGE, split.asked[Kind.IMAGE])
    assert hidden and len(learned) == 90 - len(hidden) and not {*learned} & {*hidden}


@pytest.mark.parametrize("options", [None, TrainingOptions(embed_words=embed_words)])
@pytest.mark.parametrize(("owner", "uses"), [("me", 1), (None, 3)])
def test_a_few_tags_will_do_with_or_without_taggers_and_words(owner, uses, options):
    rows = [
        image(f"{s}-{n}", owner, [s] * (n < uses and s in ("bear", "beach")))
        for s in SUBJECTS
        for n in range(4)
    ]
    rows = [row | {"tags": row["tags"] or None} for row in rows]
    small = Trained(pictured(rows), options=options)
    assert next(iter(suggest(small, "beach-3"))) == "beach"
    others = np.array([small.graph.number(Kind.IMAGE, f"{s}-3") for s in SUBJECTS[2:]])
    assert predicted_tags(small.state, others).nnz == 0


def test_without_embeddings_no_model_of_pictures_is_wanted():
    blind = Trained(collection({"images": community()}))
    suggest(blind, "whale-mute0")
    names = [*blind.artifacts, *(spec.name for spec in learnable(blind.state.base))]
    assert not any(name == TAGGER.name or "pictures" in str(name) for name in names)
