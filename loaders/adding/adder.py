"""Checks a few rows, and writes them in one transaction by the cheapest way that fits."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from graph.delta import Delta
from graph.model import Kind, Relation
from graph.store import Store
from graph.store.connection import Connection
from graph.store.rules import Rules
from graph.store.statements import as_microseconds
from graph.store.withholding import unlist_unwanted
from loaders.adding.any_rows import add_rows
from loaders.adding.events import Event, plain_events
from loaders.adding.few_events import NeedsMergeError, StaleRulesError, add_events
from loaders.adding.outcome import AddReport, Outcome
from loaders.adding.rows import Addition, Row, listed_rows, read_rows

_ATTEMPTS = 3
_REFUSALS = (Relation.DISLIKE, Relation.BLOCK)


class Adder:
    """Threads may share one."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._rules: Rules | None = None  # as last seen. Each write makes sure that they hold

    def add(self, given: Mapping[str, Iterable[Row] | None]) -> Outcome:
        outcome = self._write(listed_rows(given))
        refusals = (link for link in outcome.delta.links if link.relation in _REFUSALS)
        keys = [key for link in refusals if link.weight for key in link.members]
        if users := {id_ for kind, id_ in keys if kind is Kind.USER}:
            self._store.write_results(partial(unlist_unwanted, users))
        return outcome

    def _write(self, tables: Mapping[str, Sequence[Row]]) -> Outcome:
        if not tables:
            return Outcome(AddReport(), Delta(), 0, False)
        if events := plain_events(tables):
            with suppress(NeedsMergeError):
                return self._store.promptly(partial(self._add_events, events))
        return self._store.promptly(partial(self._add_rows, read_rows(tables)))

    def _add_events(self, events: Sequence[Event], connection: Connection) -> Outcome:
        rules = self._rules
        for _ in range(_ATTEMPTS):
            if rules is None:
                rules = self._rules = Rules.for_adding(connection)
            try:
                return add_events(connection, rules, events, as_microseconds(_now()))
            except StaleRulesError:
                rules = None
        raise NeedsMergeError

    def _add_rows(self, addition: Addition, connection: Connection) -> Outcome:
        rules = self._rules or Rules.for_adding(connection)
        outcome, self._rules = add_rows(connection, rules, addition, _now())
        return outcome


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
