"""Remembers that all of a collection may be shown, which takes a command long to find out."""

from contextlib import suppress

from graph.artifacts import replacing
from graph.home import Home
from graph.snapshot import Snapshot
from loaders.visibility import RULE_VERSION, public


def shown_part(snapshot: Snapshot, home: Home) -> Snapshot:
    """What `public` gives. The record is a hash of the contents, and names nothing."""
    if snapshot.unfinished or not snapshot.fingerprint:  # the fingerprint does not tell the first
        return public(snapshot)
    record, mark = home.cache / "all-shown", f"{RULE_VERSION} {snapshot.fingerprint}".encode()
    with suppress(OSError):
        if record.read_bytes() == mark:
            return snapshot
    shown = public(snapshot)
    if shown is snapshot:
        with suppress(OSError), replacing(record) as file:
            file.write(mark)
    return shown
