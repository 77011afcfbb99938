"""The journal of recent adds, and the gate that puts them in one order.

Neo4j Community has no change feed. So each `add` stores its delta under the next number of a
sequence, in its own transaction, and other clients read what came after the last number they saw.
The entries form a ring. Nothing is lost with one, as a client that misses it exports the graph.
"""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple

from graph.delta import Delta, Key, Link
from graph.model import Kind, Relation
from graph.snapshot import TIME, VERTICES
from graph.store.connection import Connection, Run

LABEL = "HyperlensJournal"
SLOTS = 4096
_LARGE, _KEPT_MILLISECONDS = 4096, 60_000  # an entry of more characters goes after this time
_MOST_SEARCHED = 200  # ids, past which erasing all entries is quicker

# Removing a property takes the node's lock, even though the node lacks it.
PASS_GATE = f"MERGE (gate:{LABEL} {{key: 'gate'}}) REMOVE gate.held"
HEAD = f"(head:{LABEL} {{key: 'head'}})"


def appending(delta: str, written: str = "null") -> str:
    """Cypher that stores the next entry after `head`. Only one that is `written` ever expires."""
    return f"""
    SET head.sequence = head.sequence + 1
    MERGE (entry:{LABEL} {{key: head.sequence % {SLOTS}}})
    SET entry.sequence = head.sequence, entry.delta = {delta}, entry.written = {written}"""


# It starts from the clock, so that the numbers still rise after the database was emptied.
_ENTER = f"""{PASS_GATE}
    MERGE {HEAD} ON CREATE SET head.sequence = timestamp() * 1000 RETURN head.sequence"""
_APPEND = f"MATCH {HEAD} {appending('$delta', 'CASE WHEN $is_large THEN timestamp() END')}"
_EXPIRE = f"""
    MATCH (entry:{LABEL}) WHERE entry.written < timestamp() - {_KEPT_MILLISECONDS} DELETE entry"""
_ENTRIES = f"""
    UNWIND range($first, $last) AS sequence
    MATCH (entry:{LABEL} {{key: sequence % {SLOTS}}}) USING INDEX entry:{LABEL}(key)
    WHERE entry.sequence = sequence RETURN collect(sequence), collect(entry.delta)"""
_ERASE = f"""
    MATCH (entry:{LABEL}) WHERE entry.delta IS NOT NULL
        AND ($all OR any(text IN $texts WHERE entry.delta CONTAINS text)) DELETE entry"""
_TIMES = [name for name, dtype in VERTICES.items() if dtype == TIME]


class Entry(NamedTuple):
    sequence: int
    delta: Delta


def enter(run: Run) -> int:
    """Hold the gate until this transaction ends, and give the last number in the journal."""
    return int(run(_ENTER)[0][0])


@contextmanager
def closed_gate(connection: Connection) -> Iterator[None]:
    """Make every `add` wait. The gate opens by itself if this process is killed."""
    with connection.session(write=True) as session, session.begin_transaction(timeout=0) as holder:
        holder.run(PASS_GATE).consume()
        yield
        holder.rollback()


def last_sequence(run: Run) -> int | None:
    """The number of the last entry, or None if nobody has added or listened yet."""
    return next((sequence for (sequence,) in run(f"MATCH {HEAD} RETURN head.sequence")), None)


def append(run: Run, delta: Delta) -> None:
    """Store the next entry. The gate must be held."""
    text = encode(delta)
    if is_large := len(text) > _LARGE:
        run(_EXPIRE)
    run(_APPEND, delta=text, is_large=is_large)


def leave_to_derive(run: Run) -> None:
    """Record that what is derived lags behind the last entry."""
    run(f"MATCH {HEAD} SET head.underived = head.sequence")


def has_underived(run: Run) -> bool:
    return any(found for (found,) in run(f"MATCH {HEAD} RETURN head.underived IS NOT NULL"))


def mark_derived(run: Run, up_to: int) -> None:
    query = f"{PASS_GATE} WITH gate MATCH {HEAD} WHERE head.underived <= $n REMOVE head.underived"
    run(query, n=up_to)


def entries(run: Run, after: int, last: int) -> list[Entry]:
    """The entries up to `last` that are still there, in their order."""
    [[numbers, texts]] = run(_ENTRIES, first=max(after, last - SLOTS) + 1, last=last)
    return [Entry(n, _decode(text)) for n, text in sorted(zip(numbers, texts, strict=True))]


def erase(run: Run, keys: Collection[Key]) -> None:
    """Delete the entries that name any of these vertices."""
    if keys:
        is_many = len(keys) > _MOST_SEARCHED
        run(_ERASE, all=is_many, texts=[] if is_many else [json.dumps(key) for key in keys])


def encode(delta: Delta) -> str:
    parts = [list(delta.vertices.items()), delta.links, list(delta.withdrawn)]
    return json.dumps(parts, default=datetime.isoformat)


def _decode(text: str) -> Delta:
    vertices, links, withdrawn = json.loads(text)
    return Delta(
        {
            _key(key): {name: _time(v) if name in _TIMES else v for name, v in properties.items()}
            for key, properties in vertices
        },
        [
            Link(Relation(relation), tuple(map(_key, members)), weight, _time(at))
            for relation, members, weight, at in links
        ],
        [_key(key) for key in withdrawn],
    )


def _key(pair: list[Any]) -> Key:
    return Key(Kind(pair[0]), pair[1])


def _time(text: str | None) -> datetime | None:
    return None if text is None else datetime.fromisoformat(text)
