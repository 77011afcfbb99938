"""The settings and the privacy hashes that an `add` obeys, kept for as long as they hold."""

from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any, Self

from graph.model import FORMAT
from graph.snapshot import Snapshot
from graph.store import journal, schema
from graph.store.connection import Connection, Run

DIGEST = "head(COLLECT { MATCH (h:Hyperlens) RETURN h.digest })"
_AMEND = """
    MATCH (h:Hyperlens) SET h.digest = $digest,
        h.private = [hash IN coalesce(h.private, []) WHERE NOT hash IN $released] + $private,
        h.forgotten = coalesce(h.forgotten, []) + $forgotten"""


@dataclass(frozen=True, eq=False)
class Rules:
    header: Snapshot  # without vertices, hyperedges and removals
    digest: str | None  # the (:Hyperlens) node has the same one while these rules hold

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Self:
        return cls(schema.with_header(Snapshot(), stored), stored.get("digest"))

    @classmethod
    def for_writing(cls, run: Run) -> Self:
        """Read them, and first make what an empty or an older database lacks. It takes the gate."""
        journal.enter(run)
        stored = schema.header_in(run)
        if stored.get("format") != FORMAT or "digest" not in stored:
            schema.write_header(run, schema.with_header(Snapshot(), stored))
            stored = schema.header_in(run)
        return cls.of(stored)

    @classmethod
    def for_adding(cls, connection: Connection) -> Self:
        schema.prepare(connection)
        return connection.write(cls.for_writing)

    def hold(self, run: Run) -> bool:
        return bool(run(f"RETURN {DIGEST}")[0][0] == self.digest)

    def amended(self, run: Run, before: Snapshot, after: Snapshot) -> Self:
        """Store how the hashes of a part of the collection have changed. The gate must be held."""
        changes = {
            "released": sorted(before.private - after.private),
            "private": sorted(after.private - before.private),
            "forgotten": sorted(after.forgotten - before.forgotten),
        }
        if not any(changes.values()):
            return self
        digest = sha256(repr([self.digest, changes]).encode()).hexdigest()
        run(_AMEND, digest=digest, **changes)
        private = self.header.private.difference(changes["released"]) | after.private
        forgotten = self.header.forgotten | after.forgotten
        return type(self)(replace(self.header, private=private, forgotten=forgotten), digest)
