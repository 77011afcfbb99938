"""The current state of a live collection, and the deltas that led to it."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count, dropwhile
from typing import Any, NamedTuple

from graph.delta import Delta, Key, Link, combined
from graph.model import Kind, Relation
from ranking.data.base import Base
from ranking.data.models import Models, ModelSpec
from ranking.data.state import State


class Change(NamedTuple):
    """A delta, with its place among all writes to the graph."""

    sequence: int  # the journal's last number when it was true
    is_entry: bool  # it is that entry itself, and not something that was seen afterwards
    delta: Delta


class _Logged(NamedTuple):
    order: tuple[int, bool, int]  # the last part counts the changes as they arrive
    delta: Delta


class States:
    """A query reads `current` once. Each write makes the next state, and assigns it."""

    def __init__(self, first: State) -> None:
        self.current = first
        self._log: list[_Logged] = []  # in order
        self._entries: set[int] = set()  # the numbers of the journal's entries in the log
        self._arrivals = count()
        self._lock = threading.Lock()

    @property
    def pending(self) -> int:
        """How many changes the next compaction will fold into the base."""
        return len(self._log)

    def apply(self, changes: Iterable[Change]) -> list[Delta]:
        """Give those that were new. Any later ones are applied again, to have the last word."""
        with self._lock:
            new = [
                _Logged((sequence, not is_entry, next(self._arrivals)), delta)
                for sequence, is_entry, delta in changes
                if delta and not (is_entry and sequence in self._entries)
            ]
            if not new:
                return []
            start, first = len(self._log), min(logged.order for logged in new)
            while start and self._log[start - 1].order > first:
                start -= 1
            self._log[start:] = sorted([*self._log[start:], *new], key=lambda each: each.order)
            self._entries.update(order[0] for order, _ in new if not order[1])
            self.current = _applied(self.current, self._log[start:])
        return [logged.delta for logged in new]

    def mark(self) -> int:
        """A moment. An export that starts after it holds every change that arrived before it."""
        return next(self._arrivals)

    def rebase(self, state: State, mark: int) -> None:
        """Publish a state that was exported after `mark`, with the changes that came since."""
        with self._lock:
            log, replayed = self._since(mark), self.mark()
        state = _applied(state, log)  # writers wait only for what arrives during this
        with self._lock:
            self.current = _applied(state, self._since(replayed))
            self._log = self._since(mark)
            self._entries = {order[0] for order, _ in self._log if not order[1]}

    def _since(self, mark: int) -> list[_Logged]:
        """The log from the first change that arrived after `mark`."""
        return list(dropwhile(lambda logged: logged.order[2] < mark, self._log))

    def put_models(self, base: Base, models: Models) -> None:
        with self._lock:
            if self.current.base is base:
                self.current = replace(self.current, models=models)

    def add_model(self, base: Base, spec: ModelSpec[Any], model: object) -> None:
        with self._lock:
            if self.current.base is base:
                self.current = self.current.with_model(spec, model)


def _applied(state: State, log: Sequence[_Logged]) -> State:
    if not log:
        return state
    delta = log[0].delta if len(log) == 1 else combined(each.delta for each in log)
    if any(len(link.members) == 1 for link in delta.links):
        delta = replace(delta, links=[k for link in delta.links for k in _with_place(state, link)])
    return state.applied(delta)


def _with_place(state: State, link: Link) -> list[Link]:
    """For a link that says only that an image left its place, one for each place that it is in."""
    if len(link.members) > 1:
        return [link]
    (image,) = link.members
    if (number := state.vertices(Kind.IMAGE).number(image.id)) is None:
        return []
    places = state.overlay.links.of(Relation.LOCATION, Kind.IMAGE, number, Kind.PLACE)
    ids = state.vertices(Kind.PLACE).ids(places.indices.tolist())
    return [link._replace(members=(image, Key(Kind.PLACE, id_))) for id_ in ids]
