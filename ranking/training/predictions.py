"""What the tagger hands to the tensor models: likely tags for the pictures that have few."""

from typing import NamedTuple

import numpy as np

from graph.model import Kind
from ranking.data.arrays import Mask, Sparse, row_numbers, sparse
from ranking.data.item_features import FEW_TAGS
from ranking.data.state import State
from ranking.data.tagger import predicted_tags, tagger_of
from ranking.search.topics import topic_words


class Predictions(NamedTuple):
    tags: Sparse  # images by tags: the probability of those that nobody gave the image
    praise: Mask  # of tags


def predictions(state: State) -> Predictions:
    """Without embeddings there are none."""
    graph, given = state.graph, state.base.items.tags.csr
    shape, none = (graph.count(Kind.IMAGE), graph.count(Kind.TAG)), np.empty(0, np.int32)
    if not (tagger := tagger_of(state)):
        return Predictions(sparse(none, none, shape), np.zeros(shape[1], bool))
    is_word = topic_words(graph) & ~tagger.praise
    images = np.flatnonzero((given @ is_word < FEW_TAGS) & state.pictures.embedded)
    found = predicted_tags(state, images)
    kept = is_word[found.indices]
    tags = sparse(images[row_numbers(found)][kept], found.indices[kept], shape, found.data[kept])
    return Predictions(tags - tags.multiply(given), tagger.praise)
