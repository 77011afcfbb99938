"""The offline stage: from the hypergraph to a tensor model and topics, as arrays with their ids."""

import numpy as np

from graph.artifacts import Artifact
from graph.model import SOCIAL, Kind, Relation
from ranking.arrays import Floats, Ints, Sparse, row_numbers, sparse
from ranking.blend.matrices import binary, inverse, scaled, with_values
from ranking.holdout.hiding import pair_keys
from ranking.hypergraph import Hypergraph
from ranking.scoring import Tuning
from ranking.search.offline.hosvd import hosvd
from ranking.search.offline.plsa import plsa, topic_counts
from ranking.search.offline.rmtf import rmtf
from ranking.search.tucker import MODES, NOISE, Cells, Shape, Tucker, posts_of
from ranking.search.words.tags import best_per_row, cared_for, keep, tags_of

RELATED = 3  # tags tied to each tag
PLAUSIBLE = 12  # tags of an image that the tensor chooses among
PREDICTED = 5  # tags that it adds to a document
PREDICTED_WEIGHT = 0.5  # of the best of them, beside a given tag
FAINT = 0.02  # a topic or a word with less probability is not kept


def fit(graph: Hypergraph, method: str, tuning: Tuning) -> Artifact:
    cells, shape = tensor(graph)
    every = np.arange(shape[2])
    related = tags_of(graph).related(every, RELATED)
    trained = [
        np.bincount(numbers, minlength=size) > 0 for numbers, size in zip(cells, shape, strict=True)
    ]
    if method == "hosvd":
        model = hosvd(cells, shape, tuning.ranks, tuning.energy, tuning.seed)
        anyone = [factor.sum(axis=0) for factor in model.factors]
    else:
        ties = _ties(graph, shape, related)
        model = rmtf(cells, shape, ties, related, tuning.seed)
        anyone = [
            own @ factor / max(own.sum(), 1)
            for own, factor in zip(trained, model.factors, strict=True)
        ]
        for own, hyperedges in zip(trained, ties, strict=True):
            own[hyperedges.indices] = True
    bundle = {"core": model.core, **_topics(graph, model, related, tuning.seed)}
    for kind, factor, own, vector in zip(MODES, model.factors, trained, anyone, strict=True):
        numbers = np.flatnonzero(own[: graph.count(kind)])
        bundle[f"{kind}_ids"] = graph.table(kind).select("id")[numbers]
        bundle[f"{kind}_vectors"] = factor[numbers]
        bundle[f"any_{kind}"] = vector.astype(np.float32)
    return bundle


def tensor(graph: Hypergraph) -> tuple[Cells, Shape]:
    """The cells of Y that are 1. Unknown taggers share one more user, who comes last."""
    users, images, tags = tags_of(graph).cells
    nobody = graph.count(Kind.USER)
    shape = (nobody + 1, graph.count(Kind.IMAGE), graph.count(Kind.TAG))
    users, images, given = posts_of((np.where(users < 0, nobody, users), images, tags), shape)
    post = row_numbers(given)
    return (users[post], images[post], given.indices), shape


def documents(graph: Hypergraph, model: Tucker, related: Sparse) -> tuple[Ints, Sparse]:
    """A document for each image that a user owns, tagged or favoured: its user, and its words.

    The words are the tags given and predicted, weighted by rarity so that a tag which is on
    everything does not head every topic.
    """
    tags, cared = tags_of(graph), cared_for(graph)
    users, images = row_numbers(cared), cared.indices
    signed = tags.cells.user >= 0
    posts = pair_keys(tags.cells.user[signed], tags.cells.image[signed])
    document = np.searchsorted(pair_keys(users, images), posts)
    given = binary(sparse(document, tags.cells.tag[signed], (len(users), graph.count(Kind.TAG))))

    # Scoring every tag for every document would cost their product, for tags far from the image.
    carried = best_per_row(keep(tags.by_image, tags.common[tags.by_image.indices]), PLAUSIBLE)
    plausible = best_per_row(carried + carried @ related, PLAUSIBLE)[images]
    cells = model.of_posts(users, images, plausible)
    # Where the tensor predicts nothing, the image's own most given tags stand in.
    predicted = with_values(plausible, cells * (cells > NOISE) + NOISE * plausible.data)
    predicted = best_per_row(predicted, PREDICTED)
    peaks = np.zeros(len(users), np.float32)
    np.maximum.at(peaks, row_numbers(predicted), predicted.data)
    words = given.maximum(scaled(predicted, rows=PREDICTED_WEIGHT * inverse(peaks)))
    has_words = np.diff(words.indptr) > 0
    return users[has_words], scaled(words[has_words], columns=tags.idf)


def _topics(graph: Hypergraph, model: Tucker, related: Sparse, seed: int) -> Artifact:
    """Every user's topics, heaviest first. Users and words are positions in the ids beside them."""
    users, words = documents(graph, model, related)
    bounds = np.searchsorted(users, np.arange(graph.count(Kind.USER) + 1))
    fit = plsa(words, bounds, topic_counts(np.diff(bounds)), seed=seed)
    user, topic = np.nonzero(fit.weights >= FAINT)
    order = np.lexsort((-fit.weights[user, topic], user))
    user, topic = user[order], topic[order]
    probabilities: Floats = fit.probabilities[user, topic]
    return {
        "all_users": graph.table(Kind.USER).select("id"),
        "all_tags": graph.table(Kind.TAG).select("id"),
        "topic_users": user.astype(np.int32),
        "topic_weights": fit.weights[user, topic],
        "topic_words": fit.words[user, topic],
        "topic_probabilities": probabilities * (probabilities >= FAINT * probabilities[:, :1]),
    }


def _ties(graph: Hypergraph, shape: Shape, related: Sparse) -> tuple[Sparse, Sparse, Sparse]:
    """Hyperedges over each mode: friends and groups, look-alikes, and tags that go together."""
    users = graph.members[graph.of_kind(*SOCIAL)][:, graph.span(Kind.USER)]
    users.resize(users.shape[0], shape[0])
    images = graph.members[graph.of_kind(Relation.SIMILARITY)][:, graph.span(Kind.IMAGE)]
    pairs = np.arange(related.nnz)
    ends = np.concatenate([row_numbers(related), related.indices])
    return users, images, sparse(np.tile(pairs, 2), ends, (len(pairs), shape[2]))
