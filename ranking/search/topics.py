"""Each user's topics, and the mapping of a search onto them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from graph.artifacts import Artifact
from graph.model import Kind
from ranking.data.arrays import Floats, Ints, Mask, Sparse, row_numbers, sparse
from ranking.data.base import Base
from ranking.data.hypergraph import Hypergraph
from ranking.data.id_tables import vectors_of
from ranking.data.matrices import SparseMatrix
from ranking.data.state import State
from ranking.data.vectors import SparseVector
from ranking.data.weighting import binary

UNSEEN = 1e-3  # p(w | z) of a word that is not among a topic's likeliest
NAMED, LISTED = 3, 8  # words in a topic's name, and in its row of a table


@dataclass(frozen=True)
class MappedTopic:
    """A topic that a search was mapped to."""

    topic: str
    topic_probability: float  # p(z | q, u)
    query_words: list[str]


def topic_words(graph: Hypergraph) -> Mask:
    """Which tags may be words of a topic."""
    return graph.eligible(Kind.TAG) & graph.descriptive_tags


def documents_of(base: Base) -> Sparse:
    """Users by images: 1 at those that each owns, tagged or favoured."""
    interactions = base.interactions
    handled = (interactions.taggers.csr + base.items.owners.csr).T.tocsr()
    return binary((interactions.favorites.csr + handled).sorted_indices())


def stored_predictions(artifact: Artifact, graph: Hypergraph) -> Sparse:
    """Images by tags: 1 at the predicted tags that the topics rest on, while both are there."""
    table = artifact["predicted"]
    images = graph.numbers(Kind.IMAGE, table[Kind.IMAGE.value])
    tags = graph.numbers(Kind.TAG, artifact["vocabulary"]["tag"])[table["word"].to_numpy()]
    known = (images >= 0) & (tags >= 0)
    return sparse(images[known], tags[known], (graph.count(Kind.IMAGE), graph.count(Kind.TAG)))


def digests(base: Base, having: Sparse, documents: Sparse) -> Floats:
    """For each user, a number that changes when their images or those images' tags do."""
    hashes = (base.graph.table(Kind.TAG)["id"].hash() % 2**20).to_numpy().astype(float)
    return np.asarray(documents @ (having @ hashes))


def carried(having: Sparse, documents: Sparse, users: Ints, words: Ints) -> Mask:
    """For each topic's user and words, whether one of the user's images has the word."""
    distinct, rows = np.unique(users, return_inverse=True)
    if not words.size:
        return np.zeros(words.shape, bool)
    tags = (documents[distinct] @ having).sorted_indices()
    found = tags[rows.repeat(words.shape[1]), words.ravel().clip(0)].reshape(words.shape)
    return np.asarray((found > 0) & (words >= 0))


@dataclass(frozen=True, eq=False)
class Topics:
    """All users' topics, in order of user and then of weight."""

    users: Ints
    weights: Floats  # p(z | u)
    words: SparseMatrix  # p(w | z)

    @classmethod
    def of(cls, artifact: Artifact, base: Base) -> Self:
        """Without the words that came from images which are gone or hidden by now."""
        graph, stored = base.graph, artifact["topics"]
        users = graph.numbers(Kind.USER, stored["user"])
        tags = graph.numbers(Kind.TAG, artifact["vocabulary"]["tag"])[stored["words"].to_numpy()]
        probabilities = vectors_of(stored, "probabilities")
        shown = np.append(topic_words(graph), False)  # the last is for a tag that is gone
        present = (probabilities > 0) & shown[tags] & (users >= 0)[:, None]
        if not graph.matches(artifact["fingerprint"]) and len(stored):
            documents, having = documents_of(base), base.items.tags.csr
            if "predicted" in artifact:
                having = having.maximum(stored_predictions(artifact, graph))
            now = np.append(digests(base, having, documents), 0)[users]
            changed = np.flatnonzero((now != stored["digest"].to_numpy()) & (users >= 0))
            was, still = (
                stored["carried"].to_numpy()[changed],
                carried(having, documents, users[changed], tags[changed]),
            )
            # A word that was only predicted goes too, if its topic lost a word that it rested on.
            present[changed] &= still | ~(was & ~still).any(axis=1, keepdims=True)
        shape = (len(users), graph.count(Kind.TAG))
        words = sparse(np.nonzero(present)[0], tags[present], shape, probabilities[present])
        left = present.any(axis=1)
        return cls(users[left], stored["weight"].to_numpy()[left], SparseMatrix(words[left]))

    def of_user(self, user: int) -> Ints:
        return np.arange(*np.searchsorted(self.users, [user, user + 1]))

    def mapped(self, users: tuple[int, ...], tags: Ints) -> SparseVector:
        """The users' topics, with p(z | q, u) ∝ p(z | u) Π p(w | z) over the query's tags."""
        topics = np.array([topic for user in users for topic in self.of_user(user)], np.int64)
        odds = np.log(self.weights[topics], dtype=float)
        for tag in tags.tolist():
            odds += np.log(self.words.dot_rows(topics, SparseVector.of([tag])) + UNSEEN)
        chances = np.exp(odds - odds.max(initial=-np.inf))
        return SparseVector.of(topics, chances / chances.sum())

    def query_words(self, users: tuple[int, ...], tags: Ints) -> SparseVector:
        """A weight for each tag: Σ p(z | q, u) p(w | z)."""
        return self.words.sum_rows(self.mapped(users, tags))

    def behind(
        self, state: State, users: tuple[int, ...], tags: Ints, image: int
    ) -> MappedTopic | None:
        """For an explanation: the topic that adds most to an image, or else the likeliest."""
        if not len(topics := self.mapped(users, tags)):
            return None
        fits = self.words.dot_rows(topics.indices, state.items.tfidf.row(image))
        at = np.argmax(topics.values * (fits + 1e-9))
        words = self.words_of(state, int(topics.indices[at]))
        return MappedTopic(", ".join(words[:NAMED]), round(float(topics.values[at]), 4), words)

    def words_of(self, state: State, topic: int) -> list[str]:
        """A topic's words, the likeliest first."""
        tags, words = state.vertices(Kind.TAG), self.words.row(topic)
        return tags.ids(words.top(len(words), tags.visible).indices.tolist())

    def table(self, state: State, user: int | None = None) -> pl.DataFrame:
        """A row for each topic of one user, or of all, with its words from the likeliest down."""
        graph = state.graph
        topics = np.arange(len(self.users)) if user is None else self.of_user(user)
        words = self.words.csr[topics]
        topic = topics[row_numbers(words)]
        cells = pl.DataFrame(
            {
                "topic": topic,
                "user": graph.table(Kind.USER)["id"].gather(self.users[topic]),
                "weight": self.weights[topic].astype(float).round(4),
                "words": graph.table(Kind.TAG)["id"].gather(words.indices),
                "probabilities": words.data.astype(float).round(4),
            }
        ).filter(state.vertices(Kind.TAG).visible[words.indices])
        return (
            cells.sort("topic", "probabilities", "words", descending=[False, True, False])
            .group_by("topic", maintain_order=True)
            .agg(pl.first("user", "weight"), pl.col("words", "probabilities").head(LISTED))
            .select(
                "user",
                rank=pl.int_range(1, pl.len() + 1).over("user"),
                weight="weight",
                name=pl.col("words").list.head(NAMED).list.join(", "),
                words="words",
                probabilities="probabilities",
            )
        )
