"""Descriptors and match results by content, committed a picture at a time so that none is lost."""

import hashlib
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from graph.artifacts import ArtifactStore
from graph.errors import HyperlensError
from graph.home import Home

Result = TypeVar("Result")

# A key is the first 64 bits of the hash of a file's bytes.
_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS images (id TEXT PRIMARY KEY, stamp TEXT, key INTEGER);
CREATE TABLE IF NOT EXISTS uploads (id TEXT PRIMARY KEY, key INTEGER, is_linked INTEGER);
CREATE TABLE IF NOT EXISTS contents (id TEXT PRIMARY KEY, stamp TEXT, key INTEGER);
CREATE INDEX IF NOT EXISTS images_by_key ON images (key);
CREATE INDEX IF NOT EXISTS uploads_by_key ON uploads (key);
CREATE INDEX IF NOT EXISTS unlinked_uploads ON uploads (id) WHERE NOT is_linked;
CREATE TABLE IF NOT EXISTS gists (key INTEGER PRIMARY KEY, data BLOB);
CREATE TABLE IF NOT EXISTS keypoints (key INTEGER PRIMARY KEY, data BLOB);
CREATE TABLE IF NOT EXISTS matches (key INTEGER PRIMARY KEY, data BLOB);
"""
_BY_KEY = ("gists", "keypoints", "matches")
_IN_USE = "SELECT key FROM images UNION ALL SELECT key FROM uploads"
_BLOCK = 4096  # vectors read at once
_MATCH = np.dtype([("other", np.int64), ("weight", np.float64)])


@dataclass(frozen=True)
class DescriptorCache:
    """One thread's connection."""

    db: sqlite3.Connection

    def images(self) -> dict[str, tuple[str, int]]:
        """The stamp and the key that each image's file had when it was last read."""
        return {id: (stamp, key) for id, stamp, key in self.db.execute("SELECT * FROM images")}

    def put_image(self, image_id: str, stamp: str, key: int) -> None:
        self.db.execute("REPLACE INTO images VALUES (?, ?, ?)", (image_id, stamp, key))

    def content(self, image_id: str, stamp: str) -> int | None:
        """The key of an image's file, if it has been read with this stamp."""
        query = """SELECT key FROM images WHERE id = :id AND stamp = :stamp
            UNION ALL SELECT key FROM contents WHERE id = :id AND stamp = :stamp"""
        return next(
            (key for (key,) in self.db.execute(query, {"id": image_id, "stamp": stamp})), None
        )

    def put_contents(self, files: Iterable[tuple[str, str, int]]) -> None:
        """The image, stamp and key of files that have been read, but not described."""
        self.db.executemany("REPLACE INTO contents VALUES (?, ?, ?)", files)

    def upload(self, image_id: str) -> int | None:
        found = self.db.execute("SELECT key FROM uploads WHERE id = ?", (image_id,)).fetchone()
        return None if found is None else int(found[0])

    def uploads(self) -> dict[str, int]:
        """The key of each picture that arrived as bytes. It takes the place of the image's file."""
        return dict(self.db.execute("SELECT id, key FROM uploads"))

    def put_upload(self, image_id: str, key: int) -> None:
        """The descriptors of the upload that it replaces go, unless another image has them."""
        earlier = self.upload(image_id)
        self.db.execute("REPLACE INTO uploads VALUES (?, ?, FALSE)", (image_id, key))
        for table in () if earlier is None else _BY_KEY:
            unused = f"NOT EXISTS (SELECT 1 FROM ({_IN_USE}) WHERE key = :key)"
            self.db.execute(f"DELETE FROM {table} WHERE key = :key AND {unused}", {"key": earlier})

    def unlinked_uploads(self, most: int) -> dict[str, int]:
        query = "SELECT id, key FROM uploads WHERE NOT is_linked LIMIT ?"
        return dict(self.db.execute(query, (most,)))

    def mark_linked(self, keys: Mapping[str, int]) -> None:
        """An image whose picture has been replaced meanwhile stays unlinked."""
        query = "UPDATE uploads SET is_linked = TRUE WHERE id = ? AND key = ?"
        self.db.executemany(query, keys.items())

    def images_with(self, key: int) -> list[str]:
        """The images whose picture has this key."""
        query = """SELECT id FROM uploads WHERE key = :key UNION
            SELECT id FROM images WHERE key = :key AND id NOT IN (SELECT id FROM uploads)"""
        return [id for (id,) in self.db.execute(query, {"key": key})]

    def all_gists(self) -> Iterator[tuple[NDArray[np.int64], NDArray[np.float32]]]:
        """Every key and its GIST vector, a block at a time."""
        cursor = self.db.execute("SELECT key, data FROM gists")
        while rows := cursor.fetchmany(_BLOCK):
            keys, data = zip(*rows, strict=True)
            gists = np.frombuffer(b"".join(data), np.float16).reshape(len(keys), -1)
            yield np.array(keys), gists.astype(np.float32)

    def has(self, key: int) -> bool:
        return bool(self._get("gists", key))

    def gist(self, key: int) -> NDArray[np.float32]:
        return np.frombuffer(self._get("gists", key), np.float16).astype(np.float32)

    def keypoints(self, key: int) -> NDArray[np.uint64]:
        return np.frombuffer(self._get("keypoints", key), np.uint64).reshape(6, -1)

    def put(self, key: int, gist: NDArray[np.float32], keypoints: NDArray[np.uint64]) -> None:
        self._put("gists", key, gist.astype(np.float16))
        self._put("keypoints", key, keypoints)

    def matches(self, key: int) -> dict[int, float]:
        """The likeness of each picture that this one has been compared with."""
        return dict(np.frombuffer(self._get("matches", key), _MATCH).tolist())

    def put_matches(self, key: int, matches: dict[int, float]) -> None:
        self._put("matches", key, np.array(list(matches.items()), _MATCH))

    def keep_only(self, with_files: Collection[str], uploaded: Collection[str]) -> None:
        """Remove all other images, and leave nothing of them in free pages or in the log."""
        for table, kept in {
            "images": with_files,
            "contents": with_files,
            "uploads": uploaded,
        }.items():
            gone = [row for row in self.db.execute(f"SELECT id FROM {table}") if row[0] not in kept]
            self.db.executemany(f"DELETE FROM {table} WHERE id = ?", gone)
        for table in _BY_KEY:
            self.db.execute(f"DELETE FROM {table} WHERE key NOT IN ({_IN_USE})")
        keys = {key for (key,) in self.db.execute(_IN_USE)}
        for key in keys:
            matches = self.matches(key)
            if not matches.keys() <= keys:
                self.put_matches(key, {other: matches[other] for other in matches.keys() & keys})
        self.db.commit()
        self.db.execute("VACUUM")
        (is_busy, *_) = self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_busy:
            raise sqlite3.OperationalError("another command is reading it. Run this again")

    def _get(self, table: str, key: int) -> bytearray:
        row = self.db.execute(f"SELECT data FROM {table} WHERE key = ?", (key,)).fetchone()
        return bytearray(row[0] if row else b"")

    def _put(self, table: str, key: int, values: NDArray[Any]) -> None:
        self.db.execute(f"REPLACE INTO {table} VALUES (?, ?)", (key, values.tobytes()))


def location(home: Home) -> Path:
    return home.pictures / "descriptors.sqlite"


@contextmanager
def connected(home: Home) -> Iterator[DescriptorCache]:
    """A connection whose writes are committed together at the end of the block."""
    with closing(sqlite3.connect(location(home), timeout=60)) as db, db:
        db.execute("PRAGMA synchronous = NORMAL")
        yield DescriptorCache(db)


def using(home: Home, job: Callable[[DescriptorCache], Result]) -> Result:
    """Run `job` on the cache, and once more on an empty one if that turns out to be damaged."""

    def attempt() -> Result:
        home.pictures.mkdir(parents=True, exist_ok=True)
        try:
            with connected(home) as cache:
                cache.db.executescript(_SCHEMA)
                return job(cache)
        except sqlite3.OperationalError as error:  # such as a full disk
            raise HyperlensError(f"{location(home)} cannot be used: {error}") from error

    try:
        return attempt()
    except sqlite3.DatabaseError:
        for file in home.pictures.glob(f"{location(home).name}*"):
            file.unlink()
        return attempt()


def link_store(home: Home) -> ArtifactStore:
    return ArtifactStore(home.pictures / "links")


def remembered(
    home: Home, name: str, given: NDArray[Any], links: Callable[[], pl.DataFrame]
) -> pl.DataFrame:
    """`links()`, or its last result if what it is `given` has not changed."""
    digest = np.array(hashlib.sha256(np.ascontiguousarray(given).data).hexdigest())
    last = link_store(home).get(name)
    if last is None or last["digest"] != digest:
        last = {"digest": digest, "links": links()}
        link_store(home).put(name, last)
    return pl.DataFrame(last["links"])
