"""The short paths through the hypergraph from a user to a photo: the best one of each kind."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graph.model import Kind, Relation
from ranking.data.arrays import Ints
from ranking.data.history import History
from ranking.lists.filters import nameable
from ranking.lists.naming import is_telling

_MOST_FANS = 200  # of a photo, whose other favorites are looked at
_TO_PHOTO = {Relation.OWNERSHIP: "took", Relation.FAVORITE: "favoured"}
_SHARED = {  # from one of the user's photos to what it shares with this one, and on
    (Relation.OWNERSHIP, Kind.USER): ("is by", "took"),
    (Relation.LOCATION, Kind.PLACE): ("is from", "has"),
    (Relation.TAGGING, Kind.TAG): ("is tagged", "is on"),
}


class Step(NamedTuple):
    link: str  # how the vertex before leads to this one
    kind: Kind
    number: int


@dataclass(frozen=True)
class Path:
    steps: tuple[Step, ...]  # after the user. The last is the photo
    others: int  # how many more paths of this kind there are


def paths(history: History, image: int) -> list[Path]:
    """The shortest first. They pass through nothing that a reason may not name."""
    finder = _Finder(history, image)
    found = [
        *finder.direct(),
        *finder.by_contacts(),
        *finder.by_looks(),
        *finder.by_what_photos_share(),
        *finder.by_groups(),
        *finder.by_fans(),
    ]
    return sorted(found, key=lambda path: len(path.steps))


class _Finder:
    def __init__(self, history: History, image: int) -> None:
        self._history, self._state, self._image = history, history.state, image
        (self._user,) = history.users.tolist()
        self._favorites = self._linked(Relation.FAVORITE, Kind.USER, self._user, Kind.IMAGE)
        own = self._linked(Relation.OWNERSHIP, Kind.USER, self._user, Kind.IMAGE)
        self._photos = np.setdiff1d(np.union1d(self._favorites, own), [image])

    def direct(self) -> Iterator[Path]:
        for relation, verb in _TO_PHOTO.items():
            if self._user in self._linked(relation, Kind.IMAGE, self._image, Kind.USER):
                yield Path((self._end(verb),), 0)

    def by_contacts(self) -> Iterator[Path]:
        for relation, verb in _TO_PHOTO.items():
            known = np.intersect1d(self._history.contacts.indices, self._people(relation))
            if len(known):
                link = "is friends with" if known[0] in self._history.friends.indices else "follows"
                yield Path((Step(link, Kind.USER, int(known[0])), self._end(verb)), len(known) - 1)

    def by_looks(self) -> Iterator[Path]:
        alike = self._state.items.looks.row(self._image)
        alike = alike.where(np.isin(alike.indices, self._photos))
        if len(alike):
            first = self._start(int(alike.indices[alike.values.argmax()]))
            yield Path((first, self._end("looks like")), len(alike) - 1)

    def by_what_photos_share(self) -> Iterator[Path]:
        for (relation, kind), (there, back) in _SHARED.items():
            shared = self._linked(relation, Kind.IMAGE, self._image, kind)
            if kind is Kind.TAG:
                shared = shared[is_telling(self._state, shared)]
            elif kind is Kind.USER:
                shared = self._people(relation)
            photos = {n: self._linked(relation, kind, n, Kind.IMAGE) for n in shared.tolist()}
            mine = {n: np.intersect1d(self._photos, all_) for n, all_ in photos.items()}
            if total := sum(map(len, mine.values())):
                # What is often on the user's photos, and seldom on others, says most.
                best = max(mine, key=lambda n: len(mine[n]) / (1 + len(photos[n])) ** 0.5)
                steps = self._start(int(mine[best][0])), Step(there, kind, best), self._end(back)
                yield Path(steps, total - 1)

    def by_groups(self) -> Iterator[Path]:
        for owner in self._people(Relation.OWNERSHIP).tolist():
            theirs = self._linked(Relation.MEMBERSHIP, Kind.USER, owner, Kind.GROUP)
            if len(both := np.intersect1d(self._history.groups.indices, theirs)):
                group = Step("is in", Kind.GROUP, int(both[0]))
                yield Path((group, Step("has", Kind.USER, owner), self._end("took")), len(both) - 1)

    def by_fans(self) -> Iterator[Path]:
        shared = {
            fan: np.intersect1d(
                self._photos, self._linked(Relation.FAVORITE, Kind.USER, fan, Kind.IMAGE)
            )
            for fan in self._people(Relation.FAVORITE)[:_MOST_FANS].tolist()
        }
        if total := sum(map(len, shared.values())):
            fan = max(shared, key=lambda fan: len(shared[fan]))
            first, second = (
                self._start(int(shared[fan][0])),
                Step("is a favorite of", Kind.USER, fan),
            )
            yield Path((first, second, self._end("also favoured")), total - 1)

    def _linked(self, relation: Relation, kind: Kind, number: int, other: Kind) -> Ints:
        numbers = self._state.overlay.links.of(relation, kind, number, other).indices
        return numbers[nameable(other, numbers, self._history)]

    def _people(self, relation: Relation) -> Ints:
        """The other users who took or favoured the photo."""
        users = self._linked(relation, Kind.IMAGE, self._image, Kind.USER)
        return np.asarray(users[users != self._user])

    def _start(self, photo: int) -> Step:
        return Step("favoured" if photo in self._favorites else "took", Kind.IMAGE, photo)

    def _end(self, link: str) -> Step:
        return Step(link, Kind.IMAGE, self._image)
