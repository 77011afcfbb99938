"""Probabilistic latent semantic analysis by EM: a model for every user, all in one pass."""

from typing import NamedTuple

import numpy as np

from graph.jit import kernel
from graph.progress import step
from graph.threads import overlapped
from ranking.data.arrays import Floats, Ints, Sparse

MOST_TOPICS = 8
WORDS = 16  # kept for each topic
ROUNDS = 100
TOLERANCE = 1e-4  # EM ends when a round adds less to the log-likelihood of a word
LEAN = 20  # a topic's first count of its seed's words, beside 1 to 2 of the others
BLOCK = 512  # users for a thread at a time


class Fit(NamedTuple):
    """A row for each user. The topics and words that a user lacks have probability 0."""

    weights: Floats  # p(z | u)
    words: Ints  # each topic's likeliest
    probabilities: Floats  # their p(w | z)
    likelihoods: Floats  # Σ n(d, w) log p(w | d)


def topic_counts(documents: Ints) -> Ints:
    """How many topics so many documents bear: two from 4, three from 10, eight from 85."""
    return np.minimum(np.rint(np.sqrt(documents / 1.5)), MOST_TOPICS).astype(np.int64)


def plsa(counts: Sparse, bounds: Ints, topics: Ints, rounds: int = ROUNDS, seed: int = 0) -> Fit:
    """Fit `topics[u]` topics to the documents of each user u: rows `bounds[u]:bounds[u + 1]`."""
    users = len(topics)
    fit = Fit(
        np.zeros((users, MOST_TOPICS), np.float32),
        np.zeros((users, MOST_TOPICS, WORDS), np.int32),
        np.zeros((users, MOST_TOPICS, WORDS), np.float32),
        np.zeros(users),
    )
    corpus = (counts.indptr, counts.indices, counts.data)

    def fit_block(start: int) -> int:
        block = np.arange(start, min(start + BLOCK, users))
        _fit_users(block, corpus, counts.shape[1], bounds, topics, rounds, seed, fit)
        return len(block)

    with step("Finding each user's topics (PLSA)", total=users) as advance:
        for done in overlapped(fit_block, range(0, users, BLOCK)):
            advance(done)
    return fit


@kernel()
def _fit_users(
    users: Ints,
    corpus: tuple[Ints, Ints, Floats],
    tags: int,
    bounds: Ints,
    topics: Ints,
    rounds: int,
    seed: int,
    fit: Fit,
) -> None:
    starts, words, counts = corpus
    weights, best_words, probabilities, likelihoods = fit
    position, vocabulary = np.full(tags, -1), np.empty(tags, np.int64)
    for user in users:
        first, last = starts[bounds[user]], starts[bounds[user + 1]]
        own_words, size = np.empty(last - first, np.int64), 0
        for cell in range(first, last):
            if position[words[cell]] < 0:
                position[words[cell]], vocabulary[size] = size, words[cell]
                size += 1
            own_words[cell - first] = position[words[cell]]
        for word in range(size):
            position[vocabulary[word]] = -1
        if size == 0:
            continue
        np.random.seed(seed + user)
        own_starts = starts[bounds[user] : bounds[user + 1] + 1] - first
        word_given_topic, mass, likelihoods[user] = _em(
            own_starts, own_words, counts[first:last], size, topics[user], rounds
        )
        for topic in range(topics[user]):
            weights[user, topic] = mass[topic] / mass.sum()
            for rank in range(min(WORDS, size)):
                word = int(word_given_topic[:, topic].argmax())
                best_words[user, topic, rank] = vocabulary[word]
                probabilities[user, topic, rank] = word_given_topic[word, topic]
                word_given_topic[word, topic] = 0


@kernel(fastmath=True, error_model="numpy")
def _em(
    starts: Ints, words: Ints, counts: Floats, size: int, topics: int, rounds: int
) -> tuple[Floats, Floats, float]:
    """p(w | z), each topic's expected count of words, and the log-likelihood, for one user.

    Rows are always MOST_TOPICS wide, so that each inner loop compiles to a few vector operations.
    """
    word_given_topic, expected = np.zeros((size, MOST_TOPICS)), _seeds(starts, words, size, topics)
    topic_given_document = np.full((len(starts) - 1, MOST_TOPICS), 1 / topics)
    own, mass = np.zeros(MOST_TOPICS), np.zeros(MOST_TOPICS)
    likelihood, enough = -1e300, TOLERANCE * counts.sum()
    for _ in range(rounds):
        _normalise(expected, word_given_topic, mass)
        before, likelihood = likelihood, 0.0
        for document in range(len(starts) - 1):
            own[:] = 0
            for cell in range(starts[document], starts[document + 1]):
                word, chance = words[cell], 1e-100
                for topic in range(MOST_TOPICS):
                    chance += topic_given_document[document, topic] * word_given_topic[word, topic]
                likelihood += counts[cell] * np.log(chance)
                for topic in range(MOST_TOPICS):
                    joint = topic_given_document[document, topic] * word_given_topic[word, topic]
                    share = joint * (counts[cell] / chance)  # n(d, w) p(z | d, w)
                    expected[word, topic] += share
                    own[topic] += share
            length = own.sum() + 1e-100
            for topic in range(MOST_TOPICS):
                topic_given_document[document, topic] = _floored(own[topic] / length)
        if likelihood - before < enough:
            break
    _normalise(expected, word_given_topic, mass)
    return word_given_topic, mass, likelihood


@kernel(error_model="numpy")
def _seeds(starts: Ints, words: Ints, size: int, topics: int) -> Floats:
    """Counts to start from. Each topic leans to a document that is unlike the earlier topics'.

    From noise alone, EM often halves a large topic and merges two small ones.
    """
    counts, novelty = np.zeros((size, MOST_TOPICS)), np.ones(len(starts) - 1)
    for topic in range(topics):
        for word in range(size):
            counts[word, topic] = 1 + np.random.random()
        chosen, earliest = 0, np.inf
        for document in range(len(novelty)):
            # A race of exponential times draws a document in proportion to its novelty⁴.
            time = np.random.exponential() / novelty[document] ** 4
            if time < earliest:
                chosen, earliest = document, time
        for cell in range(starts[chosen], starts[chosen + 1]):
            counts[words[cell], topic] += LEAN
        for document in range(len(novelty)):
            new = 0
            for cell in range(starts[document], starts[document + 1]):
                new += counts[words[cell], topic] < LEAN
            novelty[document] *= new / max(starts[document + 1] - starts[document], 1)
    return counts


@kernel(fastmath=True, error_model="numpy")
def _normalise(expected: Floats, word_given_topic: Floats, mass: Floats) -> None:
    """The M step for p(w | z), which also clears `expected` for the next round."""
    mass[:] = 0
    for word in range(len(expected)):
        for topic in range(MOST_TOPICS):
            mass[topic] += expected[word, topic]
    for word in range(len(expected)):
        for topic in range(MOST_TOPICS):
            word_given_topic[word, topic] = _floored(expected[word, topic] / (mass[topic] + 1e-100))
            expected[word, topic] = 0


@kernel(inline="always")
def _floored(probability: float) -> float:
    """Zero for what has all but vanished: arithmetic on subnormal numbers is very slow."""
    return probability if probability > 1e-50 else 0.0
