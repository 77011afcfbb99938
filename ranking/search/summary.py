"""Search results grouped by topic and place, with near-duplicates folded away."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from graph.model import Kind
from ranking.data.arrays import Ints
from ranking.data.item_features import ItemFeatures
from ranking.data.query import Query
from ranking.data.state import State
from ranking.data.vectors import SparseVector
from ranking.lists.answers import Result, SummaryGroup
from ranking.lists.selection import near_duplicates
from ranking.search.matching import match
from ranking.search.tensor_model import RMTF
from ranking.search.topics import NAMED

AT_A_PLACE = 3  # images of a topic that make their place a group of its own
COMPARED = 200  # an image is held against this many of the latest that are shown
FITS = 0.2  # a topic fits an image if its words make up this much of the image's tags

Theme = tuple[str, ...]  # its words


def summarise(
    state: State, query: Query, numbers: Ints, results: Sequence[Result], personal: bool = True
) -> tuple[SummaryGroup, ...]:
    """`results` describe the images `numbers`. Groups come in the order of their best image."""
    folded = _fold(state.items, numbers)
    shown = list(folded)
    themes = _themes(state, query, numbers[shown], personal) if shown else []
    spots = [
        (theme, state.items.place_of[numbers[at]]) for theme, at in zip(themes, shown, strict=True)
    ]
    sizes, members = Counter(spots), defaultdict(list)
    for at, (theme, place) in zip(shown, spots, strict=True):
        members[theme, place if sizes[theme, place] >= AT_A_PLACE else -1].append(at)
    groups = []
    for (theme, _), own in members.items():
        places = {results[at].place for at in own}
        place = places.pop() if len(places) == 1 else None
        words = [word for word in theme if word not in (place or "").casefold()][:NAMED]
        title = " · ".join(filter(None, [", ".join(words), place])) or query.words
        hidden = sum(folded[at] for at in own)
        groups.append(SummaryGroup(title, tuple(results[at] for at in own), theme, place, hidden))
    return tuple(groups)


def _fold(items: ItemFeatures, images: Ints) -> dict[int, int]:
    """The positions of the images to show, each with the number of later ones that repeat it."""
    folded: dict[int, int] = {}
    for at, image in enumerate(images):
        earlier = list(folded)[-COMPARED:]
        first = next((i for i in earlier if near_duplicates(items, images[i], image)), at)
        folded[first] = folded.get(first, -1) + 1
    return folded


def _themes(state: State, query: Query, images: Ints, personal: bool) -> list[Theme]:
    """For each image, the user's likeliest topic that fits it, or else tags that it shares."""
    named = match(state, query.words).tags
    # The search's own tags tell nothing apart.
    profiles = [state.items.tfidf.row(image).without(named) for image in images.tolist()]
    themes: list[Theme] = [()] * len(images)
    if personal and query.of(Kind.USER):
        topics = state.models[RMTF].topics
        own = topics.mapped(query.of(Kind.USER), named)
        words = [topics.words.row(topic) for topic in own.indices.tolist()]
        for i, profile in enumerate(profiles):
            fits = np.array([profile.shares().at(some.indices).sum() for some in words])
            if fits.max(initial=0) >= FITS:
                best = own.indices[np.argmax((fits >= FITS) * fits * own.values)]
                themes[i] = tuple(topics.words_of(state, int(best)))
    left = [i for i, theme in enumerate(themes) if not theme]
    while shared := _shared_tags([profiles[i] for i in left]):
        carriers = [i for i in left if shared[0] in profiles[i].indices]
        tags = _shared_tags([profiles[i] for i in carriers], least=len(carriers) / 2)
        for i in carriers:
            themes[i] = tuple(state.vertices(Kind.TAG).ids(tags))
        left = sorted({*left} - {*carriers})
    return themes


def _shared_tags(profiles: Sequence[SparseVector], least: float = 1) -> list[int]:
    """The few weightiest tags that are on more than `least` of these images."""
    weights = SparseVector.merged(profiles, np.add)
    counts = SparseVector.merged([profile.binary() for profile in profiles], np.add)
    shared: list[int] = weights.where(counts.values > least).top(NAMED).indices.tolist()
    return shared
