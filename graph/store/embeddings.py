"""Reads and writes the embeddings of pictures, apart from the export."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from graph.delta import Delta, Key
from graph.model import Kind
from graph.pictures import Embedded, key_prefix, unit
from graph.store import journal
from graph.store.connection import SESSIONS, Connection, Run
from graph.store.statements import IS_HIDDEN, id_forms, with_ids
from graph.threads import overlapped

INDEX = "picture_embeddings"
_READ_AT_ONCE = 500
_LARGEST_INDEXED = 4096  # numbers in a vector

_IS_SHOWN = f"NOT coalesce({IS_HIDDEN}, false)"
_SHOWN = f"{with_ids('p', Kind.IMAGE, '$ids')} WITH p WHERE {_IS_SHOWN}"
_MODEL = "MATCH (h:Hyperlens) RETURN toStringOrNull(h.vision_model)"
_READ = f"""{_SHOWN} AND p.picture_key STARTS WITH $prefix
    AND p.picture_embedding IS :: LIST<FLOAT NOT NULL> NOT NULL
    RETURN toString(p.id), p.picture_key, p.picture_embedding"""
_DESCRIBE = f"""{_SHOWN} RETURN toString(p.id), toStringOrNull(p.path),
    CASE WHEN 'picture_embedding' IN keys(p) THEN toStringOrNull(p.picture_key) END"""
_WRITE = f"""
    UNWIND range(0, size($ids) - 1) AS i {with_ids("p", Kind.IMAGE, "$ids[i]")}
    WITH p, i WHERE {_IS_SHOWN} SET p.picture_key = $keys[i]
    WITH p, i CALL db.create.setNodeVectorProperty(p, 'picture_embedding', $vectors[i])
    RETURN collect(DISTINCT i)"""
_DIMENSIONS = f"""
    SHOW VECTOR INDEXES YIELD name, options WHERE name = '{INDEX}'
    RETURN options.indexConfig['vector.dimensions']"""
_CREATE_INDEX = f"""
    CREATE VECTOR INDEX {INDEX} IF NOT EXISTS FOR (p:Image) ON p.picture_embedding
    OPTIONS {{indexConfig: {{
        `vector.dimensions`: $size, `vector.similarity_function`: 'cosine'}}}}"""


def model(run: Run) -> str | None:
    """The collection's `vision_model`."""
    return next((name for (name,) in run(_MODEL)), None)


def described(run: Run, images: Sequence[str]) -> pl.DataFrame:
    """The `id`, `path` and `picture_key` of those of these images that are shown."""
    rows = map(tuple, run(_DESCRIBE, ids=id_forms(*images)))
    schema = dict.fromkeys(["id", "path", "picture_key"], pl.String)
    return pl.DataFrame(list(rows), schema, orient="row").unique("id", maintain_order=True)


def read(connection: Connection, images: Sequence[str], by: str | None) -> Iterator[Embedded]:
    """The embeddings `by` one model, or by any, of those of these images that are shown.

    Each block has vectors of one length. One that Cypher has spoilt is left out.
    """

    def block(start: int) -> list[Embedded]:
        ids = id_forms(*images[start : start + _READ_AT_ONCE])
        records = connection.read(_READ, ids=ids, prefix=key_prefix(by) if by else "")
        blocks = []
        for size in sorted({len(vector) for *_, vector in records}):
            rows = [record for record in records if len(record[2]) == size]
            vectors = np.array([vector for *_, vector in rows], np.float32)
            if len(sound := np.flatnonzero(np.isfinite(vectors).all(axis=1) & vectors.any(axis=1))):
                names, keys = ([rows[n][column] for n in sound] for column in (0, 1))
                blocks.append(Embedded(names, keys, vectors[sound]))
        return blocks

    for blocks in overlapped(block, range(0, len(images), _READ_AT_ONCE), SESSIONS):
        yield from blocks


def prepare(connection: Connection, by: str, dimensions: int) -> None:
    """Make the vector index for the collection's model, in place of one of another size."""
    if model(connection.read) != by:
        return
    found = [size for (size,) in connection.read(_DIMENSIONS)]
    if found and found != [dimensions]:
        connection.write(lambda run: run(f"DROP INDEX {INDEX} IF EXISTS"))
    if found != [dimensions] and dimensions <= _LARGEST_INDEXED:
        connection.write(lambda run: run(_CREATE_INDEX, size=dimensions))
        connection.read("CALL db.awaitIndex($name, 3600)", name=INDEX)


def write(connection: Connection, by: str, embedded: Embedded) -> int:
    """Store the embeddings of the images that are still shown, and count them.

    Nothing is stored if the collection has changed its model meanwhile. The journal gets the keys
    alone, by which live collections know what to read.
    """
    ids, keys, vectors = embedded
    given = {"ids": [*map(id_forms, ids)], "keys": keys, "vectors": unit(vectors).tolist()}

    def commit(run: Run) -> int:
        journal.enter(run)
        if model(run) != by:
            return 0
        [[written]] = run(_WRITE, **given)
        if written:
            changed = {Key(Kind.IMAGE, ids[n]): {"picture_key": keys[n]} for n in written}
            journal.append(run, Delta(changed))
        return len(written)

    return connection.write(commit)
