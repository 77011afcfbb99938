"""Makes the top of a search show different things, each by a photo that is typical of it."""

from collections import Counter
from math import fsum

import numpy as np

from graph.model import Kind
from ranking.data.arrays import Floats, Ints
from ranking.data.state import State
from ranking.data.text_index import words_of_each
from ranking.data.vectors import SparseVector
from ranking.search.parsing import is_filler

TOP = 30  # places of a list that are chosen for variety
# What an image's score loses for each earlier result that it is like in one of these ways.
SAME_OWNER, SAME_TAGS, OWNER_AND_TAGS, BURST, SAME_LOOKS = 0.5, 1.0, 0.5, 1.0, 3.0
SAME_PLACE = 0.5
SAME_PICTURE, ALIKE = 3.0, 0.8  # the loss grows from this cosine of the embeddings to 1
BURST_DAYS = 3 / (24 * 60)
PERSONAL = 0.25  # the share of those losses in a search for a user, whose taste counts for more


def varied(
    state: State, images: Ints, values: Floats, tiers: Ints, k: int, weight: float
) -> Floats:
    """Scores in the order of maximal marginal relevance (Carbonell and Goldstein, 1998).

    The best image is taken, those like it lose some of their score, and so on, tier by tier.
    """
    items = state.items
    telling = _telling_tags(state, images)
    owners, places, days = items.owner_of[images], items.place_of[images], items.days[images]
    logs, scale = np.log(values, dtype=float), weight / max(values.max(initial=0), 1)
    lead, left = 1e3 * tiers, np.ones(len(images))
    pictures = state.pictures.rows(images) if state.pictures else None
    for _ in range(min(k, TOP, len(images)) - 1):
        at = int(np.argmax(logs + lead))
        lead[at], left[at], image = -np.inf, 0, int(images[at])
        tags = items.tags.dot_rows(images, items.tags.row(image).scaled(telling).shares())
        looks = items.looks.dot_rows(images, SparseVector.of([image]))
        losses = SAME_TAGS * tags + SAME_LOOKS * looks
        if pictures is not None:
            losses += SAME_PICTURE * np.maximum(pictures @ pictures[at] - ALIKE, 0) / (1 - ALIKE)
        if places[at] >= 0:
            losses[places == places[at]] += SAME_PLACE
        if owners[at] >= 0:
            own = np.flatnonzero(owners == owners[at])
            burst = np.exp(-np.fmin(np.abs(days[own] - days[at]), 1) / BURST_DAYS)
            losses[own] += SAME_OWNER + OWNER_AND_TAGS * tags[own] + BURST * burst
        logs -= scale * left * losses
    return np.exp(logs)


def _telling_tags(state: State, images: Ints) -> Floats:
    """For each tag, how well it sets some of these images apart from the others."""
    descriptive = state.vertices(Kind.TAG).descriptive
    counts = state.items.tags.sum_rows(SparseVector.of(images))
    counts = counts.where((counts.values > 1) & descriptive[counts.indices])
    telling = np.zeros(len(descriptive), np.float32)
    telling[counts.indices] = np.log(len(images) / counts.values)
    return telling


def typicality(state: State, images: Ints) -> tuple[Floats, Floats]:
    """How far other photographers of these images use the words of each one's title, and all its
    words. What strangers describe alike is the subject, and the rest is what one of them also saw.
    """
    tags, owners = state.vertices(Kind.TAG), state.items.owner_of[images].tolist()
    titles, texts = [], []
    for image, title in zip(images.tolist(), _title_words(state, images), strict=True):
        own = state.items.tags.row(image).indices
        titles.append({w for w in title if w.isalpha() and not is_filler(w)})
        texts.append({*titles[-1], *tags.ids(own[tags.descriptive[own]].tolist())})
    used = {(word, owner) for owner, text in zip(owners, texts, strict=True) for word in text}
    people = len(set(owners))
    support = {w: ((n - 1) / people) ** 0.5 for w, n in Counter(word for word, _ in used).items()}
    return (
        np.array([fsum(support[w] for w in title) / (len(title) + 1) for title in titles]),
        np.array([fsum(support[w] for w in text) / (len(text) + 1) ** 0.5 for text in texts]),
    )


def _title_words(state: State, images: Ints) -> list[list[str]]:
    changed, stored = state.vertices(Kind.IMAGE).changed, state.graph.table(Kind.IMAGE)["title"]
    known = iter(stored.gather([image for image in images.tolist() if image not in changed]))
    return words_of_each(
        changed[i]["title"] if i in changed else next(known) for i in images.tolist()
    )
