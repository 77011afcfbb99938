"""Derives, from the whole collection, what `add` left provisional."""

from dataclasses import replace
from datetime import UTC, datetime

from graph.home import Home
from graph.model import ADDED
from graph.snapshot import Snapshot
from loaders.merge import derive
from loaders.merging import feedback, views
from loaders.visibility import settled
from loaders.visual.links import link


def rederived(snapshot: Snapshot, home: Home) -> Snapshot:
    """With the geoclusters, names, spellings and visual links that one load would have given."""
    if snapshot.unfinished:  # that load derives them when it ends
        return snapshot
    now = datetime.now(UTC).replace(tzinfo=None)
    tidy = feedback.drop_untagged(views.without_old(snapshot, now))
    derived = settled(derive(tidy, tidy, rename=True))
    # The pictures of a load that was told to make no visual links are left alone.
    has_pictures = derived.vertices.filter(origin=ADDED)["path"].count() > 0
    return replace(link(derived, home, None, has_pictures), fingerprint="")
