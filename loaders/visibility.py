"""The one rule for what may be shown. Everything that is ranked or named is derived from it."""

from dataclasses import replace

from graph.model import Kind
from graph.snapshot import Snapshot
from loaders import edits


def public(snapshot: Snapshot) -> Snapshot:
    """The collection without its hidden images, and without what only they account for."""
    hidden = snapshot.vertices["hidden"].fill_null(False).to_numpy()
    if not hidden.any():
        return snapshot
    is_derived = snapshot.vertices["kind"].is_in([Kind.TAG.value, Kind.PLACE.value]).to_numpy()
    left = snapshot.hyperedges.filter(~edits.holding(snapshot.hyperedges, hidden))
    beside = edits.in_use(snapshot, snapshot.hyperedges) & ~edits.in_use(snapshot, left)
    shown = edits.drop_vertices(snapshot, hidden)
    kept = edits.in_use(shown, shown.hyperedges)
    orphaned = (beside & is_derived)[~hidden] & ~kept
    return replace(edits.drop_vertices(shown, orphaned), fingerprint=snapshot.fingerprint)
