"""What images have in common: a spot, a day, a set of tags. Each trait is images by its values."""

from functools import partial

import numpy as np
from scipy.sparse import hstack

from graph.model import Kind
from graph.sphere import EARTH_RADIUS
from ranking.arrays import Floats, Sparse
from ranking.blend import evidence
from ranking.blend.matrices import binary, one_hot
from ranking.blend.recipe import per_graph
from ranking.scoring import Context


@per_graph
def tags(context: Context) -> Sparse:
    return binary(evidence.tag_counts(context))


@per_graph
def tag_sets(context: Context) -> Sparse:
    """Photos that are uploaded together tend to get the very same tags."""
    given = tags(context)
    marks = np.random.default_rng(0).integers(2**40, size=given.shape[1]).astype(float)
    return one_hot(given @ marks, np.diff(given.indptr) > 0)


@per_graph
def tag_numbers(context: Context) -> Sparse:
    """About how many tags an image has."""
    return _grid(2 * np.log1p(np.diff(tags(context).indptr))[:, None])


@per_graph
def _spots(context: Context, metres: float) -> Sparse:
    """Cubes of this size."""
    return _grid(context.graph.positions(Kind.IMAGE) * (EARTH_RADIUS / metres))


@per_graph
def _periods(context: Context, length: float) -> Sparse:
    """Stretches of this many days."""
    return _grid(days(context)[:, None] / length)


@per_graph
def outings(context: Context) -> Sparse:
    """One owner on one day."""
    owners, day = context.graph.owners, np.floor(days(context))
    return one_hot(day * context.graph.count(Kind.USER) + owners, (owners >= 0) & ~np.isnan(day))


@per_graph
def days(context: Context) -> Floats:
    """When each image was taken, or NaN."""
    seconds = context.graph.table(Kind.IMAGE)["taken"].dt.epoch("s")
    return (seconds / 86_400).to_numpy()


def _grid(points: Floats) -> Sparse:
    """Each point's cell in two staggered grids, so that an edge of one does not part neighbours."""
    known = ~np.isnan(points[:, 0])
    mix = np.array([1, 2**21 + 1, 2**42 + 1])[: points.shape[1]]
    cells = [np.floor(np.nan_to_num(points) + shift).astype(np.int64) @ mix for shift in (0, 0.5)]
    return hstack([one_hot(keys, known) for keys in cells], format="csr")


SPOT, STREET, QUARTER, REGION = (partial(_spots, metres=m) for m in (10, 200, 2_000, 50_000))
DAY, WEEK, MONTH, YEAR = (partial(_periods, length=n) for n in (1, 5, 30, 365))
