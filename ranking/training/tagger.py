"""Trains the tagger on the pictures that have tags, and calibrates it by leaving each one out."""

import numpy as np

from graph.artifacts import Artifact
from graph.model import Kind, Relation
from graph.pictures import unit
from graph.progress import step
from ranking.data.arrays import Floats, Ints, Sparse
from ranking.data.id_tables import ids_table
from ranking.data.praise import praise_tags
from ranking.data.state import State
from ranking.data.tagger import kernel, log_share
from ranking.models.kernel_ridge import kernel_ridge
from ranking.models.logistic import logistic_regression
from ranking.training.provider import TrainingOptions

WORDS = 2_000  # the most used tags, which it learns
EXAMPLES, LANDMARKS, CHECKED = 25_000, 4_000, 1_500  # pictures at most, each among the former
RIDGE = 0.5
UNSEEN = 50  # pictures without the tag that its share counts in, or a first tag would fit all
NEGATIVES = 100_000  # pairs of a picture and a tag that it lacks, which calibrate
LEAST_SPREAD = 0.01  # of a text's cosines, which vary less among a few pictures or like ones
# The weights of `_features` until a collection has the examples to move them.
PRIOR, PRIOR_RIDGE = np.array([1.9, 0.55, 0.17, -0.23, 0.63, 2.3]), 10.0


def train_tagger(state: State, options: TrainingOptions) -> Artifact:
    graph, pictures, random = state.graph, state.pictures, np.random.default_rng(options.seed)
    images = random.permutation(pictures.numbers)
    given = state.base.items.tags.csr[images]
    uses = given.sum(axis=0) * graph.suggestible_tags
    tags = np.sort(np.argsort(-uses, kind="stable")[: min(WORDS, np.count_nonzero(uses))])
    artifact: dict[str, object] = {"taggings": np.array(graph.sizes[Relation.TAGGING])}
    if not len(tags):
        return artifact | {Kind.TAG.value: ids_table(graph, Kind.TAG, tags)}
    tagged = np.flatnonzero(np.diff(given[:, tags].indptr))[:EXAMPLES]
    images, given = images[tagged], given[tagged][:, tags]
    texts = _texts(state, tags, options)

    with step("Learning which pictures get which tags"):
        centred = pictures.rows(images) - pictures.mean
        landmarks, counts = unit(centred[:LANDMARKS]), given.sum(axis=0)
        shares = np.maximum(counts, 1) / np.float32(len(images) + UNSEEN)
        weights, left_out = kernel_ridge(
            lambda rows: kernel(centred[rows], landmarks), given, shares, RIDGE, CHECKED
        )
        matched = np.vecdot(given.T @ centred, texts)
        slope, match, scaled, *others = _calibrate(
            given, left_out, centred[:CHECKED] @ texts.T, matched, shares, random
        )
    visibility = _visibility(matched, counts)
    words = {
        "text": texts,
        "column": np.arange(len(tags)),
        "share": shares,
        "slope": (match + scaled * visibility).astype(np.float32),
        "intercept": (np.column_stack(_of_tag(visibility, shares)) @ others).astype(np.float32),
    }
    praise = praise_tags(state.base.items, state.base.tags.ranges.spreads, tags, texts, visibility)
    return artifact | {
        Kind.TAG.value: ids_table(graph, Kind.TAG, tags, **words),
        "landmarks": ids_table(
            graph, Kind.IMAGE, images[:LANDMARKS], vector=landmarks, weights=weights
        ),
        "landmark_count": np.array(len(landmarks)),
        "praise": ids_table(graph, Kind.TAG, praise, number=praise),
        "mean": pictures.mean,
        "slope": np.array(slope, np.float32),
    }


def _texts(state: State, tags: Ints, options: TrainingOptions) -> Floats:
    """The tags' text embeddings, or zeros, in units of their usual spread over the pictures."""
    pictures, words = state.pictures, state.vertices(Kind.TAG).ids(tags.tolist())
    known = options.embed_words(pictures.model, words) if options.embed_words else {}
    none = np.zeros(pictures.dimensions, np.float32)
    texts = np.stack([known.get(word, none) for word in words])
    spread = (pictures.sample @ texts.T).std(axis=0).sum() / max(len(known), 1)
    return np.asarray(texts / max(spread, LEAST_SPREAD), np.float32)


def _visibility(matched: Floats, counts: Floats) -> Floats:
    """How well a tag's own pictures match its text on average: about 0 for a name or an award."""
    return np.asarray((matched + 2) / (counts + 2))


def _of_tag(visibility: Floats, shares: Floats) -> list[Floats]:
    return [visibility**2, np.log(shares), np.ones_like(shares)]


def _features(regressed: Floats, matches: Floats, visibility: Floats, shares: Floats) -> Floats:
    of_pair = [log_share(regressed), matches, matches * visibility]
    return np.column_stack([*of_pair, *_of_tag(visibility, shares)]).astype(float)


def _calibrate(
    given: Sparse,
    left_out: Floats,
    matches: Floats,
    matched: Floats,
    shares: Floats,
    random: np.random.Generator,
) -> Floats:
    """The weights of `_features`, from the first pictures as if each had not been learned from."""
    truth, rate = given[: len(left_out)].toarray() > 0, min(NEGATIVES / left_out.size, 1)
    cells = np.nonzero(truth | (random.random(truth.shape) < rate))
    right, tags = truth[cells], cells[1]
    counts = given.sum(axis=0)[tags] - right
    visibility = _visibility(matched[tags] - right * matches[cells], counts)
    design = _features(left_out[cells], matches[cells], visibility, shares[tags])
    return logistic_regression(design, right, -np.log(rate), PRIOR, PRIOR_RIDGE)
