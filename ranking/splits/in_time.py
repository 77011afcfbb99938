"""The protocols that cut a collection in time, and ask for the favorites after the cut."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from graph.model import FIXED_SIZE, Kind, Relation
from ranking.data.arrays import Floats, Ints, Mask, mask_of, row_numbers
from ranking.data.hypergraph import Hypergraph
from ranking.data.timelines import days_of, trusted
from ranking.data.trends import event_parts, stored_events
from ranking.splits import hiding
from ranking.splits.protocols import PROTOCOLS, Protocol
from ranking.splits.split import Split

_FAVORITES = PROTOCOLS["favorites"]
_IDENTITY = ("kind", "id")


@dataclass(frozen=True, kw_only=True)
class TimeProtocol(Protocol):
    """The times decide what is hidden, so every seed gives the same split."""

    cut: Callable[[Hypergraph, float], Split]

    def __call__(self, graph: Hypergraph, seed: int = 0, share: float | None = None) -> Split:
        return self.cut(graph, self.share if share is None else share)


def dated_favorites(graph: Hypergraph) -> tuple[Ints, Floats]:
    """The users and images of the favorites whose time is known, and those times, in order."""
    if graph.hyperedges["at"].null_count() == graph.hyperedges.height:
        return np.empty((2, 0), np.int64), np.empty(0)
    events = stored_events(graph)
    images, is_view, users = event_parts(events.keys)
    days = trusted(events.values)
    wanted = (is_view == (graph.liking is Relation.VIEW)) & (graph.owners[images] != users)
    rows = np.flatnonzero(wanted & ~np.isnan(days))
    rows = rows[np.argsort(days[rows], kind="stable")]
    return np.stack([users[rows], images[rows]]), days[rows]


def last_part(days: Floats, share: float) -> int:
    """Where about the last `share` of sorted times begins. One moment is never parted."""
    starts = np.flatnonzero(np.diff(days) > 0) + 1
    return int(starts[abs(starts - len(days) * (1 - share)).argmin()]) if len(starts) else len(days)


def before(graph: Hypergraph, day: float) -> Hypergraph:
    """The collection as it was just before a moment. What has no time stays."""
    train = hiding.without_edges(graph, np.flatnonzero(days_of(graph.hyperedges["at"]) >= day))
    is_later = _arrivals(graph) >= day
    if is_later.any():
        train = hiding.without_images(train, np.flatnonzero(is_later))
    existed = pl.Series(~mask_of(graph.vertices.height, np.flatnonzero(is_later)))
    vertices = train.vertices.with_columns(pl.when(existed).then(pl.exclude(_IDENTITY)).name.keep())
    # An image's own count of views has no time, but has gone on growing since.
    return train.changed(vertices=vertices.with_columns(views=pl.lit(None, pl.Int64)))


def linked(graph: Hypergraph, kind: Kind) -> Mask:
    """Which vertices of one kind are in any hyperedge."""
    return mask_of(graph.vertices.height, graph.members.indices)[graph.span(kind)]


def _arrivals(graph: Hypergraph) -> Floats:
    """When each image was uploaded or taken, whichever is later, or NaN."""
    table = graph.table(Kind.IMAGE)
    return np.asarray(
        np.fmax(trusted(days_of(table["uploaded"])), trusted(days_of(table["taken"])))
    )


def _future(graph: Hypergraph, share: float) -> Split:
    facts, days = dated_favorites(graph)
    if (first := last_part(days, share)) == len(days):
        return _FAVORITES.hide(graph, facts[:, :0])
    split = _FAVORITES.hide(before(graph, days[first]), facts[:, first:])
    users, images = _answers(split)
    kept = linked(split.train, Kind.USER)[users]
    known = linked(split.train, Kind.IMAGE) | (_arrivals(graph) < days[first])
    return Split.of(split.task, split.train, {Kind.USER: users[kept]}, images[kept], known)


def _next(graph: Hypergraph, share: float) -> Split:
    facts, days = dated_favorites(graph)
    users, cuts = facts[0], np.full(graph.count(Kind.USER), -np.inf)
    np.maximum.at(cuts, users, days)
    is_last = days == cuts[users]
    cuts[~mask_of(len(cuts), users[~is_last])] = np.inf  # these users have nothing earlier
    if not (hidden := days == cuts[users]).any():
        return _FAVORITES.hide(graph, facts[:, :0])
    return _FAVORITES.hide(_before_each(graph, cuts), facts[:, hidden])


def _before_each(graph: Hypergraph, cuts: Floats) -> Hypergraph:
    """Without what each user did from their own cut on."""
    members = graph.members[:, graph.span(Kind.USER)]
    edges, users = row_numbers(members), members.indices
    is_late = days_of(graph.hyperedges["at"])[edges] >= cuts[users]
    # The others stay in a group or a place. Any other hyperedge goes whole.
    gone = mask_of(graph.hyperedges.height, edges[is_late]) & graph.of_kind(*FIXED_SIZE)
    leaves = is_late & ~gone[edges]
    train = hiding.without_members(
        hiding.without_edges(graph, np.flatnonzero(gone)),
        (edges - gone.cumsum()[edges])[leaves],
        users[leaves] + graph.span(Kind.USER).start,
    )
    later = np.flatnonzero(_arrivals(graph) >= np.append(cuts, np.inf)[graph.owners])
    if not len(later):
        return train
    everywhere = np.ones(train.hyperedges.height, bool)
    return hiding.without_owners(train, graph.owners[later], later, everywhere)


def _answers(split: Split) -> tuple[Ints, Ints]:
    return split.asked[Kind.USER][row_numbers(split.truth)], split.truth.indices


def _protocol(about: str, cut: Callable[[Hypergraph, float], Split]) -> TimeProtocol:
    return TimeProtocol(about, _FAVORITES.kinds, _FAVORITES.facts, _FAVORITES.hide, 0.1, cut=cut)


IN_TIME = {
    "future": _protocol("what users favoured after one moment, with all since hidden", _future),
    "next": _protocol("each user's last favorite, from what they did before it", _next),
}
