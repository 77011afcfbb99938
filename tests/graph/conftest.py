import pytest

from graph.store import export
from tests.graph.planted import SMALL, snapshot_of


@pytest.fixture
def small(store):
    store.update(lambda _: snapshot_of(SMALL))
    return store


@pytest.fixture
def exports(monkeypatch):
    """Grows by one for each time that the graph is read from Neo4j."""
    calls = []
    monkeypatch.setattr(
        "graph.store.mirror.export", lambda *args: calls.append(args) or export.export(*args)
    )
    return calls
