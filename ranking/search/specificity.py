"""How well a word tells one photo from the next, going by how photographers use it."""

import numpy as np

from ranking.data.arrays import Floats, Ints, Sparse, row_numbers, sparse

SERIES = 4  # other photos that an owner needs for their use of a word to count in full
USUAL = 0.5  # the share of an owner's other photos that have a word of which nothing is known


def specificity(having: Sparse, owner_of: Ints) -> Floats:
    """For each row of words by images: from 0, for a word that those who use it put on all their
    photos, such as their country or their trip, towards 1, for one that they put on few."""
    owned = owner_of[having.indices] >= 0
    photos = np.bincount(owner_of[owner_of >= 0], minlength=1)
    shape = (having.shape[0], len(photos))
    counts = sparse(row_numbers(having)[owned], owner_of[having.indices[owned]], shape)
    others, words = photos[counts.indices] - 1, row_numbers(counts)
    weights = np.minimum(others / SERIES, 1)
    shares = (counts.data - 1) / np.maximum(others, 1)
    users, spread = (np.bincount(words, each, shape[0]) for each in (weights, weights * shares))
    usual = USUAL * owned.any()  # without owners, nothing speaks against any word
    return np.asarray(1 - (spread + usual) / (users + 1), np.float32)
