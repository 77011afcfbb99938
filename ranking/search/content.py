"""What the pictures add to a search: which images they find, in which tiers, and how well."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graph.model import Kind
from ranking.data.arrays import Floats, Ints, Mask
from ranking.data.query import Query
from ranking.data.state import State
from ranking.search.example import Example
from ranking.search.matching import Match
from ranking.search.parsing import parse
from ranking.search.prompts import unwanted
from ranking.search.subject import Exclusion, Subject
from ranking.search.zero_shot import Prompt

DEPTH = 500  # the nearest pictures that a list is chosen from, or twice its length
WINDOW = 15.0  # log-odds below the best candidate, where a picture stops counting
STAND_IN = 12.0  # of those, what a picture that fits usually has
TRUST = 14.0  # log-odds that the words add where pictures that fit them seldom have them
UNLIKE = "No picture looks like it."
UNEMBEDDED = "Without embeddings, a picture finds only the same object again."


@dataclass(frozen=True, eq=False)
class Content:
    state: State
    query: Query
    match: Match
    subject: Subject | None  # of the words
    example: Example | None
    excluded: list[Exclusion]

    @classmethod
    def of(cls, state: State, query: Query, match: Match, prompt: Prompt | None) -> Self | None:
        """None where pictures have nothing to say, which leaves the search to the texts."""
        example = Example(state, query) if query.has_picture or query.of(Kind.IMAGE) else None
        subject = Subject(state, prompt, match) if prompt else None
        # The pictures still order what the texts find for `paris at night`, if not for `paris`.
        is_partial = len(match.images) > len(match.with_all_words) or not match.is_whole
        if subject and not (subject.is_shown or example or (match.words and is_partial)):
            subject = None
        excluded = [Exclusion(state, query, text) for text in unwanted(query.words) if query.texts]
        if subject or example or excluded:
            return cls(state, query, match, subject, example, excluded)
        return None

    @property
    def is_scored(self) -> bool:
        return bool(self._parts)

    def notes(self) -> list[str]:
        """On what was not found. A word that no text has is not missed if pictures show it."""
        has_phrase = any(c.is_quoted and not c.is_excluded for c in parse(self.query.words)[0])
        is_shown = self.subject and self.subject.is_shown
        is_made_up = is_shown or (self.example and self.match.is_whole)
        notes = [] if is_made_up and not has_phrase else self.match.misses
        return notes + [UNEMBEDDED] * bool(self.example and self.example.weights is None)

    def lack(self, by_words: Ints) -> str | None:
        """Why a list is empty, if it is for want of pictures like the example."""
        is_lacking = (
            self.example and not self.tiers(by_words, np.ones(len(by_words), bool), 1).any()
        )
        return UNLIKE if is_lacking else None

    def tiers(self, by_words: Ints, allowed: Mask, k: int) -> Ints:
        """A picture that clearly shows the words is as good as a text that has them all, and one
        that may show them is better than a text with some. With an example, both together lead."""
        tiers = 2 * by_words.astype(np.int32)
        whole = tiers[self.match.with_all_words]
        top = int(tiers.max(initial=0)) + (0 if len(whole) else 2)
        doubtful = int(whole.min(initial=top)) - 1
        images = self._nearest(allowed, max(DEPTH, 2 * k))
        rows = self._rows(images)
        if self.subject:
            by_picture = np.array([0, doubtful, top])[self.subject.levels(images, rows)]
            tiers[images] = np.maximum(tiers[images], by_picture)
        if self.example:
            alike = self.example.levels(images, rows)
            both = (alike > 0) & (tiers[images] >= doubtful)
            tiers[images] = np.where(alike > 0, top + alike + 2 * both, tiers[images])
            tiers[self.example.own] = 0
        tiers *= allowed
        for exclusion in self.excluded:
            images = np.flatnonzero(tiers)
            tiers[images[exclusion.is_shown_by(self._rows(images))]] = 0
        return tiers

    def candidates(self, allowed: Mask) -> Ints:
        images = np.flatnonzero(allowed)
        return images if len(images) <= 4 * DEPTH else self._nearest(allowed, DEPTH)

    def by_picture(self, images: Ints) -> Floats:
        """The log-odds that each image's picture adds: `WINDOW` for the best, and towards 0."""
        rows, scores = self._rows(images), np.zeros(len(images), np.float32)
        for part in self._parts:
            scores += part.score(images, rows)
        is_seen = rows.any(axis=1) | (scores > 0)
        above = scores - scores[is_seen].max(initial=-1e9) + WINDOW
        return np.asarray(np.logaddexp(0, np.minimum(above, WINDOW)) * is_seen)

    def by_words(self, images: Ints) -> Floats:
        """The log-odds that having all the words adds. They say little that the picture does not
        for `zebra`, and much for `sky`."""
        trust = TRUST * (1 - self.subject.agreement) ** 2 if self.subject else 0.0
        return np.asarray(trust * self._have_words(images))

    def for_no_picture(self, images: Ints) -> Floats:
        """What a text match without an embedding gets in place of `by_picture`."""
        if not self.subject:
            return np.zeros(len(images), np.float32)
        return np.asarray(STAND_IN * (self._have_words(images) & ~self.state.pictures.has(images)))

    def for_no_words(self, images: Ints) -> Floats:
        """1 for a picture that clearly shows the words but lacks them, and so all that tags add."""
        if not self.subject:
            return np.zeros(len(images), np.float32)
        is_clear = self.subject.levels(images, self._rows(images)) > 1
        return np.asarray(is_clear & ~self._have_words(images), np.float32)

    def describe(self, image: int) -> list[str]:
        """What its picture was found to look like."""
        images = np.array([image])
        rows, likenesses = self._rows(images), []
        if self.subject:
            likenesses.append((self.subject.levels(images, rows), f"“{self.subject.prompt.text}”"))
        if self.example:
            likenesses.append((self.example.levels(images, rows), "your picture"))
        return [
            f"looks {'like' if level > 1 else 'a little like'} {what}"
            for (level,), what in likenesses
            if level
        ]

    @property
    def _parts(self) -> list[Subject | Example]:
        return [part for part in (self.subject, self.example) if part]

    def _have_words(self, images: Ints) -> Mask:
        return np.isin(images, self.subject.matches if self.subject else [])

    def _nearest(self, allowed: Mask, count: int) -> Ints:
        vectors = [part.weights for part in self._parts if part.weights is not None]
        vectors += [vectors[0] + vectors[1]] if len(vectors) > 1 else []
        found = [self.state.pictures.nearest(vector, count, allowed).indices for vector in vectors]
        found += [self.example.look_alikes] if self.example else []
        return np.unique(np.concatenate([np.empty(0, np.int64), *found]))

    def _rows(self, images: Ints) -> Floats:
        pictures = self.state.pictures
        return pictures.rows(images) if pictures else np.zeros((len(images), 0), np.float32)
