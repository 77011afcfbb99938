"""Which uploads belong together, so that one of them would give the others away."""

from dataclasses import replace

import numpy as np
import polars as pl

from graph.model import Kind
from ranking.data.arrays import Ints, one_per_row
from ranking.data.hypergraph import Hypergraph
from ranking.data.item_features import ItemFeatures
from ranking.splits.split import Split


def series(graph: Hypergraph, uploads: Ints) -> Ints:
    """A number for each pair of an owner and an image, which one owner's photos of a day share.

    Undated photos go together if they have the same tags, and alone if they have none.
    """
    owners, images = uploads
    items = ItemFeatures(graph)
    days, tag_sets = np.floor(items.days[images]), one_per_row(items.tag_set.csr)[images]
    batches = np.where(np.isnan(days), np.where(tag_sets < 0, -2 - images, tag_sets), -1)
    keys = pl.DataFrame({"owner": owners, "day": np.nan_to_num(days), "batch": batches})
    return keys.select(pl.struct(pl.all()).rank("dense") - 1).to_series().to_numpy()


def on_other_trips(graph: Hypergraph, split: Split, share: float, seed: int) -> Split:
    """With a share of the hidden series given other photos' dates, as a later trip would have."""
    assert split.among is not None
    images, random = np.flatnonzero(split.among), np.random.default_rng(seed)
    of = series(graph, np.stack([graph.owners[images], images]))
    is_moved, like = random.random(len(of)) < share, random.permutation(images)
    first, vertices = graph.span(Kind.IMAGE).start, split.train.vertices
    moved, dates = (
        images[is_moved[of]] + first,
        vertices["taken"].gather(like[of][is_moved[of]] + first),
    )
    taken = vertices["taken"].clone().scatter(moved, dates)
    return replace(split, train=split.train.changed(vertices=vertices.with_columns(taken)))
