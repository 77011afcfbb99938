"""The texts of a search that the image-text model must embed before the search runs."""

from collections.abc import Mapping
from itertools import takewhile

from ranking.data.state import State
from ranking.search.interpretation import interpret
from ranking.search.lexicon import Lexicon
from ranking.search.parsing import is_filler, is_stop_word, parse

# A text that lies nearer to the first group of a pair than to the second is a name of that kind.
PEOPLE = ("jessica", "robert"), ("a photo", "girl")
PLACES = ("hamburg", "denver", "spain"), ("a photo",)
YARDSTICKS = tuple(dict.fromkeys(text for group in (*PEOPLE, *PLACES) for text in group))
MOST_EXCLUDED = 4  # exclusions that are also looked for in the pictures


def prompts_of(state: State, search: str) -> list[str]:
    if not (prompts := first_prompts(search)):
        return []
    return [*prompts, wanted(search, interpret(Lexicon(state), search).guesses)]


def first_prompts(search: str) -> list[str]:
    """Those that do not depend on the collection."""
    both = [narrowed(search, text) for text in unwanted(search)]
    texts = [text for text in (wanted(search, {}), *unwanted(search), *both) if text]
    return [*texts, *YARDSTICKS] if texts else []


def wanted(search: str, guesses: Mapping[str, str]) -> str:
    """What is looked for, as it was typed but for the `guesses`, and without "photos of"."""
    clauses = [clause for clause in parse(search)[0] if not clause.is_excluded]
    opening = list(takewhile(lambda clause: all(map(is_filler, clause.words)), clauses))
    if not all(is_stop_word(word) for clause in opening for word in clause.words):
        clauses = clauses[len(opening) :] or clauses
    return " ".join(
        clause.typed
        if clause.is_quoted or guesses.keys().isdisjoint(clause.words)
        else " ".join(guesses.get(word, word) for word in clause.words)
        for clause in clauses
    )


def narrowed(search: str, exclusion: str) -> str:
    """`black bear` for `bear -black`. The model knows a quality poorly by itself."""
    return f"{exclusion} {wanted(search, {})}".strip()


def unwanted(search: str) -> list[str]:
    return [clause.typed for clause in parse(search)[0] if clause.is_excluded][:MOST_EXCLUDED]
