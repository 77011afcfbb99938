"""Whose a photo is and where it was taken, from its tags and its owner."""

import numpy as np
from scipy.sparse import diags_array
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from benchmarks.peers.queries import indicator
from graph.model import Kind, Relation
from ranking.data.arrays import sparse

TAGS = (Relation.TAGGING, Kind.IMAGE, Kind.TAG)
OWNERS = (Relation.OWNERSHIP, Kind.IMAGE, Kind.USER)
PLACES = (Relation.LOCATION, Kind.IMAGE, Kind.PLACE)
READS = [TAGS, OWNERS, PLACES]


def profile(train, idf, saturation):
    """The cosine of a photo's tags with the sum of the user's photos."""
    vectors = _vectors(train, idf)
    profiles = (train.links(*OWNERS).T @ vectors).power(saturation)
    return lambda queries: indicator(train, queries, Kind.USER) @ profiles @ vectors.T


def owner_neighbours(train, shares, **parameters):
    votes = _votes(train, train.links(*OWNERS), **parameters)
    votes = normalize(votes, "l1") if shares else votes
    return lambda queries: indicator(train, queries, Kind.USER) @ votes.T


def place_neighbours(train, **parameters):
    votes = _votes(train, train.links(*PLACES), **parameters)
    return lambda queries: indicator(train, queries, Kind.IMAGE) @ votes


def usual_place(train):
    owners = train.links(*OWNERS)
    visits = owners.T @ train.links(*PLACES)
    return lambda queries: indicator(train, queries, Kind.IMAGE) @ owners @ visits


def _vectors(train, idf):
    tags = train.links(*TAGS).sign()
    return normalize(tags @ diags_array(TfidfTransformer().fit(tags).idf_.astype("f4") ** idf))


def _votes(train, labels, idf, neighbours, sharpness):
    """For each photo without a label, the labels of the nearest photos that have one."""
    vectors, labelled = _vectors(train, idf), np.diff(labels.indptr) > 0
    asking, known = np.flatnonzero(~labelled), np.flatnonzero(labelled)
    cosines = (vectors[asking] @ vectors[known].T).toarray()
    count = min(neighbours, len(known))
    nearest = np.argpartition(-cosines, count - 1, axis=1)[:, :count]
    weights = np.take_along_axis(cosines, nearest, axis=1).ravel() ** sharpness
    shape = (len(labelled), len(labelled))
    return sparse(asking.repeat(count), known[nearest.ravel()], shape, weights) @ labels
