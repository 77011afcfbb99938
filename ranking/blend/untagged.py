"""Makes up to a photo without tags for what they would have added to its score."""

from collections.abc import Sequence

import numpy as np

from graph.model import Kind
from ranking.blend.features import Feature
from ranking.data.arrays import Floats, Mask
from ranking.models.reranker import Reranker

UNSURE = 0.25  # candidates as like as the best, whose tags are assumed to have added nothing


def credit(
    features: Sequence[Feature],
    reranker: Reranker,
    values: Floats,
    situation: Floats,
    is_tagged: Mask,
) -> Floats:
    """Features by candidates: what the feature that stands in for tags adds besides its own.

    Among this query's tagged candidates, what their tags add is regressed on that feature, with
    the most like counting most. A learned weight would be off for every other mix of photos.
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
    weights = is_tagged * likeness**2
    slope = (weights @ gains) / (weights @ likeness + UNSURE)
    added[guides[0]] = (slope * likeness - gains).clip(0) * ~is_tagged
    return added
