"""Which vertices a query may return: the filters, and what its user has seen or turned away."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from graph.errors import InputError
from graph.model import Kind, Relation
from graph.sphere import metres, unit_vectors
from ranking.data.arrays import Floats, Ints, Mask, extended, mask_of
from ranking.data.hashes import NO_LICENSE, license_hash
from ranking.data.history import History
from ranking.data.matrices import SparseMatrix
from ranking.data.query import Query, Task
from ranking.data.state import State
from ranking.data.vectors import SparseVector
from ranking.lists.questions import find, number_of

_OF_IMAGES = ("with_tag", "since", "until", "license", "owner", "exclude_owner")
_FEW_CENTRES = 8


@dataclass(frozen=True)
class Filters:
    """Conditions on the results that are the same for every query."""

    among: Collection[str] | None = None
    exclude: Collection[str] = ()
    with_tag: Collection[str] = ()
    since: datetime | None = None
    until: datetime | None = None
    license: Collection[str] = ()
    owner: Collection[str] = ()
    exclude_owner: Collection[str] = ()

    def mask(self, state: State, kind: Kind) -> Mask:
        """Which vertices pass. No image has a tag or an owner that is unknown."""
        given = [name for name in _OF_IMAGES if getattr(self, name)]
        if given and kind is not Kind.IMAGE:
            raise InputError(f"`{given[0]}=` filters images, not {kind}s.")
        vertices = state.vertices(kind)
        mask = ~mask_of(len(vertices), vertices.numbers(self.exclude))
        if self.among is not None:
            mask &= mask_of(len(mask), vertices.numbers(self.among))
        if self.since or self.until:
            in_time = pl.col("taken").is_between(
                self.since or datetime.min, self.until or datetime.max
            )
            mask &= vertices.column(in_time.fill_null(False))
        for tag in self.with_tag:
            mask &= _having(state, state.items.tags, _known(state, Kind.TAG, [tag]))
        if self.license:
            mask &= _licensed(state, self.license)
        if self.owner:
            mask &= np.isin(state.items.owner_of, _known(state, Kind.USER, self.owner))
        if self.exclude_owner:
            mask &= ~np.isin(state.items.owner_of, _known(state, Kind.USER, self.exclude_owner))
        return mask

    def check(self, state: State, lenient: bool) -> list[str]:
        """An unknown tag or owner is an error that offers the nearest, or if `lenient` a note."""
        named = [(Kind.TAG, tag) for tag in self.with_tag]
        named += [(Kind.USER, user) for user in (*self.owner, *self.exclude_owner)]
        unknown = [(kind, text) for kind, text in named if number_of(state, kind, text) is None]
        if unknown and not lenient:
            find(state, *unknown[0])
        return [
            f"There is no {kind} '{text}', so it matches no image." for kind, text in unknown[:5]
        ]


def _known(state: State, kind: Kind, texts: Iterable[str]) -> Ints:
    numbers = {number_of(state, kind, text) for text in texts}
    return np.array([number for number in numbers if number is not None], np.int32)


def _having(state: State, feature: SparseMatrix, columns: Ints | Iterable[int]) -> Mask:
    """Which images have any of these columns of an item feature."""
    images = feature.T.sum_rows(SparseVector.of(columns))
    return mask_of(len(state.vertices(Kind.IMAGE)), images.indices)


def _licensed(state: State, names: Iterable[str]) -> Mask:
    index = state.overlay.feed_index
    wanted = np.array([*{license_hash(name) for name in names} - {NO_LICENSE}], np.uint32)
    mask: Mask = extended(np.isin(index.stored.licenses, wanted), len(state.vertices(Kind.IMAGE)))
    mask[index.licenses.keys] = np.isin(index.licenses.values, wanted)
    return mask


def on_subject(state: State, query: Query, by_place: bool = True) -> Mask:
    """Which images have one of the query's tags and are at one of its places, if it has any."""
    mask = np.ones(len(state.vertices(Kind.IMAGE)), bool)
    if tags := query.of(Kind.TAG):
        mask &= _having(state, state.items.tags, tags)
    if by_place and (places := query.of(Kind.PLACE)):
        mask &= _having(state, state.items.places, places)
    return mask


def centres(state: State, query: Query) -> Floats:
    """Where a query is, as unit vectors: its points, else its places, else its images."""
    if query.points:
        return unit_vectors(*np.array(query.points).T)
    for kind in (Kind.PLACE, Kind.IMAGE):
        known = state.vertices(kind).positions[list(query.of(kind))]
        if len(known := known[~np.isnan(known[:, 0])]):
            return known
    raise InputError("`within=` needs `near=`, or a `place=` or `image=` that has a position.")


def nearby(state: State, kind: Kind, query: Query, km: float) -> Mask:
    if kind not in (Kind.IMAGE, Kind.PLACE):
        raise InputError(f"`within=` filters images and places, not {kind}s.")
    positions = state.vertices(kind).positions
    points = centres(state, query)
    if len(points) <= _FEW_CENTRES:
        return np.asarray(np.any([metres(positions, p) <= km * 1000 for p in points], axis=0))
    from scipy.spatial import KDTree  # slow to import, and needed only for a town or a region

    known = np.flatnonzero(~np.isnan(positions[:, 0]))
    _, nearest = KDTree(points).query(positions[known])
    return mask_of(len(positions), known[metres(positions[known], points[nearest]) <= km * 1000])


def seen(task: Task, query: Query, history: History) -> list[Ints]:
    """What the query's user already has, and the query's own vertices."""
    own = np.array(query.of(task.target), np.int64)
    match task.target:
        case Kind.TAG:
            return [given_tags(history.state, query)]
        case Kind.IMAGE:
            favorites = history.links(Relation.FAVORITE, Kind.IMAGE)
            known = (favorites, history.uploads, history.tagged, history.views)
            return [own, *(images.indices for images in known)]
        case Kind.USER:  # where nobody has friends, following is the community's friendship
            has_friends = history.state.graph.sizes[Relation.FRIENDSHIP] or len(history.friends)
            return [own, (history.friends if has_friends else history.follows).indices]
        case Kind.GROUP:
            return [history.groups.indices]
        case Kind.PLACE:  # where a photo was taken may well be a place that the user knows
            if query.of(Kind.IMAGE):
                return []
            return [history.visits.indices, history.links(Relation.LOCATION, Kind.PLACE).indices]


def unwanted(kind: Kind, history: History) -> list[Ints]:
    """What is never returned to these users.

    That is their dislikes, whoever is blocked either way, and other people's personal tags.
    """
    if kind is Kind.TAG:
        personal = ~history.state.vertices(kind).descriptive
        personal[history.tag_counts.indices] = False
        return [np.flatnonzero(personal)]
    if kind is Kind.USER:
        return [history.users, history.blocked]
    if kind is not Kind.IMAGE:
        return []
    if not len(history.blocked):
        return [history.dislikes.indices]
    theirs = history.state.items.owners.T.sum_rows(SparseVector.of(history.blocked))
    return [history.dislikes.indices, theirs.indices]


def nameable(kind: Kind, numbers: Ints, history: History) -> Mask:
    """Which of these vertices an explanation for these users may name."""
    vertices = history.state.vertices(kind)
    mask = vertices.visible[numbers]
    if kind is Kind.TAG:
        mask &= vertices.descriptive[numbers]
    if kind in (Kind.USER, Kind.IMAGE) and len(history.blocked):
        people = numbers if kind is Kind.USER else history.state.items.owner_of[numbers]
        mask &= ~np.isin(people, history.blocked)
    return mask


def given_tags(state: State, query: Query) -> Ints:
    """The tags that the query's user, or without one anyone, gave its images."""
    users, images = query.of(Kind.USER), () if query.stranger else query.of(Kind.IMAGE)
    taggings = (tagging for image in images for tagging in state.overlay.links.taggings_of(image))
    return np.array([tag for user, _, tag in taggings if not users or user in users], np.int64)
