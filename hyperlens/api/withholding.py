"""Makes what an application reads by Cypher follow the rule for what may be shown."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from graph.snapshot import Snapshot
from hyperlens.api.purging import rewrite_bad_rows
from hyperlens.api.workspace import Workspace
from loaders.flickr.migration import migrate
from loaders.visibility import public, settled


def settle(workspace: Workspace, since: Snapshot | None = None) -> Snapshot:
    """Bring geoclusters, spellings, stored lists and topics in line with what may be shown now."""
    store, snapshot = workspace.store, workspace.purger.snapshot()
    # An unfinished load settles the collection when it ends.
    if not snapshot.unfinished and store.has_underived():
        store.update_derived(workspace.rederived, insist=True)
        snapshot = store.snapshot()
    elif not snapshot.unfinished and settled(snapshot) is not snapshot:
        migrate(store)
        store.update(lambda now: now if now.unfinished else settled(now), finishes=False)
        snapshot = store.snapshot()
    store.withhold(public, since)
    workspace.pictures.tidy(snapshot)
    return snapshot


@contextmanager
def following_the_rule(workspace: Workspace) -> Iterator[None]:
    """For a command that stores results. What turns private or is forgotten meanwhile wins."""
    since = settle(workspace)
    yield
    settle(workspace, since)


def settle_load(workspace: Workspace, bad_rows: Path | None) -> None:
    """Settle after a load. Its list of bad rows outlives a purge, without the forgotten."""
    text = None
    with suppress(FileNotFoundError):  # a `forget` has removed it meanwhile
        text = bad_rows and bad_rows.read_bytes().decode()
    if settle(workspace).forgotten and bad_rows and text:
        with workspace.store.saving() as snapshot:
            rewrite_bad_rows(bad_rows, text, snapshot.forgotten)
    workspace.after_loading()
