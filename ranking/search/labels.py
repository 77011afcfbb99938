"""The words that could head a group of search results, and how good a heading each would make."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from graph.descriptive import is_descriptive
from graph.model import Kind
from graph.text import BY_DISTANCE
from ranking.data.arrays import Floats, Ints, Mask, mask_of, sparse
from ranking.data.state import State
from ranking.data.text_index import words_of, words_of_each
from ranking.lists.answers import Result
from ranking.search.lexicon import Lexicon
from ranking.search.matching import Match
from ranking.search.parsing import is_filler
from ranking.search.specificity import specificity
from ranking.search.word_forms import numbers_of

SIGHT, TOWN = 1.2, 0.7  # the quality of their names. That of any other label is below 1
ALL_THERE = 0.8  # of the results with a place: a town that has more tells none apart
LONGEST_NAME = 4  # neighbouring words of a title that may spell a tag
READABLE = 14  # letters without a space. A longer label is most likely words run together
TYPICAL = 4  # times as common on the matches as elsewhere, from which a label belongs to them
BROAD = 0.25  # the cosine between the images of a label and those of the search
WIDELY_USED = 5  # people, from whom on a word is everybody's


@dataclass(frozen=True, eq=False)
class Label:
    term: str  # folded, and without spaces
    text: str  # as a heading shows it
    word: str | None  # the tag or the word of a title, unless it is a place
    having: Mask  # which results it is true of
    quality: float
    is_broad: bool = False  # it goes with the search so closely that it may be another word for it


def labels_of(state: State, found: Match, results: Sequence[Result]) -> list[Label]:
    """The results' places, descriptive tags and words of titles, less the search's own words."""
    lexicon, tags = Lexicon(state), state.vertices(Kind.TAG)
    ids = sorted({tag for result in results for tag in result.tags})
    terms_of = {tag: "".join(words) for tag, words in zip(ids, words_of_each(ids), strict=True)}
    words = {word: word for word in _title_words(lexicon, results)}
    descriptive = set(tags.ids(n for n in tags.numbers(ids).tolist() if tags.descriptive[n]))
    words |= {terms_of[tag]: tag for tag in ids if tag in descriptive}
    spelled = [_spellings(result.title) for result in results]
    held = [{*map(terms_of.get, r.tags), *own} for r, own in zip(results, spelled, strict=True)]
    written = {term: text for own in spelled[::-1] for term, text in own.items() if " " in text}
    labels = []
    terms = [term for term in words if term and not restates(term, found)]
    for term, quality, is_broad in zip(terms, *_judged(lexicon, found, terms), strict=True):
        text, forms = written.get(term, words[term]), _forms(term)
        having = np.array([not forms.isdisjoint(own) for own in held])
        labels.append(Label(term, text, words[term], having, quality * readability(text), is_broad))
    return [*_places(found, results, held), *labels]


def _places(found: Match, results: Sequence[Result], held: list[set[Any]]) -> Iterator[Label]:
    """The sights and towns in the names of the results' places.

    A result whose place is unknown belongs to one if its tags or its title spell the name.
    """
    parts = [_parts(result.place or "") for result in results]
    qualities = {name: SIGHT if at == 0 else TOWN for own in parts for at, name in enumerate(own)}
    placed = sum(bool(result.place) for result in results)
    for name, quality in qualities.items():
        term = "".join(words_of(name))
        is_everywhere = quality == TOWN and sum(name in own for own in parts) > ALL_THERE * placed
        if term and not term[0].isdigit() and not restates(term, found) and not is_everywhere:
            pairs = zip(results, parts, held, strict=True)
            having = [name in own if r.place else term in terms for r, own, terms in pairs]
            yield Label(term, name, None, np.array(having), quality)


def _parts(place: str) -> list[str]:
    """The sight and the town of "near Zwinger, Dresden". A photo 2 km from a sight is not at it."""
    first, *others = re.sub("^(near|central) ", "", place).split(", ")
    return ["" if re.match(BY_DISTANCE, first) else first, *others]


def _title_words(lexicon: Lexicon, results: Sequence[Result]) -> list[str]:
    """Where people tag, a word that nobody ever gave as a tag is no subject."""
    words = {word for result in results for word in words_of(result.title or "")}
    texts = pl.Series(sorted(word for word in words if len(word) > 2), dtype=pl.String)
    described = [word for word in texts.filter(is_descriptive(texts)) if word.isalpha()]
    if not any(result.tags for result in results):
        return described
    return [word for word in described if (lexicon.tags(word).values == 1).any()]


def _forms(term: str) -> set[str]:
    return {term, *numbers_of(term)}


def _spellings(text: str | None) -> dict[str, str]:
    """Each short run of a text's words as one term, with the way that it is written there."""
    runs = {}
    for part in re.split(r"[,;:/()|]| - ", text or ""):
        tokens = [token.strip("\"'.!?“”„") for token in part.split()]
        folded = ["".join(words_of(token)) for token in tokens]
        for start in range(len(tokens)):
            for stop in range(start + 1, min(start + LONGEST_NAME, len(tokens)) + 1):
                runs["".join(folded[start:stop])] = " ".join(tokens[start:stop])
    return {word: word for word in words_of(text or "")} | runs


def restates(term: str, found: Match) -> bool:
    """Whether a term is only the search's own words, which tell no result from another."""
    own = sorted({form for word in found.words for form in _forms(word)}, key=len, reverse=True)
    if not own:
        return False
    rests = re.split("|".join(map(re.escape, own)), term)
    return len(rests) > 1 and all(len(rest) < 3 or is_filler(rest) for rest in rests)


def readability(text: str) -> float:
    longest = max(map(len, text.split()))
    return min(READABLE / longest, 1) ** 4 * (0.3 if text.isascii() and len(text) < 4 else 1)


def _judged(lexicon: Lexicon, found: Match, terms: list[str]) -> tuple[Floats, Mask]:
    """Each term's quality, and whether it is broad.

    A good label is one that several people give some of their matching photos, and few others.
    One that most matches have is another word for the search, or says where all of them are.
    """
    owner_of = lexicon.state.items.owner_of
    # Photos of unknown owners count as different people's.
    people = np.where(owner_of < 0, -1 - np.arange(len(owner_of)), owner_of)
    is_found = mask_of(len(owner_of), found.images)
    images: list[Ints] = [lexicon.images([term]).indices for term in terms]
    rows = np.arange(len(terms)).repeat([len(each) for each in images])
    having = sparse(rows, np.concatenate([rows[:0], *images]), (len(terms), len(owner_of)))
    users = np.array([len(np.unique(people[each[is_found[each]]])) for each in images])
    matches = np.array([is_found[each].sum() for each in images])
    among = matches / np.array([max(len(each), 1) for each in images])
    everyone = max(len(np.unique(people[found.images])), 1)
    agreed = np.minimum(users / np.clip(everyone / 10, 2, WIDELY_USED), 1)
    typical = np.minimum(among / np.clip(TYPICAL * is_found.mean(), 1e-9, 1), 1) ** 0.5
    partial = 1 - (matches / (len(found.images) + 1)) ** 2
    cosines = np.sqrt(among * matches / max(len(found.images), 1))
    return specificity(having, owner_of) ** 2 * agreed * typical * partial, cosines >= BROAD
