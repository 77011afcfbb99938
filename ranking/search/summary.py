"""Search results grouped by topic and place, with near-duplicates folded away."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from graph.model import Kind
from ranking.answers import Group, Result
from ranking.arrays import Ints, Sparse
from ranking.blend.matrices import binary, damped, scaled
from ranking.hypergraph import Hypergraph
from ranking.scoring import Context, Query
from ranking.search.models import model
from ranking.search.topics import NAMED
from ranking.search.words.retrieval import find
from ranking.search.words.tags import tags_of
from ranking.selection import near_duplicates

AT_A_PLACE = 3  # images of a topic that make their place a group of its own
COMPARED = 200  # an image is held against this many of the latest that are shown
FITS = 0.2  # a topic fits an image if its words make up this much of the image's tags

Theme = tuple[str, ...]  # its words


def summarise(
    context: Context, query: Query, numbers: Ints, results: Sequence[Result]
) -> tuple[Group, ...]:
    """`results` describe the images `numbers`. Groups come in the order of their best image."""
    graph = context.graph
    folded = _fold(graph, numbers)
    shown = list(folded)
    themes = _themes(context, query, numbers[shown]) if shown else []
    spots = [(theme, graph.places[numbers[at]]) for theme, at in zip(themes, shown, strict=True)]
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
        groups.append(Group(title, tuple(results[at] for at in own), theme, place, hidden))
    return tuple(groups)


def _fold(graph: Hypergraph, images: Ints) -> dict[int, int]:
    """The positions of the images to show, each with the number of later ones that repeat it."""
    folded: dict[int, int] = {}
    for at, image in enumerate(images):
        earlier = list(folded)[-COMPARED:]
        first = next((i for i in earlier if near_duplicates(graph, images[i], image)), at)
        folded[first] = folded.get(first, -1) + 1
    return folded


def _themes(context: Context, query: Query, images: Ints) -> list[Theme]:
    """For each image, the likeliest topic that fits it, or else tags that it shares."""
    tags = tags_of(context.graph)
    named = find(context.graph, query).match.tags
    others = np.ones(context.graph.count(Kind.TAG))
    others[named] = 0  # the search's own tags tell nothing apart
    profiles = scaled(tags.profiles[images], columns=others)
    themes: list[Theme] = [()] * len(images)
    if query.of(Kind.USER):
        topics = model(context).topics
        own, chances = topics.mapped(query.of(Kind.USER), named)
        shares = damped(profiles, rows=1) @ binary(topics.words[own]).T
        for i, fits in enumerate(shares.toarray()):
            if fits.max(initial=0) >= FITS:
                themes[i] = tuple(topics.words_of(own[np.argmax((fits >= FITS) * fits * chances)]))
    left = np.flatnonzero([not theme for theme in themes])
    while len(shared := _shared_tags(profiles[left])):
        carry = profiles[left][:, shared[:1]].toarray()[:, 0] > 0
        theme = tuple(tags.names(_shared_tags(profiles[left[carry]], least=carry.sum() / 2)))
        for i in left[carry]:
            themes[i] = theme
        left = left[~carry]
    return themes


def _shared_tags(profiles: Sparse, least: float = 1) -> Ints:
    """The few weightiest tags that are on more than `least` of these images."""
    profiles.eliminate_zeros()
    weights = profiles.sum(axis=0) * (binary(profiles).sum(axis=0) > least)
    tags = np.flatnonzero(weights)
    return tags[np.argsort(-weights[tags], kind="stable")[:NAMED]]
