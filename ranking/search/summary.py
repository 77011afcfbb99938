"""Search results grouped by what they show and where, with near-duplicates folded away.

The heading comes first, and its group is the results that it is true of.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graph.model import Kind
from ranking.data.arrays import Ints, Mask
from ranking.data.query import Query
from ranking.data.state import State
from ranking.lists.answers import Result, SummaryGroup
from ranking.lists.look_alikes import Repeats
from ranking.lists.selection import near_duplicates
from ranking.search.labels import Label, labels_of
from ranking.search.picture_groups import look_alike_groups, with_predicted
from ranking.search.retrieval import Retrieval
from ranking.search.tensor_model import RMTF
from ranking.search.topics import LISTED, NAMED

COMPARED = 200  # an image is held against this many of the latest that are shown
GOOD, ALONE = 0.28, 0.65  # the least quality of a label over several results, and over one
FAINT = 1e-3  # and where no label is good
COMMON, NEARLY_ALL = 0.5, 0.85  # shares of the results
OWN = 0.6  # of the results with a label, the least share that must be in the group that it heads
TOPICAL = 1.5  # what being a word of the user's topics multiplies a label's quality by
OTHERS, LIKE_IT = "Other photos", "Like your picture"


def summarise(
    state: State, query: Query, numbers: Ints, results: Sequence[Result], trained: bool = True
) -> tuple[SummaryGroup, ...]:
    """`results` describe the images `numbers`. Groups come in the order of their best image, but
    for the last, which has the results that no label sets apart."""
    folded = _fold(state, numbers)
    shown, repeats = [results[at] for at in folded], np.array(list(folded.values()))
    found = Retrieval(state, query).match
    labels = labels_of(state, found, shown)
    images = numbers[list(folded)]
    if trained and state.pictures:
        labels = with_predicted(state, found, labels, images, shown)
    if trained and query.of(Kind.USER):
        topical = state.models[RMTF].topics.query_words(query.of(Kind.USER), found.tags)
        liked = state.vertices(Kind.TAG).ids(topical.top(LISTED).indices.tolist())
        labels = [
            replace(label, quality=TOPICAL * label.quality) if label.word in liked else label
            for label in labels
        ]
    chosen = _cover(labels, len(shown), GOOD)
    if not any(members.sum() > 1 for _, members in chosen):
        chosen = _cover(labels, len(shown), FAINT)
    if state.pictures:
        ungrouped = ~np.any([np.zeros(len(shown), bool), *(each for _, each in chosen)], axis=0)
        chosen += look_alike_groups(state, images, shown, ungrouped)
    chosen.sort(key=lambda group: group[1].argmax())
    groups, left = list[SummaryGroup](), np.ones(len(shown), bool)
    for label, members in [*chosen, (None, left)]:
        if own := tuple(shown[at] for at in np.flatnonzero(members)):
            place = own[0].place if len({result.place for result in own}) == 1 else None
            others = OTHERS if groups else found.corrected or query.words or LIKE_IT
            title = _title(label, own) if label else others
            words = _shared_words(labels, label, members) if label else ()
            groups.append(SummaryGroup(title, own, words, place, int(repeats[members].sum())))
            left &= ~members
    return tuple(groups)


def _title(label: Label, results: Sequence[Result]) -> str:
    """A sight is named with its town if all the results are there, and "near" if some only are."""
    places = {result.place or "" for result in results}
    if label.word is None:
        if len(places) == 1 and min(places).removeprefix("near ").startswith(f"{label.text},"):
            return min(places)
        if any(place.startswith(f"near {label.text}") for place in places):
            return f"near {label.text}"
    return label.text


def _fold(state: State, images: Ints) -> dict[int, int]:
    """The positions of the images to show, each with the number of later ones that repeat it."""
    folded: dict[int, int] = {}
    items, repeats, shown_as = state.items, Repeats(state), dict[int, int]()
    for at, image in enumerate(images.tolist()):
        earlier = list(folded)[-COMPARED:]
        first = next((i for i in earlier if near_duplicates(items, images[i], image)), at)
        if first == at and (original := repeats.original(image)) is not None:
            first = shown_as[original]
        shown_as[image] = first
        folded[first] = folded.get(first, -1) + 1
    return folded


def _cover(labels: list[Label], count: int, least: float) -> list[tuple[Label, Mask]]:
    """Labels with their groups, by a greedy cover of the results."""
    usable = [each for each in labels if each.quality >= least and each.having.mean() < NEARLY_ALL]
    having = np.array([label.having for label in usable], bool).reshape(len(usable), count)
    # What most results have may be another word for the search. It goes last, and heads a group
    # only if the other groups are all but free of it.
    is_common = (having.mean(axis=1) > COMMON) | np.array([each.is_broad for each in usable], bool)
    quality = np.array([label.quality for label in usable]) * np.where(is_common, FAINT, 1)
    own = np.where(is_common, NEARLY_ALL, OWN)
    groups, left = list[tuple[Label, Mask]](), np.ones(count, bool)
    while len(groups) < 2 * count**0.5:
        sizes = having[:, left].sum(axis=1)
        shares = sizes / np.maximum(having.sum(axis=1), 1)
        gains = quality * sizes**0.5 * shares * (shares >= own) * ((sizes > 1) | (quality >= ALONE))
        if not gains.any():
            break
        best = usable[int(gains.argmax())]
        groups.append((best, best.having & left))
        left &= ~best.having
        quality *= [not _overlap(best.term, label.term) for label in usable]
    return groups


def _overlap(a: str, b: str) -> bool:
    """Whether a reader would take two labels for one, as `luther` and `martinluther`."""
    short, long = sorted((a, b), key=len)
    return short in long if len(short) > 3 else long in (short, f"{short}s")


def _shared_words(labels: list[Label], heading: Label, members: Mask) -> tuple[str, ...]:
    """The heading's word, and the best others that all of a group has and few other results."""
    fitting = (
        label
        for label in sorted(labels, key=lambda each: (each is not heading, -each.quality))
        if label.having[members].all() and members.sum() >= OWN * label.having.sum()
    )
    return tuple(label.word for label in fitting if label.word)[:NAMED]
