"""Each user's topics, and the mapping of a search onto them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from graph.artifacts import Artifact
from graph.model import Kind
from ranking.arrays import Floats, Ints, Sparse, row, row_numbers, sparse
from ranking.hypergraph import Hypergraph
from ranking.search.words.tags import tags_of

UNSEEN = 1e-3  # p(w | z) of a word that is not among a topic's likeliest
NAMED, LISTED = 3, 8  # words in a topic's name, and in its row of a table


@dataclass(frozen=True)
class Mapped:
    """A topic that a search was mapped to."""

    topic: str
    topic_probability: float  # p(z | q, u)
    query_words: list[str]


@dataclass(frozen=True, eq=False)
class Topics:
    """All users' topics, in order of user and then of weight."""

    graph: Hypergraph
    users: Ints
    weights: Floats  # p(z | u)
    words: Sparse  # p(w | z), of the tags that images still show

    @classmethod
    def of(cls, graph: Hypergraph, bundle: Artifact) -> Self:
        users = graph.numbers(Kind.USER, bundle["all_users"]["id"])[bundle["topic_users"]]
        tags = graph.numbers(Kind.TAG, bundle["all_tags"]["id"])[bundle["topic_words"]]
        shown = np.append(tags_of(graph).common, False)  # the last is for a tag that is gone
        present = (bundle["topic_probabilities"] > 0) & shown[tags] & (users >= 0)[:, None]
        shape = (len(users), graph.count(Kind.TAG))
        topics, _ = np.nonzero(present)
        words = sparse(topics, tags[present], shape, bundle["topic_probabilities"][present])
        left = present.any(axis=1)
        return cls(graph, users[left], bundle["topic_weights"][left], words[left])

    def of_user(self, user: int) -> Ints:
        return np.arange(*np.searchsorted(self.users, [user, user + 1]))

    def mapped(self, users: tuple[int, ...], tags: Ints) -> tuple[Ints, Floats]:
        """The users' topics, and p(z | q, u) ∝ p(z | u) Π p(w | z) over the query's tags."""
        topics = np.array([topic for user in users for topic in self.of_user(user)], np.int64)
        odds = np.log(self.weights[topics], dtype=float)
        for i, topic in enumerate(topics):
            own = dict(zip(*(part.tolist() for part in row(self.words, topic)), strict=True))
            odds[i] += np.log([own.get(tag, 0) + UNSEEN for tag in tags.tolist()]).sum()
        chances = np.exp(odds - odds.max(initial=-np.inf))
        return topics, chances / chances.sum()

    def query_words(self, users: tuple[int, ...], tags: Ints) -> Floats:
        """A weight for every tag: Σ p(z | q, u) p(w | z)."""
        topics, chances = self.mapped(users, tags)
        weights = np.zeros(self.words.shape[1], np.float32)
        for topic, chance in zip(topics, chances, strict=True):
            words, probabilities = row(self.words, topic)
            weights[words] += chance * probabilities
        return weights

    def behind(self, users: tuple[int, ...], tags: Ints, image: int) -> Mapped | None:
        """For an explanation: the topic that adds most to an image, or else the likeliest."""
        topics, chances = self.mapped(users, tags)
        if not len(topics):
            return None
        fits = self.words[topics] @ tags_of(self.graph).profiles[[image]].toarray()[0]
        at = np.argmax(chances * (fits + 1e-9))
        words = self.words_of(topics[at])
        return Mapped(", ".join(words[:NAMED]), round(float(chances[at]), 4), words)

    def words_of(self, topic: int) -> list[str]:
        """A topic's words, the likeliest first."""
        tags, probabilities = row(self.words, topic)
        return tags_of(self.graph).names(tags[np.argsort(-probabilities, kind="stable")])

    def table(self, user: int | None = None) -> pl.DataFrame:
        """A row for each topic of one user, or of all, with its words from the likeliest down."""
        topics = np.arange(len(self.users)) if user is None else self.of_user(user)
        words = self.words[topics]
        cells = pl.DataFrame(
            {
                "topic": row_numbers(words),
                "words": self.graph.table(Kind.TAG)["id"].gather(words.indices),
                "probabilities": words.data.astype(float).round(4),
            }
        )
        cells = cells.sort("topic", "probabilities", "words", descending=[False, True, False])
        users = self.users[topics]
        return (
            cells.group_by("topic", maintain_order=True)
            .agg(pl.all().head(LISTED))
            .select(
                user=self.graph.table(Kind.USER)["id"].gather(users),
                rank=pl.Series(topics - np.searchsorted(self.users, users) + 1),
                weight=pl.Series(self.weights[topics].astype(float).round(4)),
                name=pl.col("words").list.head(NAMED).list.join(", "),
                words="words",
                probabilities="probabilities",
            )
        )
