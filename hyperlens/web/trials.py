"""Feedback that is only tried out. It is applied to a private copy of the state, and not stored."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple, Self, TypeVar, cast
from uuid import uuid4

import numpy as np

from graph.delta import Delta, Key, Link
from graph.errors import InputError
from graph.model import Kind, Relation
from hyperlens.api.live.collection import LiveCollection
from hyperlens.api.live.workspace import LiveWorkspace
from ranking.data.state import State

T = TypeVar("T")

VISITOR = f"visitor-{uuid4()}"  # the new visitor's id, which only private states have
REACTIONS = (Relation.FAVORITE, Relation.DISLIKE)  # a user has at most one of them to an image
MOST_EVENTS, MOST_TRIALS = 500, 1000


class Event(NamedTuple):
    reaction: Relation | None  # None takes back what is stored
    at: datetime


class Trial:
    """What one browser has done as one user. Threads may share it."""

    def __init__(self, user: str) -> None:
        self.user = user
        self.events: Mapping[str, Event] = {}  # by image. A change replaces it
        self.is_saving = False  # feedback is stored in the user's name instead
        self._lock = threading.Lock()

    def record(self, image: str, reaction: Relation | None, stored: Relation | None) -> None:
        """Going back to what is `stored` leaves no trace."""
        with self._lock:
            events = {id_: event for id_, event in self.events.items() if id_ != image}
            if reaction is not stored:
                events[image] = Event(reaction, datetime.now(UTC).replace(tzinfo=None))
            if len(events) > MOST_EVENTS:
                raise InputError(f"A trial holds {MOST_EVENTS} changes. Start over to try more.")
            self.events = events

    def start_over(self, is_saving: bool) -> None:
        with self._lock:
            self.events, self.is_saving = {}, is_saving

    def applied(self, state: State) -> State:
        """The state as it would be if the events had been added."""
        user, images = Key(Kind.USER, self.user), state.vertices(Kind.IMAGE)
        events = {id_: event for id_, event in self.events.items() if images.find(id_) is not None}
        links = [
            Link(before, (user, Key(Kind.IMAGE, image)), 0.0)
            for image, before in reactions_of(state, self.user, list(events)).items()
            if before is not events[image].reaction
        ]
        links += [
            Link(reaction, (user, Key(Kind.IMAGE, image)), 1.0, at)
            for image, (reaction, at) in events.items()
            if reaction
        ]
        delta = Delta({user: {"name": "New visitor"}} if self.user == VISITOR else {}, links)
        return state.applied(delta) if delta else state


def reactions_of(state: State, user: str, images: list[str]) -> dict[str, Relation]:
    """Which of these images are the user's favorites or dislikes."""
    if (number := state.vertices(Kind.USER).find(user)) is None:
        return {}
    vertices, reactions = state.vertices(Kind.IMAGE), dict[str, Relation]()
    numbers = np.array([n for id_ in images if (n := vertices.find(id_)) is not None], int)
    for relation in REACTIONS:
        linked = state.overlay.links.of(relation, Kind.USER, number, Kind.IMAGE).indices
        reactions |= dict.fromkeys(vertices.ids(np.intersect1d(linked, numbers).tolist()), relation)
    return reactions


class Trials:
    """The trials of all sessions, in memory. Past `MOST_TRIALS`, the longest unused goes."""

    def __init__(self) -> None:
        self._trials = OrderedDict[tuple[str | None, str], Trial]()
        self._lock = threading.Lock()

    def of(self, session: str | None, user: str) -> Trial:
        with self._lock:
            trial = self._trials[session, user] = self._trials.pop((session, user), Trial(user))
            if len(self._trials) > MOST_TRIALS:
                self._trials.popitem(last=False)
            return trial


class _TrialWorkspace:
    """A workspace, and its own reader, whose queries all see one moment with a trial applied."""

    def __init__(self, workspace: LiveWorkspace, trial: Trial) -> None:
        self._workspace, self._reader = workspace, workspace.reader()
        self.notes = self._reader.notes
        self._overlay = self._reader.run(trial.applied).overlay

    def __getattr__(self, name: str) -> Any:
        return getattr(self._workspace, name)

    def reader(self) -> Self:
        return self

    def run(self, job: Callable[[State], T]) -> T:
        return self._reader.run(lambda state: job(replace(state, overlay=self._overlay)))


def with_trial(collection: LiveCollection, trial: Trial) -> LiveCollection:
    """The collection for the queries of one request."""
    private = copy(collection)
    private.workspace = cast(LiveWorkspace, _TrialWorkspace(collection.workspace, trial))
    return private
