"""Visitors' sessions to train on: what people did after a cut in time, as if they were unknown."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from propcache.api import cached_property

from graph.model import Kind
from ranking.data.arrays import Ints, Mask, sparse
from ranking.data.event_log import EventLog
from ranking.data.hypergraph import Hypergraph
from ranking.data.query import Query
from ranking.data.timelines import days_of
from ranking.splits.in_time import IN_TIME
from ranking.splits.split import Split

LONGEST = 12  # images
PER_USER = 8  # sessions, so that the few who do most do not decide the model


@dataclass(frozen=True, eq=False)
class Sessions(Split):
    sessions: Ints = field(kw_only=True)  # a row of images for each query, -1 before its first

    @cached_property
    def queries(self) -> list[Query]:
        sessions = (tuple(row[row >= 0].tolist()) for row in self.sessions)
        return [Query({Kind.IMAGE: tuple(sorted(each))}, session=each) for each in sessions]

    def only(self, rows: Ints | Mask) -> Self:
        return replace(super().only(rows), sessions=self.sessions[rows])


def sessions(graph: Hypergraph) -> Split:
    """Each asks for a favorite, given the user's favorites and views between the cut and it."""
    future, log = IN_TIME["future"](graph), EventLog(graph)
    if future.among is None or not len(future):
        return future
    cut = log.ticks(days_of(future.train.hyperedges["at"].sort(nulls_last=False).tail(1)))
    seen = log.seen
    kept = (seen.ticks > cut) & future.among[seen.images]
    users, images, ticks = seen.users[kept], seen.images[kept], seen.ticks[kept]
    # A session ends before the first event of its answer's moment, as those have no order.
    moments = (users << 32) + ticks
    starts, stops = users.searchsorted(users), moments.searchsorted(moments)
    is_like = np.asarray(graph.links(graph.liking, Kind.USER, Kind.IMAGE)[users, images] > 0)
    chances = PER_USER / np.bincount(users, is_like).clip(1)[users]
    is_drawn = np.random.default_rng(0).random(len(users)) < chances
    (answers,) = (is_like & (stops > starts) & is_drawn).nonzero()
    earlier = stops[answers, None] - np.arange(LONGEST, 0, -1)
    rows = np.where(earlier >= starts[answers, None], images[earlier.clip(0)], -1)
    truth = sparse(np.arange(len(answers)), images[answers], (len(answers), len(future.among)))
    return Sessions(future.task, future.train, {}, truth, future.among, sessions=rows)
