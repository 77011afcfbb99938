"""What was written since the base was built. A write makes a new overlay, and copies little."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from graph.delta import Delta, Key, Link
from graph.model import Kind, Relation
from ranking.data.base import Base
from ranking.data.feed_index import FeedIndex
from ranking.data.item_features import ItemFeatures
from ranking.data.links import Links
from ranking.data.pictures import Pictures
from ranking.data.recent_items import RecentItemFeatures
from ranking.data.vectors import SparseVector
from ranking.data.vertices import Properties, Vertices

_DESCRIBING = (Relation.TAGGING, Relation.OWNERSHIP, Relation.LOCATION)  # of an image


@dataclass(frozen=True, eq=False)
class Overlay:
    vertices: dict[Kind, Vertices]
    links: Links
    items: ItemFeatures
    feed_index: FeedIndex
    pictures: Pictures

    @classmethod
    def empty(cls, base: Base) -> Self:
        graph = base.graph
        vertices = {kind: Vertices(graph, kind) for kind in Kind}
        pictures = Pictures(base.pictures, vertices[Kind.IMAGE])
        return cls(vertices, Links(graph), base.items, FeedIndex(base.feed_index), pictures)

    def applied(self, delta: Delta) -> Self:
        links = [self._respelled(link) for link in delta.links]
        vertices, touched = dict(self.vertices), self._touched(delta, links)
        for kind, given in touched.items():
            vertices[kind] = vertices[kind].with_properties(given)
        numbered = (
            (link, [(kind, vertices[kind].number(id)) for kind, id in link.members])
            for link in links
        )
        now = self.links.with_weights(
            (link.relation, known, link.weight)
            for link, members in numbered
            if len(known := [(k, n) for k, n in members if n is not None]) == len(members)
        )
        items = self.items
        if Kind.IMAGE in touched:
            items = RecentItemFeatures(items.base, vertices, now)
        if delta.withdrawn or any(p.get("hidden") for p in delta.vertices.values()):
            vertices = _withdrawn(vertices, items, delta)
        feed_index = self.feed_index.applied(delta, vertices, now)
        pictures = self.pictures.applied(vertices[Kind.IMAGE], delta.model, delta.pictures)
        return type(self)(vertices, now, items, feed_index, pictures)

    def _respelled(self, link: Link) -> Link:
        """A tagging with its tag's main spelling, as the base has it."""
        if link.relation is not Relation.TAGGING:
            return link
        tags = self.vertices[Kind.TAG]
        members = (
            Key(k, tags.main_spelling(id) if k is Kind.TAG else id) for k, id in link.members
        )
        return link._replace(members=tuple(members))

    def _touched(self, delta: Delta, links: list[Link]) -> Mapping[Kind, Mapping[str, Properties]]:
        """The vertices that are new or changed, and the images whose item features change."""
        touched: dict[Kind, dict[str, Properties]] = defaultdict(dict)
        for link in links:
            for kind, id in link.members:
                if self.vertices[kind].number(id) is None:
                    if link.weight:
                        touched[kind][id] = {}
                elif kind is Kind.IMAGE and link.relation in _DESCRIBING:
                    touched[kind][id] = {}
        for (kind, id), properties in delta.vertices.items():
            touched[kind][id] = properties
        return touched


def _withdrawn(
    vertices: dict[Kind, Vertices], items: ItemFeatures, delta: Delta
) -> dict[Kind, Vertices]:
    """Without what is withdrawn, and without the tags and places that only it accounts for."""
    vertices = dict(vertices)
    for kind in {key.kind for key in delta.withdrawn}:
        numbers = (vertices[kind].number(key.id) for key in delta.withdrawn if key.kind is kind)
        vertices[kind] = vertices[kind].without(n for n in numbers if n is not None)
    images = vertices[Kind.IMAGE]
    gone = SparseVector.of(images.withdrawn)
    for kind, feature in ((Kind.TAG, items.tags), (Kind.PLACE, items.places)):
        carried = feature.sum_rows(gone).indices.tolist()
        vertices[kind] = vertices[kind].without(
            n for n in carried if not images.visible[feature.T.row(n).indices].any()
        )
    return vertices
