"""Which uploads belong together, so that one of them would give the others away."""

import numpy as np

from ranking.data.arrays import Ints, one_per_row
from ranking.data.hypergraph import Hypergraph
from ranking.data.item_features import ItemFeatures


def series(graph: Hypergraph, uploads: Ints, pause: int = 0) -> Ints:
    """A number for each pair of an owner and an image, which one owner's photos of a day share.

    Days up to `pause` apart make one trip. Undated photos go together if they have the same tags,
    and alone if they have none.
    """
    owners, images = uploads
    items = ItemFeatures(graph)
    days, tag_sets = np.floor(items.days[images]), one_per_row(items.tag_set.csr)[images]
    batches = np.where(np.isnan(days), np.where(tag_sets < 0, -2 - images, tag_sets), -1)
    keys = np.stack([np.nan_to_num(days), batches, owners])
    order = np.lexsort(keys)
    gaps = np.diff(keys[:, order], prepend=-np.inf)
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.cumsum((gaps[0] > pause) | gaps[1:].any(axis=0))
    return numbers
