"""What a database holds besides the collection: indexes, the (:Hyperlens) node, and the lock."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from datetime import datetime
from hashlib import sha256
from typing import Any

from graph.errors import HyperlensError
from graph.model import FORMAT, REMOVABLE, Kind, Relation, Settings
from graph.progress import note
from graph.snapshot import REMOVALS, VERTICES, Snapshot
from graph.store.connection import WRITING, Connection, Run
from graph.store.journal import LABEL as JOURNAL
from graph.store.removals import LABEL as REMOVAL

_INDEXES = [
    # A constraint on :User(id) would bind another application's users too.
    "CONSTRAINT hyperlens_key IF NOT EXISTS FOR (v:Vertex) REQUIRE v.key IS UNIQUE",
    *(f"INDEX hyperlens_{kind} IF NOT EXISTS FOR (v:{kind.label}) ON v.id" for kind in Kind),
    "POINT INDEX hyperlens_location IF NOT EXISTS FOR (v:Image) ON v.location",
    f"CONSTRAINT hyperlens_removal IF NOT EXISTS FOR (r:{REMOVAL}) REQUIRE r.key IS UNIQUE",
    f"CONSTRAINT hyperlens_journal IF NOT EXISTS FOR (j:{JOURNAL}) REQUIRE j.key IS UNIQUE",
    "POINT INDEX hyperlens_centre IF NOT EXISTS FOR (v:GeoCluster) ON v.location",
    # These two tell cheaply what other clients have changed.
    "INDEX hyperlens_at IF NOT EXISTS FOR (e:Hyperedge) ON e.at",
    "INDEX hyperlens_hidden IF NOT EXISTS FOR (v:Image) ON v.hidden",
]
_CLAIMING = {"hyperlens": "turn"}  # the metadata of the transaction that holds the turn
_TRANSACTIONS = "SHOW TRANSACTIONS YIELD transactionId, metaData WHERE metaData = $ours RETURN *"
_OUR_INDEXES = "SHOW INDEXES YIELD name WHERE name STARTS WITH 'hyperlens_'"


def header(snapshot: Snapshot) -> dict[str, Any]:
    """The properties of the (:Hyperlens) node."""
    undated = {kind: at.isoformat() for kind, at in snapshot.undated.items()}
    return {
        "format": FORMAT,
        **asdict(snapshot.settings),
        "private": sorted(snapshot.private),
        "forgotten": sorted(snapshot.forgotten),
        "unfinished": snapshot.unfinished,
        **{f"undated_{kind}": undated.get(kind) for kind in REMOVABLE},
    }


def with_header(snapshot: Snapshot, stored: dict[str, Any]) -> Snapshot:
    settings = {
        name: stored[name]
        for name in (setting.name for setting in fields(Settings))
        if isinstance(stored.get(name), str if name == "vision_model" else int | float)
    }
    return replace(
        snapshot,
        settings=Settings(**settings),
        private=frozenset(stored.get("private", ())),
        forgotten=frozenset(stored.get("forgotten", ())),
        unfinished=stored.get("unfinished") is True,
        undated={
            kind.value: datetime.fromisoformat(at)
            for kind in REMOVABLE
            if (at := stored.get(f"undated_{kind}"))
        },
    )


def read_header(connection: Connection) -> dict[str, Any]:
    return header_in(connection.read)


def header_in(run: Run) -> dict[str, Any]:
    found = run("MATCH (h:Hyperlens) RETURN properties(h) ORDER BY h.format DESC")
    stored: dict[str, Any] = found[0][0] if found else {}
    version = stored.get("format", FORMAT)
    if version not in range(FORMAT + 1):
        raise HyperlensError(
            f"This collection has format {version}, which is newer than the format {FORMAT} that "
            "this Hyperlens reads. Upgrade Hyperlens."
        )
    return stored


def write_header(run: Run, snapshot: Snapshot) -> None:
    """Its `digest` tells other clients cheaply whether the header that they know still holds."""
    digest = sha256(repr(header(replace(snapshot, unfinished=False))).encode()).hexdigest()
    run("MERGE (h:Hyperlens) SET h += $header", header={**header(snapshot), "digest": digest})


def prepare(connection: Connection) -> None:
    """Create what is missing of the indexes and the constraint."""
    ours = connection.read(_OUR_INDEXES)
    if len(ours) < len(_INDEXES):
        read_header(connection)
        connection.write(lambda run: [run(f"CREATE {index}") for index in _INDEXES])
        connection.write(_register_names)
        for (name,) in connection.read(_OUR_INDEXES):
            connection.read("CALL db.awaitIndex($name, 3600)", name=name)


def _register_names(run: Run) -> None:
    """Neo4j commits a name's first use by itself, which would pass for another client's write."""
    labels = ["Hyperlens", "Hyperedge", "Topic", *(relation.label for relation in Relation)]
    types = ["HAS_MEMBER", "VARIANT_OF", "RECOMMENDED", "HAS_TOPIC"]
    keys = [*header(Snapshot()), *VERTICES, *REMOVALS, "weight", "source", "picture_embedding"]
    keys += ["stamp", "method", "rank", "score", "reason"]
    keys += ["digest", "sequence", "delta", "written", "held", "underived", "added"]
    for sort, names in {"Label": labels, "RelationshipType": types, "Property": keys}.items():
        run(f"UNWIND $names AS name CALL db.create{sort}(name)", names=names)


@contextmanager
def turn(connection: Connection) -> Iterator[Callable[[], object]]:
    """Be the only one who changes the collection. The value raises if that has ceased to hold.

    The lock is a key that an open transaction claims and never commits. So it holds across
    machines, leaves no trace, and is free the moment that a killed process's socket closes.
    """
    waiting = threading.Timer(3, note, ["Waiting for another command to finish writing."])
    with connection.session() as session, session.begin_transaction(_CLAIMING, 0) as claim:
        waiting.start()
        try:
            claim.run("CREATE (:Vertex {key: 'hyperlens lock'})").consume()
        finally:
            waiting.cancel()
        yield lambda: claim.run("RETURN 1").consume()
        claim.rollback()


def is_turn_taken(connection: Connection) -> bool:
    return bool(connection.read(_TRANSACTIONS, ours=_CLAIMING))


def await_last_writes(connection: Connection) -> None:
    """Wait for what a killed load had sent, as the server may still be committing it."""
    pending = {row["transactionId"] for row in connection.read(_TRANSACTIONS, ours=WRITING)}
    while pending:
        time.sleep(0.05)
        pending &= {row["transactionId"] for row in connection.read(_TRANSACTIONS, ours=WRITING)}
