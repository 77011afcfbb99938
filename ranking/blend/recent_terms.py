"""The ways to score images by a query's latest ones. Each takes the `RecentProfile` to read."""

from collections.abc import Callable
from functools import partial

import numpy as np

from graph.model import Kind
from ranking.blend.features import QueryContext
from ranking.blend.latent_factors import FINE
from ranking.blend.recent_profile import LONG, RECENT, RecentProfile
from ranking.blend.sequence_embedding import SEQUENCES
from ranking.blend.terms import Computed, Dot, Latent, Term
from ranking.blend.time_terms import Following
from ranking.data.arrays import Floats, Ints
from ranking.data.item_features import ItemFeatures
from ranking.data.matrices import SparseMatrix

Bind = Callable[[QueryContext, RecentProfile], Term]


def following(weigh: Callable[[RecentProfile], Floats]) -> Bind:
    """What others did around the same images, with a weight for each of their events."""
    return lambda q, recent: Following(recent, weigh(recent), q.now)


def lately(trend: int) -> Bind:
    """What those who share the latest images are favouring now."""
    return lambda q, recent: Dot(recent.neighbours, q.log.lately(trend))


def popular_then(start: float, end: float) -> Bind:
    """An image's favorites between so many time scales from the query's latest."""

    def bind(q: QueryContext, recent: RecentProfile) -> Term:
        first, last = (recent.tick + int(each * q.log.scale) for each in (start, end))
        return Computed(partial(recent.sequences.count, first=first, last=last))

    return bind


def embedded(fading: float) -> Bind:
    """The mean cosine to the latest images in the sequence embedding."""

    def bind(q: QueryContext, recent: RecentProfile) -> Term:
        return Computed(partial(recent.mean_cosine, q.state.models[SEQUENCES], fading))

    return bind


def factored(fading: float) -> Bind:
    """The same for the images' ALS factors."""

    def bind(q: QueryContext, recent: RecentProfile) -> Term:
        factors = q.state.models[FINE].factors[Kind.IMAGE]
        return Computed(partial(recent.mean_cosine, factors, fading))

    return bind


def nearest_factors(q: QueryContext, recent: RecentProfile) -> Term:
    """The cosine to the most like of the latest images, for a user with several tastes."""
    factors, weights = q.state.models[FINE].factors[Kind.IMAGE], recent.weights(LONG)[:, None]

    def score(images: Ints) -> Floats:
        return np.asarray((weights * recent.cosines(factors, images)).max(axis=0))

    return Computed(score)


def summed_factors(q: QueryContext, recent: RecentProfile) -> Term:
    factors, latest = q.state.models[FINE].factors[Kind.IMAGE], recent.weighted(RECENT / 2)
    return Latent(latest.values @ factors.rows(latest.indices), factors)


def alike(pick: Callable[[ItemFeatures], SparseMatrix]) -> Bind:
    """Likeness to the latest images in an item feature."""

    def bind(q: QueryContext, recent: RecentProfile) -> Term:
        if (feature := pick(q.items)).is_empty:
            return Term()
        return Dot(feature.sum_rows(recent.weighted(RECENT)).unit(), feature)

    return bind
