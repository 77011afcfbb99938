"""Makes up to a photo without tags for what they would have added to its score."""

from collections.abc import Sequence

import numpy as np

from graph.model import Kind
from ranking.blend.features import Feature
from ranking.data.arrays import Floats, Mask
from ranking.models.reranker import Reranker

KNOTS = np.linspace(0, 1, 4)  # of the likeness, over the best candidate's
UNSURE = 0.1  # candidates at each, whose tags are assumed to have added nothing


def credit(
    features: Sequence[Feature],
    reranker: Reranker,
    values: Floats,
    situation: Floats,
    is_tagged: Mask,
) -> Floats:
    """Features by candidates: what the feature that stands in for tags adds besides its own.

    That is what tags add to this query's tagged candidates that are about as high in it. A learned
    weight would suit only the mix of photos that it was learned on.
    """
    added = np.zeros_like(values)
    guides = [i for i, feature in enumerate(features) if feature.stands_in_for_tags]
    if not guides or is_tagged.all() or not is_tagged.any() or not values[guides[0]].any():
        return added
    reads_tags = np.array([each.name == "tags" or each.via is Kind.TAG for each in features])
    gains = reranker.score(values, situation) - reranker.score(
        values * ~reads_tags[:, None], situation
    )
    likeness = values[guides[0]] / values[guides[0]].max()
    weights = (1 - abs(likeness - KNOTS[:, None]) / KNOTS[1]).clip(0) * is_tagged
    usual = np.interp(likeness, KNOTS, weights @ gains / (weights.sum(axis=1) + UNSURE))
    is_owed = ~is_tagged & (likeness > 0) & (gains <= usual.clip(0))  # a caption may give more
    added[guides[0]] = (usual - gains) * is_owed
    return added
