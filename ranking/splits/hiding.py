"""Takes facts out of a hypergraph, with every other trace of them. No vertex is renumbered."""

import numpy as np
import polars as pl

from graph.model import Kind, Relation
from ranking.data.arrays import Ints, Mask, mask_of, pair_keys, row_numbers
from ranking.data.hypergraph import Hypergraph

Side = tuple[Kind, Ints]  # one half of some pairs: a kind, and a number for each pair


def holding(graph: Hypergraph, edges: Mask, first: Side, second: Side) -> tuple[Ints, Ints]:
    """Each of `edges` that holds both halves of a pair, and the row of the pair's first half."""
    members = graph.members[edges]
    left = members[:, graph.span(first[0])]
    edge = row_numbers(left)
    beside = members[:, graph.span(second[0])][edge]
    cell = row_numbers(beside)
    held = pair_keys(left.indices[cell], beside.indices)
    found = cell[np.isin(held, pair_keys(first[1], second[1]))]
    return np.flatnonzero(edges)[edge[found]], left.indices[found] + graph.span(first[0]).start


def without_edges(graph: Hypergraph, edges: Ints) -> Hypergraph:
    kept = ~mask_of(graph.hyperedges.height, edges)
    return graph.changed(hyperedges=graph.hyperedges.filter(kept))


def without_members(graph: Hypergraph, edges: Ints, rows: Ints) -> Hypergraph:
    """Take each vertex out of its hyperedge. A hyperedge that is left with one member goes."""
    touched = mask_of(graph.hyperedges.height, edges)
    members = graph.members[touched]
    edge = np.flatnonzero(touched)[row_numbers(members)]
    stays = ~np.isin(pair_keys(edge, members.indices), pair_keys(edges, rows))
    left = (
        pl.DataFrame({"edge": edge[stays], "members": members.indices[stays].astype(np.uint32)})
        .group_by("edge", maintain_order=True)
        .agg("members")
        .filter(pl.col("members").list.len() > 1)
    )
    smaller = graph.hyperedges[left["edge"]].with_columns(left["members"])
    return graph.changed(hyperedges=pl.concat([graph.hyperedges.filter(~touched), smaller]))


def without_posts(graph: Hypergraph, users: Ints, images: Ints) -> Hypergraph:
    """Without the tags that each user gave each image. User -1 is the unknown tagger."""
    tagging = graph.of_kind(Relation.TAGGING)
    signed, _ = holding(graph, tagging, (Kind.USER, users), (Kind.IMAGE, images))
    unsigned = tagging & _touching(graph, Kind.IMAGE, images[users < 0])
    unsigned &= ~_touching(graph, Kind.USER, np.arange(graph.count(Kind.USER)))
    return without_edges(graph, np.concatenate([signed, np.flatnonzero(unsigned)]))


def without_interest(graph: Hypergraph, users: Ints, images: Ints) -> Hypergraph:
    """As if each user had never met each image: without the favorite, the view and the post."""
    traces = graph.of_kind(Relation.FAVORITE, Relation.TAGGING, Relation.VIEW)
    return without_edges(graph, holding(graph, traces, (Kind.USER, users), (Kind.IMAGE, images))[0])


def without_owners(graph: Hypergraph, users: Ints, images: Ints, edges: Mask) -> Hypergraph:
    """Take each owner out of those `edges` that name the image too, and out of its place."""
    edges = edges & ~graph.of_kind(Relation.LOCATION)
    named = holding(graph, edges, (Kind.USER, users), (Kind.IMAGE, images))
    return without_members(graph, *np.hstack([named, _departed(graph, images)]))


def without_positions(graph: Hypergraph, images: Ints) -> Hypergraph:
    """As if these images had come with no position and no place."""
    location = graph.of_kind(Relation.LOCATION)
    placed = holding(graph, location, (Kind.IMAGE, images), (Kind.PLACE, graph.places[images]))
    train = without_members(graph, *np.hstack([placed, _departed(graph, images)]))
    # A geocluster's centre and name were made from its images, the hidden ones too.
    x, y, z = (
        train.links(Relation.LOCATION, Kind.PLACE, Kind.IMAGE)
        @ np.nan_to_num(graph.positions(Kind.IMAGE))
    ).T
    centres = {"lat": np.arctan2(z, np.hypot(x, y)), "lon": np.arctan2(y, x)}
    located = (x != 0) | (y != 0) | (z != 0)
    places = np.arange(graph.vertices.height)[graph.span(Kind.PLACE)]
    columns = [graph.vertices["name"].clone().scatter(places, None)]
    for name, radians in centres.items():
        column = graph.vertices[name].clone().scatter(np.concatenate([images, places]), None)
        columns.append(column.scatter(places[located], np.degrees(radians[located])))
    return train.changed(vertices=graph.vertices.with_columns(columns))


def without_images(graph: Hypergraph, images: Ints) -> Hypergraph:
    """As if these images had never been taken: they stay, linked to nothing."""
    train = without_positions(graph, images)
    return without_edges(train, np.flatnonzero(_touching(train, Kind.IMAGE, images)))


def _touching(graph: Hypergraph, kind: Kind, numbers: Ints) -> Mask:
    chosen = mask_of(graph.vertices.height, numbers + graph.span(kind).start)
    return np.asarray(graph.members @ chosen > 0)


def _departed(graph: Hypergraph, images: Ints) -> tuple[Ints, Ints]:
    """The Location hyperedges, and the owners in them, that only these images account for."""
    gone = mask_of(graph.count(Kind.IMAGE), images)
    visits = pair_keys(graph.owners, graph.places)
    gone[images] &= ~np.isin(visits[images], visits[~gone])
    owners, places = (Kind.USER, graph.owners[gone]), (Kind.PLACE, graph.places[gone])
    return holding(graph, graph.of_kind(Relation.LOCATION), owners, places)
