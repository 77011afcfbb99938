"""Stores the visual links of a few images, without reading the whole collection."""

from collections.abc import Collection, Mapping

from graph.delta import Key
from graph.model import Kind
from graph.store import part
from graph.store.connection import Connection, Run
from graph.store.results import nodes_of

_DELETE = """
    MATCH (image)<-[:HAS_MEMBER]-(link:Hyperedge:Similarity {origin: $origin})
    WHERE id(image) IN $nodes WITH DISTINCT link DETACH DELETE link"""
# A pair has one link, and one that was given wins. Its `at` lets live collections see it soon.
_CREATE = """
    UNWIND $links AS given
    MATCH (image), (other) WHERE id(image) = given[0] AND id(other) = given[1] AND NOT EXISTS {
        (image)<-[:HAS_MEMBER {source: true}]-(:Hyperedge:Similarity)-[:HAS_MEMBER]->(other) }
    CREATE (link:Hyperedge:Similarity {weight: given[2], origin: $origin, at: datetime()}),
        (link)-[:HAS_MEMBER {source: true}]->(image), (link)-[:HAS_MEMBER]->(other)"""


def has_image(image: str, connection: Connection) -> bool:
    """Whether the image is stored, be it shown or hidden."""
    return bool(_nodes(connection.read, [image]))


def replace(
    matches: Mapping[str, Mapping[str, float]], origin: str, connection: Connection
) -> None:
    """Link each image with its matches both ways, in place of its links of this origin."""
    weights = {
        pair: weight
        for image, found in matches.items()
        for other, weight in found.items()
        for pair in ((image, other), (other, image))
    }

    def write(run: Run) -> None:
        nodes = _nodes(run, {*matches, *(image for image, _ in weights)})
        links = [
            [nodes[image], nodes[other], weight]
            for (image, other), weight in weights.items()
            if image in nodes and other in nodes
        ]
        run(_DELETE, nodes=[nodes[image] for image in matches if image in nodes], origin=origin)
        run(_CREATE, links=links, origin=origin)

    connection.write(write)


def _nodes(run: Run, images: Collection[str]) -> dict[str, int]:
    stored = part.read_part(run, part.Wanted([Key(Kind.IMAGE, image) for image in images]))
    return dict(nodes_of(stored, Kind.IMAGE).select("id", "node").iter_rows())
