"""Whose a photo is and where it was taken, from its tags, date, position and owner."""

from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import OneHotEncoder, normalize

from benchmarks.peers.queries import indicator
from graph.model import Kind, Relation
from graph.sphere import EARTH_RADIUS
from ranking.data.arrays import sparse
from ranking.data.timelines import days_of

TAGS = (Relation.TAGGING, Kind.IMAGE, Kind.TAG)
OWNERS = (Relation.OWNERSHIP, Kind.IMAGE, Kind.USER)
PLACES = (Relation.LOCATION, Kind.IMAGE, Kind.PLACE)
READS = [TAGS, OWNERS, PLACES]
UNKNOWN_DAYS, UNKNOWN_METRES = 1000, 10_000  # between two photos, if one of them does not say


def profile(train, idf, saturation, dates, positions):
    """The cosine of a photo's tags, periods and map cells with the sum of the user's photos."""
    periods = _cells(_days(train)[:, None], (4, 30, 365))
    cells = _cells(train.positions(Kind.IMAGE) * EARTH_RADIUS, (200, 2000))
    vectors = hstack([_tfidf(train, idf), dates * periods, positions * cells], format="csr")
    profiles = normalize((train.links(*OWNERS).T @ vectors).power(saturation))
    return lambda queries: indicator(train, queries, Kind.USER) @ profiles @ vectors.T


def owner_neighbours(train, idf, floor, tags, dates, positions, prolific, shares):
    """Each photo with an owner votes for them, by a product of kernels in tags, time and space."""
    logs = tags * _log_cosines(train, OWNERS, idf, floor) - dates * _log_days(train, OWNERS)
    logs -= positions * _log_metres(train, OWNERS)
    owners = train.links(*OWNERS)
    votes = _votes(train, OWNERS, logs, (owners @ owners.sum(axis=0)).clip(1) ** -prolific, shares)
    return lambda queries: indicator(train, queries, Kind.USER) @ votes.T


def place_neighbours(train, idf, floor, tags, own, own_tags, dates, uploads, prolific):
    """Each placed photo votes by its tags, and the owner's own by both their dates as well."""
    asking, known = _sides(train, PLACES)
    cosines = _log_cosines(train, PLACES, idf, floor)
    logs = tags * cosines
    same = (train.owners[asking, None] == train.owners[known]) & (train.owners[known] >= 0)
    taken, uploaded = (_log_days(train, PLACES, column)[same] for column in ("taken", "uploaded"))
    logs[same] = own + own_tags * cosines[same] - dates * taken - uploads * uploaded
    _, visit, sizes = np.unique([train.owners, train.places], False, True, True, axis=1)
    votes = _votes(train, PLACES, logs, sizes[visit] ** -float(prolific), shares=1)
    return lambda queries: indicator(train, queries, Kind.IMAGE) @ votes


def usual_place(train):
    owners = train.links(*OWNERS)
    visits = owners.T @ train.links(*PLACES)
    return lambda queries: indicator(train, queries, Kind.IMAGE) @ owners @ visits


def _votes(train, labels, logs, weights, shares):
    """Photos by labels. With `shares` at 1 a photo's votes add up to 1, and at 0 they stay."""
    asking, known = _sides(train, labels)
    peaks = logs.max(axis=1, keepdims=True)
    kernel = np.exp(np.maximum(logs - peaks, -60, out=logs), out=logs)
    votes = kernel @ (diags_array(weights.astype("f4")) @ train.links(*labels))[known]
    totals = votes.sum(axis=1, keepdims=True)
    votes *= totals**-shares * np.exp((1 - shares) * (peaks - peaks.max()))
    rows = sparse(asking, np.arange(len(asking)), (train.count(Kind.IMAGE), len(asking)))
    # The root keeps the order, and keeps small votes above the popularity that breaks ties.
    return rows @ csr_array(votes**0.1)


def _sides(train, labels):
    """The photos without a label, and those with one."""
    labelled = np.diff(train.links(*labels).indptr) > 0
    return np.flatnonzero(~labelled), np.flatnonzero(labelled)


@lru_cache(2)
def _log_cosines(train, labels, idf, floor):
    vectors, (asking, known) = _tfidf(train, idf), _sides(train, labels)
    return np.log((vectors[asking] @ vectors[known].T).toarray() + np.float32(floor))


@lru_cache(2)
def _log_days(train, labels, column="taken"):
    days, (asking, known) = _days(train, column).astype("f4"), _sides(train, labels)
    return np.log1p(np.nan_to_num(abs(days[asking, None] - days[known]), False, UNKNOWN_DAYS))


@lru_cache(1)
def _log_metres(train, labels):
    points, (asking, known) = train.positions(Kind.IMAGE) * EARTH_RADIUS, _sides(train, labels)
    unknown = np.isnan(points[:, 0])
    points = np.nan_to_num(points - np.nanmean(points, axis=0)).astype("f4")
    metres = euclidean_distances(points[asking], points[known])
    metres[unknown[asking]] = metres[:, unknown[known]] = UNKNOWN_METRES
    return np.log1p(metres / 30)


def _tfidf(train, idf):
    """Having no tags counts as a tag, since some people never give any."""
    tags = train.links(*TAGS).sign()
    tags = hstack([tags, csr_array((tags.sum(axis=1) == 0)[:, None])], "csr", "f4")
    return normalize(tags @ diags_array(TfidfTransformer().fit(tags).idf_.astype("f4") ** idf))


def _days(train, column="taken"):
    return days_of(train.table(Kind.IMAGE)[column])


def _cells(points, sizes):
    """Rows of length 1 over the cells of staggered grids, in which a rare cell counts for more."""
    grids = [np.floor(np.nan_to_num(points) / size + shift) for size in sizes for shift in (0, 0.5)]
    keys = np.column_stack([np.unique(grid, axis=0, return_inverse=True)[1] for grid in grids])
    cells = TfidfTransformer().fit_transform(OneHotEncoder().fit_transform(keys))
    return diags_array(~np.isnan(points[:, 0]) * 1.0) @ csr_array(cells)
