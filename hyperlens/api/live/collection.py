"""The collection that `hyperlens.open(live=True)` gives."""

import time
from collections.abc import Callable, Mapping
from typing import Any, Unpack

from graph.home import Home
from graph.outage import UnavailableError
from hyperlens.api.collection import Collection
from hyperlens.api.live.warming import QueryKind
from hyperlens.api.live.workspace import LiveStatus, LiveWorkspace
from hyperlens.api.options import ListOptions
from hyperlens.api.values import Ids
from ranking.data.query import Task
from ranking.lists.answers import Answer


class LiveCollection(Collection):
    """It has all the verbs of a collection. Close it, or use it in a `with` block."""

    workspace: LiveWorkspace

    def __init__(self, home: Home) -> None:
        super().__init__(LiveWorkspace(home))

    def ask(
        self,
        task: Task | str,
        question: Mapping[str, Any],
        method: str = "blend",
        k: int = 10,
        explain: bool = False,
        **options: Unpack[ListOptions],
    ) -> Answer:
        answer = super().ask(task, question, method, k, explain, **options)
        kind = QueryKind(Task(task), method, frozenset(answer.question.to_dict()))
        self.workspace.compactor.kinds[kind] = time.monotonic()
        return answer

    def forget(
        self, user: Ids = None, image: Ids = None, confirm: Callable[[str], bool] | None = None
    ) -> dict[str, int]:
        try:
            with self.workspace.forgetting:
                return super().forget(user, image, confirm)
        except UnavailableError:
            self.workspace.revive()
            raise

    def take_changed_users(self) -> set[str]:
        """The users whose own data may have changed since the last call. The first gives none."""
        return self.workspace.take_changed_users()

    def status(self) -> LiveStatus:
        """A few numbers for metrics."""
        return self.workspace.status()
