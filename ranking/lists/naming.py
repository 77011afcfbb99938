"""What a reason may name, and how it reads there."""

import re

import numpy as np
from rapidfuzz import fuzz

from graph.model import Kind
from graph.text import at_place
from ranking.data.arrays import Ints, Mask, lookup
from ranking.data.state import State

NAMED = 3  # things in one phrase
LONGEST = 60  # characters of their names, unless the first alone has more
ALIKE = 72  # in 100: two tags with so many letters in common read as one word
EVERYWHERE, MANY_IMAGES = 0.15, 100  # a tag on this share of so many images tells none apart

# A number, a Flickr id, a hash, coordinates or a camera's file name tell a reader nothing.
_OPAQUE = re.compile(
    r"\d+(@N\d+)?|[0-9a-f-]{16,}|[\d.]+[NS][\d.]+[EW](-\d+)?|_?[A-Z]{1,4}[_ -]?\d{4,}(\.\w+)?"
)
_FRAGMENT = re.compile(r"[a-z]{1,2}")  # such as `st`, from a name that was typed as several tags
_PLACE_SLOT = re.compile(r"(?:\b(at|in) )?\{names\}")


def label(state: State, kind: Kind, number: int) -> str | None:
    """What a reader knows a vertex by. An image's id will not do."""
    known = state.vertices(kind).properties(number)
    name: str = known["name"] or known["title"] or ("" if kind is Kind.IMAGE else known["id"])
    if not name or (_FRAGMENT if kind is Kind.TAG else _OPAQUE).fullmatch(name):
        return None
    return " ".join(name.split())


def labels(state: State, kind: Kind, numbers: Ints) -> dict[int, str]:
    """The first few of these vertices that can be told apart, with their names.

    Of two tags such as `tower` and `leaningtower`, or `museo` and `museum`, the first is kept.
    Only one place is named, as a place's name has commas of its own.
    """
    chosen: dict[int, str] = {}
    for number in numbers[: 4 * NAMED].tolist():
        name = label(state, kind, number)
        if not name or any(_repeats(kind, name, other) for other in chosen.values()):
            continue
        if chosen and len(name) + sum(map(len, chosen.values())) > LONGEST:
            break
        chosen[number] = name
        if len(chosen) == NAMED or kind is Kind.PLACE:
            break
    return chosen


def _repeats(kind: Kind, name: str, other: str) -> bool:
    short, long = sorted((name, other), key=len)
    if kind is not Kind.TAG or len(short) <= 3:
        return short == long
    return short in long or fuzz.ratio(short, long) >= ALIKE


def is_telling(state: State, tags: Ints) -> Mask:
    """Which of these tags are not all over the collection, as a city's name is on its own site."""
    images = state.graph.count(Kind.IMAGE)
    frequencies = lookup(state.base.items.tag_frequencies, tags)
    return np.asarray(frequencies < max(EVERYWHERE * images, MANY_IMAGES))


def for_place(template: str, name: str) -> str:
    """`template` in the words that suit a name such as "near Zwinger" at `{names}`."""
    if at_place(name) != name:
        return template
    return _PLACE_SLOT.sub(lambda slot: "{names}" if slot[1] else "a spot {names}", template)
