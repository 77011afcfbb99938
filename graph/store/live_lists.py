"""Reads and replaces the stored lists of a few users, without reading the whole collection."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import NamedTuple

import polars as pl

from graph.delta import Key
from graph.model import Kind
from graph.store import part, results, withholding
from graph.store.connection import Connection
from graph.store.statements import id_forms, with_ids

_METHOD = "head(COLLECT { MATCH (owner)-[link:RECOMMENDED]->(:Vertex) RETURN link.method LIMIT 1 })"
_HEAD = f"toString(owner.stamp), {_METHOD}, {results.HAS_LOST}"
_HEADS = f"""{with_ids("owner", Kind.USER, "$ids")} AND owner.stamp IS :: STRING NOT NULL
    RETURN toStringOrNull(owner.id), {_HEAD}"""
_SAMPLE = f"MATCH (owner:User:Vertex) WHERE owner.stamp > '' WITH owner LIMIT 25 RETURN {_HEAD}"


class Head(NamedTuple):
    """What a stored list says of how it was made."""

    stamp: str
    method: str | None  # an empty list has none
    has_lost: bool  # an image has left it


def heads(users: Collection[str], connection: Connection) -> dict[str, Head]:
    """For those of the users who have a stored list."""
    ids = id_forms(*users)
    return {user: Head(*head) for user, *head in connection.read(_HEADS, ids=ids)}


def sample(connection: Connection) -> list[Head]:
    """For a few users' lists, whichever come first."""
    return [Head(*head) for head in connection.read(_SAMPLE)]


def replace(
    lists: pl.DataFrame, method: str, made_from: pl.DataFrame, connection: Connection
) -> int:
    """Like `Store.write_lists`, for one small block of users' lists."""
    keys = [Key(Kind.USER, user) for user in lists["id"]]
    images = [Key(Kind.IMAGE, id_) for id_ in lists["image"].explode().drop_nulls().unique()]
    with connection.pinned():
        stored = part.read_part(connection.read, part.Wanted([*keys, *images]))
        now = datetime.now(UTC)
        count = results.write_lists(connection, stored, [lists], method, now, made_from)
        # An image may have been hidden since it was ranked.
        withholding.unlist_hidden(connection, part.read_part(connection.read, part.Wanted(images)))
    return count
