"""What holds for a photo's tags in any collection: its title leads, and other towns' tags trail.

The photos of one series agree too well for the training examples to teach either.
"""

import numpy as np

from graph.model import Kind
from graph.sphere import EARTH_RADIUS
from ranking.blend.features import Feature, FeatureSet, QueryContext, asks
from ranking.blend.tagger_terms import praise
from ranking.blend.terms import Computed, Direct, Term
from ranking.data.arrays import Floats, Ints, lookup
from ranking.data.captions import TITLE

LIKELY = 0.5  # the share of the photos so titled that have the tag, from which it leads
LOCAL = 300_000  # metres: a tag whose range is wider says little about where a photo was taken
EDGE, WIDTH = 2.0, 1.5  # in a tag's spreads: where its range ends, and how far it fades


def _whereabouts(q: QueryContext) -> Floats | None:
    """The first image's position, or else the centre of its most local tag."""
    if not np.isnan(position := q.items.positions[q.image.images.indices[0]]).any():
        return np.asarray(position)
    (centres, spreads), tags = q.base.tags.ranges, q.image.tags.indices
    local = tags[lookup(spreads, tags, np.nan) < LOCAL / EARTH_RADIUS]
    return centres[local[spreads[local].argmin()]] if len(local) else None


def _out_of_range(q: QueryContext) -> Term:
    """From 0 to 1. The caption may name a subject that nobody has met in these parts yet."""
    if (here := _whereabouts(q)) is None:
        return Term()
    (centres, spreads), named = q.base.tags.ranges, q.image.of(q.items.caption_tags)

    def score(tags: Ints) -> Floats:
        distances = np.linalg.norm(lookup(centres, tags, np.nan) - here, axis=1)
        beyond = np.nan_to_num((distances / lookup(spreads, tags, np.nan) - EDGE) / WIDTH)
        return np.asarray(beyond.clip(0, 1) * (named.at(tags) == 0))

    return Computed(score)


def _in_title(q: QueryContext) -> Term:
    """Without the parts of a longer name: `casas` beside `casasgrandes`."""
    named, tags = q.image.of(q.items.caption_tags), q.state.vertices(Kind.TAG)
    likely = q.image.as_tags(named.where((named.values >= TITLE) & tags.eligible[named.indices]))
    names = tags.ids(likely.indices.tolist())
    is_whole = np.array([sum(name in other for other in names) == 1 for name in names], bool)
    return Direct(likely.where(is_whole & (likely.values >= LIKELY)))


def _commonness(q: QueryContext) -> Term:
    """Of two tags that fit a picture as well, the rarer says more: `antlers`, not `nature`."""
    if not len(q.image.pictures):
        return Term()
    return Computed(lambda tags: lookup(q.base.items.tag_frequencies, tags).astype(np.float32))


RULES = FeatureSet(
    "tag rules",
    (
        Feature("title", _in_title, "in its title", candidates=10, steers=True),
        Feature("place", _out_of_range, "used only elsewhere", prior=-6),
    ),
    asks(Kind.IMAGE),
    picture_features=(Feature("popularity", _commonness, "says little", prior=-0.3),),
)
NO_PRAISE = FeatureSet(
    "no praise",
    (Feature("praise", praise, "an award, not a subject", prior=-6),),
    lambda q: bool(q.state.pictures),
)
