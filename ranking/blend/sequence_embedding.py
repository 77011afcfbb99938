"""An embedding of the images, in which those that people favour close in time lie together."""

from dataclasses import dataclass

import numpy as np

from graph.artifacts import Artifact
from graph.model import Kind
from ranking.data.arrays import Ints, Sparse, sparse
from ranking.data.base import Base
from ranking.data.embeddings import Embeddings
from ranking.data.id_tables import embeddings_of
from ranking.data.models import ModelSpec

FADING = 0.35  # how fast a pair's weight falls with its distance in a user's sequence


def pairs(base: Base, events: Ints) -> Sparse:
    """Images by the images around these favorites of them. A busy user's pairs count for less."""
    liked, count = base.feed_index.log.liked, base.graph.count(Kind.IMAGE)
    around = liked.around(events)
    activity = np.bincount(liked.users)[liked.users[events]]
    weights = np.exp(-FADING * abs(around.distances)) / np.sqrt(activity)[around.anchors]
    images, is_other = liked.images[events][around.anchors], around.distances != 0
    return sparse(images[is_other], around.images[is_other], (count, count), weights[is_other])


@dataclass(frozen=True)
class SequenceSpec(ModelSpec[Embeddings]):
    most_dimensions: int = 192

    @property
    def name(self) -> str:
        return "sequences"

    def load(self, artifact: Artifact, base: Base) -> Embeddings:
        """An image that has been favoured since the training lies among those around it."""
        known = embeddings_of(base.graph, Kind.IMAGE, artifact[Kind.IMAGE])
        if not base.graph.matches(artifact["fingerprint"]):
            liked = base.feed_index.log.liked
            if len(events := np.flatnonzero(~known.has(liked.images))):
                new = np.unique(liked.images[events])
                links = pairs(base, events)[new]
                used = np.unique(links.indices)
                known = known.including(new, links[:, used] @ known.rows(used))
        return known


SEQUENCES = SequenceSpec()
