"""Applies to a live collection whatever other clients write."""

import threading
from collections.abc import Callable, Iterator, Sequence

from graph.delta import Delta, Key
from graph.model import Kind
from graph.pictures import NO_MODEL, Vectors, unit
from graph.snapshot import digests
from graph.store import Store
from graph.store.feed import Feed, News
from graph.store.shown_images import ShownImages
from hyperlens.api.live.states import Change, States
from ranking.data.state import State


class Follower:
    """Threads may share one."""

    def __init__(
        self,
        store: Store,
        feed: Feed,
        states: States,
        heard: Callable[[Sequence[Delta], News], None],
    ) -> None:
        """It tells `heard` of each look's news, and of the deltas that were new in it."""
        self._store, self._feed, self._states, self._heard = store, feed, states, heard
        self._unread: set[str] = set()  # images whose embedding the journal says has changed
        self._lock = threading.RLock()

    def poll(self, is_urgent: bool = False) -> None:
        with self._lock:
            quiet_commits = self._store.quiet_commits
            news = self._store.promptly(lambda to: self._feed.poll(to, quiet_commits, is_urgent))
            entries = [Change(sequence, True, delta) for sequence, delta in news.entries]
            new = self._states.apply([*entries, Change(news.sequence, False, news.by_cypher)])
            if news.forgotten:
                gone = Delta(withdrawn=list(_with_hashes(self._states.current, news.forgotten)))
                new += self._states.apply([Change(news.sequence, False, gone)])
            self._heard(new, news)
            changed = (item for _, delta in news.entries for item in delta.vertices.items())
            self._unread.update(key.id for key, given in changed if "picture_key" in given)
            if self._unread:
                self._heard(self._states.apply(self._pictures(news.sequence)), news)
                self._unread.clear()

    def _pictures(self, sequence: int) -> list[Change]:
        """The embeddings of the images that are unread, as they are now."""
        images = list(self._unread)
        if (model := self._store.vision_model()) in (None, NO_MODEL):
            return []
        pictures: dict[str, Vectors | None] = dict.fromkeys(images)
        for ids, _, vectors in self._store.embeddings(images, model):
            pictures.update(zip(ids, unit(vectors), strict=True))
        return [Change(sequence, False, Delta(pictures=pictures, model=str(model)))]

    def mark(self) -> int:
        """A moment by which the feed has told all that it can. An export may follow it."""
        with self._lock:
            self.poll()
            return self._states.mark()

    def rebase(
        self, state: State, shown: ShownImages, mark: int, forgotten: frozenset[str]
    ) -> None:
        """Publish a new base, which was exported when these hashes were the `forgotten` ones."""
        with self._lock:
            # An export may hold a new image that was hidden before the feed ever saw it shown.
            shown.expect(self._feed.expected)
            gone = [
                Key(Kind.IMAGE, id_) for id_ in self._store.promptly(lambda to: shown.gone(to.read))
            ]
            late = self._feed.forgotten - forgotten
            gone += _with_hashes(state, late) if late else ()
            self._states.apply([Change(self._feed.sequence, False, Delta(withdrawn=gone))])
            self._states.rebase(state, mark)
            self._feed.follow(shown)


def _with_hashes(state: State, hashes: frozenset[str]) -> Iterator[Key]:
    """The graph keeps only hashes of the forgotten, so each id that is known here is hashed."""
    for kind in (Kind.USER, Kind.IMAGE):
        vertices = state.vertices(kind)
        ids = vertices.ids(range(len(vertices)))
        pairs = zip(ids, digests(kind, ids), strict=True)
        yield from (Key(kind, id_) for id_, digest in pairs if digest in hashes)
