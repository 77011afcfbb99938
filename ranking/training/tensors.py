"""Trains a model of the user-image-tag tensor, and with it each user's topics."""

import numpy as np

from graph.artifacts import Artifact
from graph.model import SOCIAL, Kind, Relation
from ranking.data.arrays import Floats, Ints, Sparse, pair_keys, row_numbers, sparse
from ranking.data.base import Base
from ranking.data.hypergraph import Hypergraph, Taggings
from ranking.data.id_tables import ids_table
from ranking.data.state import State
from ranking.data.weighting import binary, inverse, keep, scaled, top_per_row, with_values
from ranking.lists.naming import MANY_IMAGES
from ranking.models.hosvd import hosvd
from ranking.models.plsa import plsa, topic_counts
from ranking.models.rmtf import rmtf
from ranking.models.tucker import MODES, NOISE, Cells, Shape, Tucker, posts_of
from ranking.search.specificity import specificity
from ranking.search.tensor_model import HOSVD, TensorSpec
from ranking.search.topics import carried, digests, documents_of, topic_words
from ranking.training.predictions import Predictions, predictions
from ranking.training.provider import TrainingOptions

RELATED = 3  # tags tied to each tag
PLAUSIBLE = 12  # tags of an image that the tensor chooses among
PREDICTED = 5  # tags that it adds to a document
PREDICTED_WEIGHT = 0.5  # of the best of them, beside a given tag
# A tag on this share of the images, and less specific than this, only says where they all are.
COMMON, BLANKET = 0.05, 0.45
FAINT = 0.02  # a topic or a word with less probability is not kept


def train_tensor(spec: TensorSpec, state: State, options: TrainingOptions) -> Artifact:
    base, graph, seen = state.base, state.graph, predictions(state)
    cells, shape = tensor(graph, seen.tags)
    every = np.arange(shape[2])
    related = base.tags.related(every, RELATED)
    trained = [
        np.bincount(numbers, minlength=size) > 0 for numbers, size in zip(cells, shape, strict=True)
    ]
    if spec == HOSVD:
        model = hosvd(cells, shape, options.ranks, options.energy, options.seed)
        anyone = [factor.sum(axis=0) for factor in model.factors]
    else:
        ties = _ties(graph, shape, related)
        model = rmtf(cells, shape, ties, related, options.seed)
        anyone = [
            own @ factor / max(own.sum(), 1)
            for own, factor in zip(trained, model.factors, strict=True)
        ]
        for own, hyperedges in zip(trained, ties, strict=True):
            own[hyperedges.indices] = True
    artifact = {"core": model.core, **_topics(base, model, related, seen, options.seed)}
    for kind, factor, own, vector in zip(MODES, model.factors, trained, anyone, strict=True):
        numbers = np.flatnonzero(own[: graph.count(kind)])
        artifact[kind.value] = ids_table(graph, kind, numbers, vector=factor[numbers])
        artifact[f"any_{kind}"] = vector.astype(np.float32)
    return artifact | {
        "ranks": np.array(options.ranks or ()),
        "energy": np.array(options.energy or ()),
    }


def _common_taggings(graph: Hypergraph) -> Taggings:
    is_common = graph.eligible(Kind.TAG)[graph.taggings.tag]
    return Taggings(*(column[is_common] for column in graph.taggings))


def tensor(graph: Hypergraph, predicted: Sparse) -> tuple[Cells, Shape]:
    """The cells of Y that are 1. Unknown taggers share one more user, who comes last.

    A tag that is `predicted` from a picture counts for the picture's owner.
    """
    pictures = row_numbers(predicted)
    more = graph.owners[pictures], pictures, predicted.indices
    users, images, tags = map(np.concatenate, zip(_common_taggings(graph), more, strict=True))
    nobody = graph.count(Kind.USER)
    shape = (nobody + 1, graph.count(Kind.IMAGE), graph.count(Kind.TAG))
    users, images, given = posts_of((np.where(users < 0, nobody, users), images, tags), shape)
    post = row_numbers(given)
    return (users[post], images[post], given.indices), shape


def documents(base: Base, model: Tucker, related: Sparse, seen: Predictions) -> tuple[Ints, Sparse]:
    """A document for each image that a user owns, tagged or favoured: its user, and its words.

    The words are the descriptive tags given and predicted, by the tensor or the tagger. They are
    weighted by rarity and by specificity, so that a tag which is on everything, or on all of a
    trip, heads no topic.
    """
    graph, cared, cells = base.graph, documents_of(base), _common_taggings(base.graph)
    users, images = row_numbers(cared), cared.indices
    signed = cells.user >= 0
    posts = pair_keys(cells.user[signed], cells.image[signed])
    document = np.searchsorted(pair_keys(users, images), posts)
    given = binary(sparse(document, cells.tag[signed], (len(users), graph.count(Kind.TAG))))

    # Scoring every tag for every document would cost their product, for tags far from the image.
    counts = base.items.tag_counts.csr
    own = top_per_row(keep(counts, topic_words(graph)[counts.indices]), PLAUSIBLE)
    plausible = top_per_row(own + own @ related, PLAUSIBLE)[images]
    values = model.of_posts(users, images, plausible)
    # Where the tensor predicts nothing, the image's own most given tags stand in.
    predicted = with_values(plausible, values * (values > NOISE) + NOISE * plausible.data)
    predicted = top_per_row(predicted, PREDICTED)
    peaks = np.zeros(len(users), np.float32)
    np.maximum.at(peaks, row_numbers(predicted), predicted.data)
    words = given.maximum(scaled(predicted, rows=PREDICTED_WEIGHT * inverse(peaks)))
    words, items = words.maximum(seen.tags[images]), base.items
    specific = specificity(items.tags.T.csr, items.owner_of)
    is_common = items.tag_frequencies > max(COMMON * graph.count(Kind.IMAGE), MANY_IMAGES)
    is_background = is_common & (specific < BLANKET)
    words = keep(words, (topic_words(graph) & ~is_background & ~seen.praise)[words.indices])
    weights = items.idf(items.tag_frequencies) * specific**2
    has_words = np.diff(words.indptr) > 0
    return users[has_words], scaled(words[has_words], columns=weights)


def _topics(base: Base, model: Tucker, related: Sparse, seen: Predictions, seed: int) -> Artifact:
    """Every user's topics, heaviest first. Their words are positions in the vocabulary."""
    graph = base.graph
    users, words = documents(base, model, related, seen)
    bounds = np.searchsorted(users, np.arange(graph.count(Kind.USER) + 1))
    fit = plsa(words, bounds, topic_counts(np.diff(bounds)), seed=seed)
    user, topic = np.nonzero(fit.weights >= FAINT)
    order = np.lexsort((-fit.weights[user, topic], user))
    user, topic = user[order], topic[order]
    probabilities: Floats = fit.probabilities[user, topic]
    probabilities = probabilities * (probabilities >= FAINT * probabilities[:, :1])
    cared, tags = documents_of(base), fit.words[user, topic]
    having = base.items.tags.csr.maximum(binary(seen.tags))
    topics = ids_table(
        graph,
        Kind.USER,
        user,
        weight=fit.weights[user, topic],
        words=tags,
        probabilities=probabilities,
        carried=carried(having, cared, user, tags) & (probabilities > 0),
        digest=digests(base, having, cared)[user],
    )
    vocabulary = ids_table(graph, Kind.TAG, np.arange(graph.count(Kind.TAG)))
    predicted = ids_table(graph, Kind.IMAGE, row_numbers(seen.tags), word=seen.tags.indices)
    return {"topics": topics, "vocabulary": vocabulary, "predicted": predicted}


def _ties(graph: Hypergraph, shape: Shape, related: Sparse) -> tuple[Sparse, Sparse, Sparse]:
    """Hyperedges over each mode: friends and groups, look-alikes, and tags that go together."""
    users = graph.members[graph.of_kind(*SOCIAL)][:, graph.span(Kind.USER)]
    users.resize(users.shape[0], shape[0])
    images = graph.members[graph.of_kind(Relation.SIMILARITY)][:, graph.span(Kind.IMAGE)]
    pairs = np.arange(related.nnz)
    ends = np.concatenate([row_numbers(related), related.indices])
    return users, images, sparse(np.tile(pairs, 2), ends, (len(pairs), shape[2]))
