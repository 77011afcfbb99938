"""Link prediction on the friendships."""

import numpy as np
from scipy.sparse import diags_array

from benchmarks.peers.queries import indicator
from graph.model import Kind, Relation

READS = [(Relation.FRIENDSHIP, Kind.USER, Kind.USER)]


def adamic_adar(train):
    friends = train.links(*READS[0]).sign()
    through = diags_array(1 / np.log(np.maximum(friends.sum(axis=1), 2))) @ friends
    return lambda queries: indicator(train, queries, Kind.USER) @ friends @ through
