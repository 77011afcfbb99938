"""Takes out of stored lists, their reasons and stored topics whatever may no longer be shown."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from graph.model import Kind, Relation
from graph.snapshot import Snapshot
from graph.store.connection import Connection
from graph.store.mentions import terms_of
from graph.store.nodes import StoredSnapshot
from graph.store.results import (
    CLOSE_UP,
    HAS_LOST,
    LIST_OWNERS,
    OWNERS,
    STRAY_TOPICS,
    TOPIC,
    nodes_of,
    unlist,
)
from graph.store.statements import id_forms, with_ids

NAMING_WORDS = 3  # of a topic, in its name
_IMAGES = 100  # a transaction. A popular one is in very many lists

# The lists of format 1 have no `mentions`. Their reasons name a tag or a place in these two ways.
_MENTIONS = """CASE WHEN owner.mentions IS NOT NULL THEN owner.mentions ELSE COLLECT {
    MATCH (owner)-[r:RECOMMENDED]->(:Vertex) UNWIND ['tagged ', 'taken at '] AS lead
    WITH r, lead WHERE r.reason STARTS WITH lead
    RETURN DISTINCT substring(r.reason, size(lead)) } END"""
_IN_USE = f"""
    RETURN EXISTS {{ {LIST_OWNERS} }},
        COLLECT {{ {LIST_OWNERS} UNWIND {_MENTIONS} AS term RETURN DISTINCT term }},
        COLLECT {{ MATCH (topic:{TOPIC}) UNWIND topic.words AS word RETURN DISTINCT word }}"""
_ANY_LINK = "MATCH ()-[link:RECOMMENDED]->() RETURN count(link) > 0"
_LISTED = """
    MATCH (n) WHERE id(n) IN $nodes AND EXISTS { (n)<-[:RECOMMENDED]-(:Vertex) }
    RETURN collect(id(n))"""
_EACH_OWNER = "MATCH (owner) WHERE id(owner) IN $nodes"
_WITH_LISTS = f"{_EACH_OWNER} AND owner.stamp IS NOT NULL RETURN collect(id(owner))"
_DROP_LISTS = f"""{_EACH_OWNER}
    REMOVE owner.stamp, owner.listed, owner.mentions
    WITH owner MATCH (owner)-[link:RECOMMENDED]->(:Vertex) DELETE link"""
# The links to what a list's owner dislikes, and to the images of someone blocked either way.
_UNWANTED = (
    "MATCH (owner:User)<-[:HAS_MEMBER]-(:Hyperedge:Dislike)-[:HAS_MEMBER]->(image:Image)",
    """MATCH (owner:User)<-[:HAS_MEMBER]-(:Hyperedge:Block)-[:HAS_MEMBER]->(:User)
        <-[:HAS_MEMBER]-(:Ownership)-[:HAS_MEMBER]->(image:Image)""",
)
_LINK = "MATCH (owner)-[link:RECOMMENDED]->(image) RETURN id(link) AS link"
_ALL_UNWANTED = f"RETURN COLLECT {{ {' UNION '.join(f'{each} {_LINK}' for each in _UNWANTED)} }}"
_UNWANTED_BY = f"""{with_ids("owner", Kind.USER, "$ids")}
    MATCH (owner)-[link:RECOMMENDED]->(image:Image)
    WHERE {" OR ".join(f"EXISTS {{ {each} }}" for each in _UNWANTED)} RETURN collect(id(link))"""
_DROP_LINKS = f"""
    MATCH (owner)-[link:RECOMMENDED]->() WHERE id(link) IN $nodes DELETE link
    WITH DISTINCT owner {CLOSE_UP}"""
_WITH_GAPS = f"{LIST_OWNERS} AND {HAS_LOST} RETURN collect(id(owner))"
_MENTIONING = f"""{LIST_OWNERS} AND any(term IN {_MENTIONS} WHERE term IN $words)
    RETURN collect(id(owner))"""
_STRIKE_REASONS = f"""{_EACH_OWNER}
    SET owner.stamp = ''
    WITH owner, {_MENTIONS} AS terms
    SET owner.mentions = [term IN terms WHERE NOT term IN $words]
    WITH owner, [term IN terms WHERE term IN $words] AS struck
    MATCH (owner)-[link:RECOMMENDED]->(:Vertex)
    WHERE any(term IN struck WHERE link.reason CONTAINS term) REMOVE link.reason"""
_WITH_WORDS = f"""
    MATCH (owner:Vertex)-[:HAS_TOPIC]->(topic:{TOPIC})
    WHERE any(word IN topic.words WHERE word IN $words) RETURN collect(DISTINCT id(owner))"""
_STRIKE_WORDS = f"""{_EACH_OWNER}
    SET owner.id = owner.id
    WITH owner CALL (owner) {{
        MATCH (owner)-[:HAS_TOPIC]->(topic:{TOPIC})
        WITH topic,
            [n IN range(0, size(topic.words) - 1) WHERE NOT topic.words[n] IN $words] AS kept
        WHERE size(kept) < size(topic.words)
        WITH topic, [n IN kept | topic.words[n]] AS words, CASE WHEN topic.probabilities IS NOT NULL
            THEN [n IN kept | topic.probabilities[n]] END AS probabilities
        SET topic.words = words, topic.probabilities = probabilities, topic.name = reduce(
            name = words[0], word IN words[1..{NAMING_WORDS}] | name + ', ' + word)
        WITH topic WHERE topic.words = [] DETACH DELETE topic
    }}
    WITH COLLECT {{ MATCH (owner)-[:HAS_TOPIC]->(t:{TOPIC}) RETURN t ORDER BY t.rank }} AS rest
    UNWIND range(1, size(rest)) AS rank WITH rank, rest[rank - 1] AS t SET t.rank = rank"""
_STRAY_TOPICS = f"{STRAY_TOPICS} RETURN collect(id(topic))"
_WITH_TOPICS = f"""{_EACH_OWNER}
    MATCH (owner)-[:HAS_TOPIC]->(topic:{TOPIC}) RETURN collect(id(topic))"""
_DELETE_TOPICS = f"MATCH (topic:{TOPIC}) WHERE id(topic) IN $nodes DETACH DELETE topic"


@dataclass(frozen=True)
class Words:
    in_reasons: pl.Series
    in_topics: pl.Series


def words_in_use(connection: Connection) -> Words | None:
    """What stored reasons and topics name, or None if there is neither a list nor a topic.

    Read this before the collection, or a word that is just being added would seem withdrawn.
    """
    [[has_lists, *found]] = connection.read(_IN_USE)
    words = (pl.Series(texts, dtype=pl.String, strict=False) for texts in found)
    return Words(*words) if has_lists or any(found) else None


def withhold(
    connection: Connection,
    stored: StoredSnapshot,
    shown: Snapshot,
    words: Words,
    since: Snapshot | None,
) -> None:
    """Leave only what is `shown`. A list that loses an image or a reason counts as stale."""
    if shown is not stored.snapshot:
        gone = nodes_of(stored, Kind.IMAGE, Kind.USER, Kind.PLACE).join(
            shown.vertices.select(pl.col("kind").cast(pl.String), "id"), ["kind", "id"], "anti"
        )
        _unlist(connection, gone.filter(kind=Kind.IMAGE.value)["node"])
        if owners := gone.remove(kind=Kind.IMAGE.value)["node"].to_list():
            _change(connection, _WITH_LISTS, _DROP_LISTS, nodes=owners)
            _change(connection, _WITH_TOPICS, _DELETE_TOPICS, nodes=owners)
    if since is not None and since is not shown:
        unlist_displaced(connection, stored, since, shown)
    _change(connection, _ALL_UNWANTED, _DROP_LINKS)
    _change(connection, _WITH_GAPS, f"{_EACH_OWNER} {CLOSE_UP}")
    _change(connection, _STRAY_TOPICS, _DELETE_TOPICS)
    if struck := _missing(words.in_reasons, terms_of(shown.vertices)):
        _change(connection, _MENTIONING, _STRIKE_REASONS, words=struck)
    if struck := _missing(words.in_topics, shown.vertices.filter(kind=Kind.TAG.value)["id"]):
        _change(connection, _WITH_WORDS, _STRIKE_WORDS, words=struck)


def unlist_unwanted(users: Iterable[str], connection: Connection) -> None:
    """Take out of these users' lists what they dislike, and the images of anyone blocked."""
    ids = id_forms(*users)
    _change(connection, _UNWANTED_BY, _DROP_LINKS, ids=ids)


def unlist_hidden(connection: Connection, stored: StoredSnapshot) -> None:
    hidden = stored.snapshot.vertices["hidden"].arg_true()
    _unlist(connection, stored.vertex_nodes.filter(pl.col("row").is_in(hidden.implode()))["node"])


def unlist_displaced(
    connection: Connection, stored: StoredSnapshot, earlier: Snapshot, later: Snapshot
) -> None:
    """Unlist the images that have lost their place, which a list or its reason would still tell."""
    if connection.read(_ANY_LINK)[0][0] and (ids := displaced(earlier, later)):
        _unlist(connection, nodes_of(stored, Kind.IMAGE).filter(pl.col("id").is_in(ids))["node"])


def displaced(earlier: Snapshot, later: Snapshot) -> list[str]:
    """The images that were in a geocluster, and are in none now."""
    return _missing(_placed(earlier), _placed(later))


def _placed(snapshot: Snapshot) -> pl.Series:
    """The ids of the images that are in a geocluster."""
    members = snapshot.hyperedges.filter(kind=Relation.LOCATION.value)["members"].explode()
    vertices = snapshot.vertices.select("kind", "id")[members.drop_nulls()]
    return vertices.filter(kind=Kind.IMAGE.value)["id"]


def _missing(texts: pl.Series, known: pl.Series) -> list[str]:
    return texts.filter(~texts.is_in(known.implode())).to_list() if len(texts) else []


def _unlist(connection: Connection, images: pl.Series) -> None:
    if len(images):
        [[listed]] = connection.read(_LISTED, nodes=images.to_list())
        batches = (pl.Series(listed[n : n + _IMAGES]) for n in range(0, len(listed), _IMAGES))
        list(connection.write_each(unlist, batches))


def _change(connection: Connection, find: str, change: str, **parameters: object) -> None:
    """Run `change` on the nodes that `find` gives, in bounded transactions."""
    [[nodes]] = connection.read(find, **parameters)
    batches = (parameters | {"nodes": nodes[n : n + OWNERS]} for n in range(0, len(nodes), OWNERS))
    list(connection.write_each(lambda run, batch: run(change, **batch), batches))
