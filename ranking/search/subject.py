"""What the words of a search look like, by the model and by the collection's own examples."""

import numpy as np
from propcache.api import cached_property

from ranking.data.arrays import Floats, Ints, Mask
from ranking.data.query import Query
from ranking.data.state import State
from ranking.data.text_index import words_of
from ranking.data.vectors import SparseVector
from ranking.search.interpretation import interpret
from ranking.search.lexicon import Lexicon
from ranking.search.matching import Match
from ranking.search.prompts import narrowed, wanted
from ranking.search.zero_shot import CLEAR, Prompt

ANOTHER_SUBJECT = 4.0  # log-odds by which a word as typed beats its correction, if it is no typo
# Rocchio's weights for the pictures of the text matches, and for the model's own best.
MATCHES, BEST = 30.0, 25.0
EXAMPLES, FEW, FEEDBACK = 200, 2, 10  # matches that are read, that count half, and best pictures
DOUBTED, DOUBT = 0.2, 2.5  # below this agreement, the best picture needs this margin
NARROWER = 0.5  # by which `black bear` fits a black bear better than `bear` does, at least
UNSAID = 3.0  # what a picture loses if people tagged it, but not with a word that they do use


def reading(state: State, query: Query) -> tuple[bool, Prompt | None]:
    """Whether the words stay as they were typed, and the text that the pictures are to show.

    A typo shows nothing, or the same as its correction. `cascade` shows what `arcade` does not.
    """
    if not (query.texts and (text := wanted(query.words, {}))):
        return False, None
    typed = Prompt(text, query.texts, state.pictures)
    if (guessed := wanted(query.words, interpret(Lexicon(state), query.words).guesses)) == text:
        return False, typed
    # Real words are no typos, unless they begin a longer one or are nearly a tag of several words.
    is_tag = " " in text and Lexicon(state).uses("".join(words_of(guessed)))
    if text in query.texts.familiar and not (is_tag or guessed.startswith(text.lower())):
        return True, typed
    meant = Prompt(guessed, query.texts, state.pictures)
    if typed.margin > 0 and not typed.names_a_person:
        best = typed.best.where(typed.best.values >= typed.best.values.max() - 1)
        lead = np.mean(best.values - meant.fit_of(best.indices))
        if lead > ANOTHER_SUBJECT / len(text.split()):
            return True, typed
    return False, meant


class Subject:
    """A prompt, with what the images that have its words say of it."""

    def __init__(self, state: State, prompt: Prompt, match: Match) -> None:
        self._state, self._words, self.prompt = state, match.words, prompt
        # Those that have the words only in a compound or by a stem may be about something else.
        best = match.images.compress(match.coverage == match.coverage.max(initial=0))
        self.matches = np.intersect1d(match.with_all_words, best, assume_unique=True)

    @cached_property
    def is_shown(self) -> bool:
        """No picture says who someone is. Nor does it say where, better than texts that know."""
        prompt = self.prompt
        if prompt.names_a_person or (self._words and prompt.names_a_place):
            return False
        return prompt.margin > DOUBT * (len(self.matches) > 0 and self.agreement < DOUBTED)

    @cached_property
    def agreement(self) -> float:
        """Of the best pictures that people have described, the share that has the words."""
        best = self.prompt.best.indices
        carrying = np.isin(best, self.matches)
        return float((carrying.sum() + 0.5) / ((carrying | self._is_tagged(best)).sum() + 1))

    @cached_property
    def weights(self) -> Floats:
        """The text's embedding after relevance feedback (Rocchio, 1971)."""
        pictures = self._state.pictures
        examples = SparseVector.of(self.matches[pictures.has(self.matches)]).sample(EXAMPLES)
        pull = (pictures.rows(examples.indices) - pictures.mean).sum(axis=0)
        weights = self.prompt.weights + MATCHES * pull / (len(examples) + FEW)
        rows = pictures.rows(self.prompt.best.indices)
        best = rows[np.argsort(-rows @ weights, kind="stable")[:FEEDBACK]]
        return np.asarray(weights + BEST * (best - pictures.mean).sum(axis=0) / FEEDBACK)

    def score(self, images: Ints, rows: Floats) -> Floats:
        """How well each picture fits, in log-odds up to a constant."""
        scores: Floats = rows @ self.weights
        if len(self.matches):
            scores -= UNSAID * (self._is_tagged(images) & ~np.isin(images, self.matches))
        return scores

    def levels(self, images: Ints, rows: Floats) -> Ints:
        """2 for a picture that shows it clearly, 1 for one that may, and 0 for the others."""
        if not self.is_shown:
            return np.zeros(len(images), np.int64)
        fits = self.prompt.fit(rows)
        levels = np.searchsorted([self.prompt.shown, self.prompt.clear], fits)
        if len(self._towns):  # a church in Prague is not one in Dresden, however it looks
            places = self._state.items.place_of[images]
            levels[(places >= 0) & ~np.isin(places, self._towns)] = 0
        return levels

    @cached_property
    def _towns(self) -> Ints:
        return Lexicon(self._state).towns(self._words)

    def _is_tagged(self, images: Ints) -> Mask:
        return self._state.items.is_tagged[images]


class Exclusion:
    """A `-word`, as pictures show it."""

    def __init__(self, state: State, query: Query, text: str) -> None:
        texts, rest = query.texts, wanted(query.words, {}) or text
        assert texts is not None
        self._own, self._narrowed, self._rest = (
            Prompt(each, texts, state.pictures)
            for each in (text, narrowed(query.words, text), rest)
        )

    def is_shown_by(self, rows: Floats) -> Mask:
        own = self._own
        if own.names_a_person or own.names_a_place:
            return np.zeros(len(rows), bool)
        as_a_quality = self._narrowed.fit(rows) > np.maximum(self._rest.fit(rows) + NARROWER, CLEAR)
        return np.asarray(as_a_quality | ((own.fit(rows) > own.clear) & (own.margin > 0)))
