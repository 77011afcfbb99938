"""One request of the app: who is being tried, what the address says, and the collection for it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

import numpy as np

from graph.model import Kind, Relation
from hyperlens.api.illustrating import landmarks, with_pictures
from hyperlens.api.live.collection import LiveCollection
from hyperlens.pages.chart import Chart, chart
from hyperlens.service.refusals import Refusal
from hyperlens.web.trials import VISITOR, Trial, reactions_of, with_trial
from ranking.data.arrays import Ints
from ranking.data.history import History
from ranking.data.state import State
from ranking.lists.answers import Result, describe

Values = dict[str, Any]  # for a template
NOUNS = {Kind.IMAGE: "photo", Kind.USER: "user", Kind.PLACE: "place", Kind.GROUP: "group"}


@dataclass(frozen=True)
class Visit:
    stored: LiveCollection
    trial: Trial
    parameters: Mapping[str, str]
    picture: bytes = b""  # to search by

    @cached_property
    def collection(self) -> LiveCollection:
        """As the trial has it."""
        return with_trial(self.stored, self.trial)

    @cached_property
    def state(self) -> State:
        return self.collection.workspace.reader().run(lambda state: state)

    @property
    def is_visitor(self) -> bool:
        return self.trial.user == VISITOR

    @cached_property
    def user(self) -> Result:
        """Whom the app is being."""
        return self.describe(Kind.USER, self.history.users)[0]

    @cached_property
    def history(self) -> History:
        return History(self.state, (self.number(Kind.USER, self.trial.user),))

    def get(self, name: str, default: str = "") -> str:
        return self.parameters.get(name) or default

    def count(self, name: str) -> int:
        """A parameter that is a whole number, and 0 if it is left out."""
        text = self.get(name, "0")
        if not (text.isascii() and text.isdecimal() and len(text) < 10):
            raise Refusal(400, f"`{name}` in the address must be a whole number.")
        return int(text)

    def choice(self, name: str, choices: Collection[str], default: str = "") -> str:
        if (chosen := self.get(name, default)) not in choices:
            raise Refusal(400, f"`{name}` in the address must be one of {', '.join(choices)}.")
        return chosen

    def number(self, kind: Kind, id: str) -> int:
        if (number := self.state.vertices(kind).find(id)) is None:
            # One answer for all causes, so that it does not tell the hidden from the unknown.
            raise Refusal(404, f"There is no such {NOUNS[kind]}, or it may not be shown.")
        return number

    def subject(self, kind: Kind) -> tuple[int, Result]:
        """What the address's `id` names."""
        number = self.number(kind, self.get("id"))
        return number, self.one(kind, number)

    def one(self, kind: Kind, number: int) -> Result:
        return self.illustrated(self.describe(kind, [number]))[0]

    def describe(
        self, kind: Kind, numbers: Ints | Iterable[int], start: int = 0
    ) -> tuple[Result, ...]:
        chosen = np.fromiter(numbers, np.int64)
        return describe(self.state, kind, chosen, np.zeros(len(chosen)), start=start)

    def linked(self, relation: Relation, kind: Kind, number: int, other: Kind) -> Ints:
        """The vertices that may be shown among those that share such a hyperedge with one."""
        numbers = self.state.overlay.links.of(relation, kind, number, other).indices
        return numbers[self.state.vertices(other).visible[numbers]]

    def illustrated(self, results: Iterable[Result]) -> tuple[Result, ...]:
        return with_pictures(self.history, results)

    def chart(self, results: Sequence[Result], subjects: Sequence[Result] = ()) -> Chart | None:
        return chart(results, subjects, landmarks=landmarks(self.state, [*subjects, *results]))

    def reaction(self, image: Result) -> str:
        """The user's favorite or dislike of it, or else no text."""
        return reactions_of(self.state, self.trial.user, [image.id]).get(image.id, "")

    def url(self, path: str, **parameters: object) -> str:
        """An address in the app, which goes on being the same user unless `as` is given."""
        given = {**parameters, "as": parameters.get("as", self.trial.user)}
        query = urlencode({name: v for name, v in given.items() if v and v != VISITOR})
        return f"{path}?{query}" if query else path
