"""Removes what was forgotten from a home's files, whichever home did the forgetting."""

import csv
import hashlib
import io
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from graph.artifacts import ArtifactStore, remove_drafts, replacing
from graph.model import Kind
from graph.progress import note
from graph.snapshot import Snapshot, digests
from graph.store import Store
from hyperlens.api.picture_cache import PictureCache
from loaders.visibility import public, settled

GALLERY_FILE = "gallery.html"  # the page that the demo leaves in its home
_FORGETTING, _PURGING = "forgetting", "purging"  # the record while one of these is under way


class Purger:
    """Keeps one home in step with the collection's `forgotten` hashes.

    A file in the home records the hashes that its last purge was for. So a purge that was cut
    short is done again, and so is one that another home on the same server has never done.
    """

    def __init__(self, store: Store, purge_models: Callable[[Snapshot], None]) -> None:
        self._store, self._purge_models = store, purge_models
        self._record = store.home.cache / "purged"
        self._seen: frozenset[str] | None = None

    def snapshot(self) -> Snapshot:
        """The collection as it is now, once all that was forgotten has gone from graph and home.

        A process that has seen the collection before a `forget` purges even if the home has been
        purged already, because it may have saved something since.
        """
        snapshot = self._store.snapshot()
        forgotten, seen = snapshot.forgotten, self._seen
        if seen is None:
            is_due = self._recorded() != _digest(forgotten)
        else:
            is_due = forgotten is not seen and forgotten != seen
        self._seen = forgotten
        if not is_due:
            return snapshot
        try:
            self._finish_forgetting(snapshot)
            self.purge(forgotten)
        except OSError as error:
            note(f"Could not remove what was forgotten from {self._store.home.path}: {error}.")
        except BaseException:
            self._seen = seen
            raise
        return self._store.snapshot()

    def catch_up(self) -> None:
        """Purge again if another command has purged while this one was saving files."""
        if self._seen is not None and self._recorded() != _digest(self._seen):
            self.snapshot()

    def expect(self) -> None:
        """Record that a `forget` begins, in case it is killed before it has purged."""
        self._write_record(_FORGETTING)

    def _finish_forgetting(self, snapshot: Snapshot) -> None:
        """Finish any `forget` that was cut short."""
        from loaders.forget import finish_forgetting  # few commands get here

        was_cut_short = snapshot.unfinished and self._recorded() == _FORGETTING
        if was_cut_short or finish_forgetting(snapshot).snapshot is not snapshot:
            self._store.update(lambda stored: settled(finish_forgetting(stored).snapshot))

    def purge(self, forgotten: frozenset[str]) -> None:
        """Purge the lists, the topics and the files, once the graph has lost the `forgotten`."""
        from loaders.load import BAD_ROWS_FILE  # few commands get here
        from loaders.visual.links import purge as purge_pictures

        store, home = self._store, self._store.home
        store.withhold(public)
        with home.locked():
            self._write_record(_PURGING)
            snapshot = store.renew_cache()
            self._purge_models(snapshot)
            ArtifactStore(home.models).sweep()
            purge_pictures(home, snapshot)
            PictureCache(store).prune(snapshot)
            for name in (BAD_ROWS_FILE, GALLERY_FILE):
                (home.path / name).unlink(missing_ok=True)
                remove_drafts(home.path / name)
            self._write_record(_digest(forgotten))
        self._seen = forgotten

    def _recorded(self) -> str:
        with suppress(OSError):
            return self._record.read_text("utf-8", "replace")
        return _digest(frozenset())

    def _write_record(self, text: str) -> None:
        with replacing(self._record) as file:
            file.write(text.encode())


def _digest(forgotten: frozenset[str]) -> str:
    return hashlib.sha256("".join(sorted(forgotten)).encode()).hexdigest()


def rewrite_bad_rows(path: Path, text: str, forgotten: frozenset[str]) -> None:
    """Save a load's list of bad rows, without the rows that name a forgotten user or image."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    kept = io.StringIO()
    rows = csv.reader(io.StringIO(text, newline=""))
    csv.writer(kept).writerows(row for row in rows if not _names_any(row, forgotten))
    with replacing(path) as file:
        file.write(kept.getvalue().encode())


def _names_any(row: list[str], forgotten: frozenset[str]) -> bool:
    """A bad row cannot be split into columns for sure, so every piece of it may be an id."""
    text = "\t".join(row)
    pieces = {piece.strip() for piece in re.split(r"[,;|\t\"]", text)}
    pieces |= {*re.split(r"[\s,;|\"':=]", text)}
    return any(forgotten.intersection(digests(kind, pieces)) for kind in (Kind.USER, Kind.IMAGE))
