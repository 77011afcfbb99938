"""What the words of a search were meant to be: typos, missing spaces and unfinished words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import OSA

from graph.model import Kind
from ranking.data.text_index import words_of
from ranking.search.compounds import compounds_of, parts_of
from ranking.search.lexicon import Lexicon
from ranking.search.parsing import is_filler
from ranking.search.word_forms import numbers_of, same_stem

SHORTEST = 4  # letters of a word that is looked for at the end of longer ones
TWO_EDITS = 8  # letters of a word that may be two edits off
# How likely each mistake is, beside a slip: two letters swapped, or one left out or doubled.
OTHER_EDIT, FIRST_LETTER, SECOND_EDIT, UNFINISHED, NEVER_TOGETHER = 0.1, 0.3, 0.003, 0.3, 0.05
# A word that some images have is a typo if another is so much more used, and so few people use it.
TYPO_RATIO, TYPISTS, SHORTEST_TYPO = 10, 3, 5
COMPARED = 5  # candidates whose images are counted


@dataclass(frozen=True)
class Reading:
    """What a word that no image has may stand for: other words, or any of some terms."""

    words: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()


def reading_of(lexicon: Lexicon, word: str) -> Reading | None:
    """By a noisy channel: the reading with the most images, times the chance of its mistake."""
    return max(_readings(lexicon, word), key=lambda each: each[0], default=(0, None))[1]


def _readings(lexicon: Lexicon, word: str) -> Iterator[tuple[float, Reading]]:
    for chance, other in _corrections(lexicon, word):
        if _is_safe(word, chance) and (images := len(lexicon.images([other]))):
            yield chance * images, Reading(tuple(words_of(lexicon.spelling(other))))
    if parts := parts_of(lexicon, word, shortest=2):
        content = [part for part in parts if not is_filler(part)]
        if together := len(lexicon.with_all(content)):
            unlikely = len(parts) - 2 + (content != parts)
            yield together * OTHER_EDIT**unlikely, Reading(tuple(parts))
        elif all(len(part) >= SHORTEST and len(lexicon.images([part])) for part in content):
            yield NEVER_TOGETHER, Reading(tuple(parts))
    longer = lexicon.starting_with(word) if len(word) >= SHORTEST - 1 and word.isalpha() else []
    if len(word) >= SHORTEST:
        longer += [each for each in lexicon.containing(word) if each.endswith(word)]
    for chance, terms in (
        (0.9, same_stem(lexicon, word)),
        (UNFINISHED, [*longer, *compounds_of(lexicon, word)]),
    ):
        if images := len(lexicon.images(terms)):
            most_used = sorted({*terms}, key=lambda term: (-lexicon.uses(term), term))
            yield chance * images, Reading(terms=tuple(most_used))


def _corrections(lexicon: Lexicon, word: str, least_uses: float = 0) -> list[tuple[float, str]]:
    """The likeliest words that this is a typo of, each with the chance of that typo."""
    if len(word) < SHORTEST - 1 or any(map(str.isdigit, word)):
        return []
    close = lexicon.near(word, 1 + (len(word) >= TWO_EDITS and not least_uses), least_uses)
    found = [(_chance(word, other), other) for other in close]
    return sorted(found, key=lambda each: (-each[0] * lexicon.uses(each[1]), each[1]))[:COMPARED]


def _is_safe(word: str, chance: float) -> bool:
    """A short word with another letter in it is as likely a word that the collection lacks."""
    if chance > OTHER_EDIT:
        return True
    return len(word) >= SHORTEST_TYPO + (chance < OTHER_EDIT)


def suggestion(lexicon: Lexicon, word: str) -> str | None:
    """What a word may be a typo of, where that is too unsure to be searched for."""
    others = (other for _, other in _corrections(lexicon, word) if len(lexicon.images([other])))
    return next(map(lexicon.spelling, others), None)


def _chance(typed: str, meant: str) -> float:
    if OSA.distance(typed, meant) > 1:
        return SECOND_EDIT
    doubled = (meant[: at + 1] + meant[at:] for at in range(len(meant)))
    is_slip = len(typed) < len(meant) or sorted(typed) == sorted(meant) or typed in doubled
    return (1 if is_slip else OTHER_EDIT) * (1 if typed[0] == meant[0] else FIRST_LETTER)


def usual_spelling(lexicon: Lexicon, word: str) -> tuple[str, bool] | None:
    """The word that this is a typo of although some images have it, and whether that is sure."""
    if len(word) < SHORTEST_TYPO:
        return None
    numbers = numbers_of(word)
    uses = sum(map(lexicon.uses, [word, *numbers]))
    if not uses and len(tags := lexicon.tags(word).top(1)) and tags.values[0] == 1:
        (main,) = lexicon.state.vertices(Kind.TAG).ids(tags.indices.tolist())
        merged = "".join(words_of(main))
        return None if merged == word or not len(lexicon.images([word])) else (merged, True)
    for chance, other in _corrections(lexicon, word, TYPO_RATIO * max(uses, 1)):
        if other in numbers or chance < OTHER_EDIT or not len(lexicon.images([other])):
            continue
        owners = lexicon.state.items.owner_of[lexicon.images([word]).indices]
        typists = max(TYPISTS, lexicon.uses(other) / TYPO_RATIO**2)
        is_likely = len(np.unique(owners)) <= typists and not lexicon.differ_in_company(word, other)
        # Swapping two letters makes another word of few but short ones, such as `trail`.
        is_swap = len(word) > SHORTEST_TYPO and sorted(word) == sorted(other)
        if is_likely or is_swap:
            return other, is_likely and is_swap
    return None


def tag_meant(lexicon: Lexicon, words: Sequence[str]) -> list[str]:
    """The tag of several words that these are one edit from, if no image has them all.

    So a typo is found even where it makes another word, as in `classic rack`.
    """
    content = [word for word in words if not is_filler(word)]
    if len(joined := "".join(words)) < SHORTEST_TYPO or lexicon.has(joined):
        return []
    if any(map(lexicon.has, numbers_of(joined))) or (content and len(lexicon.with_all(content))):
        return []
    for chance, other in _corrections(lexicon, joined, least_uses=1):
        meant = words_of(lexicon.spelling(other))
        if len(meant) == len(words) and chance > SECOND_EDIT and len(lexicon.images([other])):
            return meant
    return []
