"""What feeds look up: dates, events, licences and the hashes of ids, stored and recently written.

Both parts are arrays in a useful order, so that a query reads only what it needs of them.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from propcache.api import cached_property

from graph.delta import Delta
from graph.model import Kind, Relation
from ranking.data.arrays import Floats, Ints, lookup
from ranking.data.event_log import EventLog
from ranking.data.hashes import NO_LICENSE, HashIndex, license_hash
from ranking.data.hypergraph import Hypergraph
from ranking.data.links import Links
from ranking.data.momentum import Momentum
from ranking.data.sorted_map import SortedMap
from ranking.data.statistics import Statistics
from ranking.data.timelines import CLOCK_ERROR, Timeline, day_of, days_of
from ranking.data.trends import REMOVED, StoredTrend, Trend, event_key
from ranking.data.vertices import Vertices


@dataclass(frozen=True, eq=False)
class Dates:
    """When some images were uploaded and taken. Both maps have the same keys."""

    uploaded: SortedMap = field(default_factory=SortedMap)
    taken: SortedMap = field(default_factory=SortedMap)

    @cached_property
    def by_uploaded(self) -> Timeline:
        return Timeline.of(self.uploaded.keys, self.uploaded.values)

    @cached_property
    def by_taken(self) -> Timeline:
        """Only the images that have no `uploaded`."""
        days: Floats = np.where(np.isnan(self.uploaded.values), self.taken.values, np.nan)
        return Timeline.of(self.taken.keys, days)


class StoredFeedIndex:
    """The base's part. Each array is built at first use."""

    def __init__(self, graph: Hypergraph, statistics: Statistics) -> None:
        self._graph, self._statistics = graph, statistics
        self.log = EventLog(graph)
        self._ids: dict[Kind, HashIndex] = {}
        self._trend: tuple[int, StoredTrend] | None = None

    @cached_property
    def dates(self) -> Dates:
        table = self._graph.table(Kind.IMAGE)
        images = np.arange(table.height)
        return Dates(*(SortedMap(images, days_of(table[name])) for name in ("uploaded", "taken")))

    @cached_property
    def licenses(self) -> Ints:
        """The hash of each image's licence."""
        names = self._graph.table(Kind.IMAGE)["license"]
        hashes = {name: license_hash(name) for name in names.drop_nulls().unique()}
        return names.replace_strict(hashes, default=NO_LICENSE, return_dtype=pl.UInt32).to_numpy()

    @cached_property
    def favorites(self) -> Ints:
        """How many users have favoured each image."""
        fans = self._graph.links(Relation.FAVORITE, Kind.IMAGE, Kind.USER)
        return np.asarray(np.diff(fans.indptr))

    def ids(self, kind: Kind) -> HashIndex:
        if kind not in self._ids:
            ids = self._graph.ids(kind)
            self._ids[kind] = HashIndex().including(ids, np.arange(len(ids)))
        return self._ids[kind]

    def trend(self, now: float) -> StoredTrend:
        """It is built again each day, as a date that was in the future may have come."""
        horizon = math.ceil(min(now + CLOCK_ERROR, 2**31))
        known = self._trend
        if known is None or known[0] != horizon:
            popularity = self._statistics.popularity(Kind.IMAGE).values
            known = self._trend = horizon, StoredTrend(self.log.events, popularity, horizon)
        return known[1]


@dataclass(frozen=True, eq=False)
class FeedIndex:
    """The stored index, and the values that were written since, which take the place of its own."""

    stored: StoredFeedIndex
    dates: Dates = field(default_factory=Dates)
    licenses: SortedMap = field(default_factory=SortedMap)
    favorite_counts: SortedMap = field(default_factory=SortedMap)
    events: SortedMap = field(default_factory=SortedMap)
    new_ids: Mapping[Kind, HashIndex] = field(default_factory=dict)
    _trends: dict[StoredTrend, Trend] = field(default_factory=dict, init=False, repr=False)

    def trend(self, now: float) -> Trend:
        if (stored := self.stored.trend(now)) not in self._trends:
            self._trends[stored] = Trend(stored, self.events)
        return self._trends[stored]

    @cached_property
    def momentum(self) -> Momentum:
        return Momentum(self.stored.log, self.events)

    def favorites(self, images: Ints) -> Floats:
        return self.favorite_counts.get(images, lookup(self.stored.favorites, images))

    def uploaded(self, images: Ints) -> Floats:
        stored = lookup(self.stored.dates.uploaded.values, images, np.nan)
        return self.dates.uploaded.get(images, stored)

    def taken(self, images: Ints) -> Floats:
        return self.dates.taken.get(images, lookup(self.stored.dates.taken.values, images, np.nan))

    def with_hashes(self, kind: Kind, hashes: Ints) -> Ints:
        """The vertices whose ids have these hashes."""
        indexes = (self.stored.ids(kind), self.new_ids.get(kind, HashIndex()))
        return np.concatenate([index.numbers(hashes) for index in indexes])

    def applied(self, delta: Delta, vertices: Mapping[Kind, Vertices], links: Links) -> "FeedIndex":
        """The index after a write. `vertices` and `links` already have it."""
        images = vertices[Kind.IMAGE]
        described = (images.number(id) for kind, id in delta.vertices if kind is Kind.IMAGE)
        properties = {n: images.properties(n) for n in described if n is not None}
        dates = self.dates
        if properties:
            dates = Dates(
                dates.uploaded.updated({n: day_of(p["uploaded"]) for n, p in properties.items()}),
                dates.taken.updated({n: day_of(p["taken"]) for n, p in properties.items()}),
            )
        licenses = {n: license_hash(p["license"]) for n, p in properties.items()}
        events, favoured = _events(delta, vertices)
        counts = {n: len(links.of(Relation.FAVORITE, Kind.IMAGE, n, Kind.USER)) for n in favoured}
        return replace(
            self,
            dates=dates,
            licenses=self.licenses.updated(licenses),
            favorite_counts=self.favorite_counts.updated(counts),
            events=self.events.updated(events),
            new_ids={kind: self._with_new_ids(each) for kind, each in vertices.items()},
        )

    def _with_new_ids(self, vertices: Vertices) -> HashIndex:
        index = self.new_ids.get(vertices.kind) or HashIndex()
        numbers = np.arange(vertices.graph.count(vertices.kind) + len(index.keys), len(vertices))
        return index.including(vertices.ids(numbers.tolist()), numbers) if len(numbers) else index


def _events(
    delta: Delta, vertices: Mapping[Kind, Vertices]
) -> tuple[dict[int, float], Sequence[int]]:
    """The day of each event in a write, and the images whose favorites it changes."""
    events, favoured = {}, set()
    for link in delta.links:
        if link.relation in (Relation.FAVORITE, Relation.VIEW):
            members = {kind: vertices[kind].number(id) for kind, id in link.members}
            image, user = members.get(Kind.IMAGE), members.get(Kind.USER)
            if image is not None and user is not None:
                key = event_key(image, link.relation is Relation.VIEW, user)
                events[key] = day_of(link.at) if link.weight else REMOVED
                if link.relation is Relation.FAVORITE:
                    favoured.add(image)
    return events, [*favoured]
