"""Puts single images into geoclusters and takes them out, without reading the others."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import polars as pl

from graph.model import ADDED, Kind
from graph.store.connection import Run
from graph.store.results import unlist
from graph.store.statements import id_forms, with_ids

_EACH_IMAGE = f"UNWIND $images AS given {with_ids('image', Kind.IMAGE, 'given[0]')}"
_LOCATIONS = f"""{_EACH_IMAGE}
    WITH image MATCH (image)<-[:HAS_MEMBER]-(e) WITH image, e WHERE e:Location:Hyperedge
    RETURN toString(image.id), id(e), toStringOrNull(e.origin), COLLECT {{
        MATCH (e)-[:HAS_MEMBER]->(place:GeoCluster:Vertex) RETURN toString(place.id) LIMIT 1
    }}[0]"""
_CLUSTERS = """
    WITH DISTINCT place WHERE place.origin IS NOT NULL AND place.location IS NOT NULL
    MATCH (place)<-[:HAS_MEMBER]-(e:Location:Hyperedge {origin: $origin})
    RETURN toString(place.id), place.location.y, place.location.x ORDER BY toString(place.id)"""
_NEAR = f"""
    UNWIND $points AS given WITH point({{latitude: given[0], longitude: given[1]}}) AS position
    MATCH (place:GeoCluster:Vertex) USING POINT INDEX place:GeoCluster(location)
    WHERE point.distance(place.location, position) <= $metres {_CLUSTERS}"""
_ALL = f"MATCH (place:GeoCluster:Vertex) {_CLUSTERS}"
_SIZES = f"""
    {with_ids("place", Kind.PLACE, "$ids")} MATCH (place)<-[:HAS_MEMBER]-(e:Location:Hyperedge)
    RETURN toString(place.id), COUNT {{ (e)-[:HAS_MEMBER]->(:Image) }}"""
_TAKEN = """
    UNWIND $stems AS stem
    MATCH (place:GeoCluster) USING INDEX place:GeoCluster(id) WHERE place.id STARTS WITH stem
    RETURN place.id"""
_LEAVE = f"""{_EACH_IMAGE}
    WITH given, image MATCH (e) WHERE id(e) = given[1]
    WITH given, image, e MATCH (e)-[link:HAS_MEMBER]->(image) DELETE link
    WITH given {with_ids("place", Kind.PLACE, "given[2]")} AND place.origin IS NOT NULL
    SET place.origin = '{ADDED}'"""
_OWNERS = """COLLECT {
    MATCH (image)<-[:HAS_MEMBER]-(:Ownership)-[:HAS_MEMBER]->(owner:User:Vertex) RETURN owner }"""
_JOIN = f"""
    UNWIND $places AS given
    CALL (given) {{
        WITH given WHERE given.is_new
        CREATE (:Vertex:GeoCluster {{key: '{Kind.PLACE}:' + given.id[0], id: given.id[0],
            origin: '{ADDED}'}})
    }}
    WITH given, COLLECT {{ {with_ids("p", Kind.PLACE, "given.id")} RETURN p }}[0] AS place
    SET place.origin = CASE WHEN place.origin IS NOT NULL THEN '{ADDED}' END,
        place.location = coalesce(
            point({{latitude: given.lat, longitude: given.lon}}), place.location)
    WITH given, place
    CALL (place, given) {{
        WITH place, given
        WHERE NOT EXISTS {{ (place)<-[:HAS_MEMBER]-(e:Location) WHERE e.origin IN $origins }}
        CREATE (:Hyperedge:Location {{origin: given.origin}})-[:HAS_MEMBER]->(place)
    }}
    WITH given, place MATCH (place)<-[:HAS_MEMBER]-(e:Location) WHERE e.origin IN $origins
    SET e.origin = given.origin
    WITH given, e UNWIND given.images AS row {with_ids("image", Kind.IMAGE, "row[0]")}
    WITH e, [image] + CASE WHEN row[1] THEN {_OWNERS} ELSE [] END AS members
    UNWIND members AS member WITH DISTINCT e, member
    WHERE NOT EXISTS {{ (e)-[:HAS_MEMBER]->(member) }} CREATE (e)-[:HAS_MEMBER]->(member)"""
_LISTED = f"{_EACH_IMAGE} AND EXISTS {{ (image)<-[:RECOMMENDED]-() }} RETURN id(image)"


class Placement(NamedTuple):
    """That an image is in a Location."""

    image: str
    node: int
    origin: str | None
    place: str | None


class Cluster(NamedTuple):
    id: str
    lat: float
    lon: float


class Arrivals(NamedTuple):
    """The images that join one geocluster."""

    place: str
    is_new: bool
    origin: str  # of its Location
    centre: tuple[float, float] | None  # None leaves it as it is
    images: Sequence[tuple[str, bool]]  # each with whether its owner joins too


def placements(run: Run, images: Collection[str]) -> list[Placement]:
    return [Placement(*row) for row in run(_LOCATIONS, images=[[id_forms(i)] for i in images])]


def clusters_near(
    run: Run, points: Sequence[tuple[float, float]], metres: float | None, origin: str
) -> list[Cluster]:
    """The geoclusters of this origin whose centre is so near to a point, or else all of them."""
    query = _ALL if metres is None else _NEAR
    return [Cluster(*row) for row in run(query, points=points, metres=metres, origin=origin)]


def sizes(run: Run, places: Collection[str]) -> dict[str, int]:
    """How many images each of these geoclusters holds."""
    return dict(map(tuple, run(_SIZES, ids=id_forms(*places))))


def ids_beginning(run: Run, stems: Collection[str]) -> set[str]:
    return {id_ for (id_,) in run(_TAKEN, stems=list(stems))}


def leave(run: Run, left: Sequence[Placement]) -> None:
    """The geoclusters get the origin `add`, which marks them as provisional."""
    if left:
        run(_LEAVE, images=[[id_forms(p.image), p.node, id_forms(p.place or "")] for p in left])


def join(run: Run, arrivals: Sequence[Arrivals], origins: Sequence[str]) -> None:
    """`origins` are those of the Locations to join. The geoclusters become provisional."""
    places = [
        {
            "id": id_forms(place),
            "is_new": is_new,
            "origin": origin,
            "lat": centre and centre[0],
            "lon": centre and centre[1],
            "images": [[id_forms(image), with_owner] for image, with_owner in images],
        }
        for place, is_new, origin, centre, images in arrivals
    ]
    if places:
        run(_JOIN, places=places, origins=origins)


def unlist_images(run: Run, images: Collection[str]) -> None:
    """Take these images out of the stored lists."""
    if images and (listed := run(_LISTED, images=[[id_forms(id_)] for id_ in images])):
        unlist(run, pl.Series([node for (node,) in listed]))
