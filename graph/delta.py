"""A few changes to a collection, by id: what `add` wrote, or what another client was seen to."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from graph.model import Kind, Relation
from graph.pictures import Vectors

_USER, _IMAGE = Kind.USER, Kind.IMAGE
_ORDER = (_USER, _IMAGE, Kind.TAG, Kind.GROUP, Kind.PLACE)
# The kinds of the members that each kind of link may have.
_SHAPES: dict[str, list[tuple[Kind, ...]]] = {
    **{relation: [(_USER, _IMAGE)] for relation in Relation},
    **{r: [(_USER, _USER)] for r in (Relation.FRIENDSHIP, Relation.FOLLOW, Relation.BLOCK)},
    Relation.SIMILARITY: [(_IMAGE, _IMAGE)],
    Relation.TAGGING: [(_USER, _IMAGE, Kind.TAG), (_IMAGE, Kind.TAG)],
    Relation.MEMBERSHIP: [(_USER, Kind.GROUP)],
    Relation.LOCATION: [(_IMAGE, Kind.PLACE)],
}


class Key(NamedTuple):
    kind: Kind
    id: str


class Link(NamedTuple):
    """One hyperedge as it now stands, or one member of a Membership or a Location.

    A directed hyperedge has its source first. A Membership is given as pairs of a user and the
    group, and a Location as pairs of an image and the geocluster. A removed Location with an
    image alone says that the image left whichever geocluster it was in.
    """

    relation: Relation
    members: tuple[Key, ...]
    weight: float = 1.0  # 0 once it is removed
    at: datetime | None = None  # UTC


@dataclass(frozen=True)
class Delta:
    """Each part states a result and not a step, so applying a delta again changes nothing."""

    # The columns of `VERTICES` that were set; None clears one. A link's members need no entry.
    vertices: Mapping[Key, Mapping[str, Any]] = field(default_factory=dict)
    links: Sequence[Link] = ()
    withdrawn: Collection[Key] = ()  # hidden, private, deleted or forgotten
    pictures: Mapping[str, Vectors | None] = field(default_factory=dict)  # each image's embedding
    model: str = ""  # which made the `pictures`

    def __bool__(self) -> bool:
        return bool(self.vertices or self.links or self.withdrawn or self.pictures)


def links_of(
    kind: str, members: Sequence[Key], weight: float | None, at: datetime | None
) -> list[Link]:
    """A hyperedge as links. One of any other kind or shape has none, and awaits the next export."""
    if kind not in _SHAPES:
        return []
    relation, weight = Relation(kind), 1.0 if weight is None else weight
    ordered = sorted(members, key=lambda key: _ORDER.index(key.kind))
    if relation in (Relation.MEMBERSHIP, Relation.LOCATION):
        [(one, hub)] = _SHAPES[relation]
        hubs = [key for key in members if key.kind is hub][:1]
        return [Link(relation, (k, h), weight, at) for h in hubs for k in members if k.kind is one]
    is_usual = tuple(key.kind for key in ordered) in _SHAPES[relation]
    return [Link(relation, tuple(ordered), weight, at)] if is_usual else []


def leaving(image: Key) -> Link:
    """That an image left its geocluster. It does not name the place, which may now be private."""
    return Link(Relation.LOCATION, (image,), 0.0)


def combined(deltas: Iterable[Delta]) -> Delta:
    """One delta with the result of all these, applied in their order."""
    vertices: dict[Key, Mapping[str, Any]] = {}
    links: dict[tuple[Relation, tuple[Key, ...]], Link] = {}
    places: dict[Key, tuple[Key, ...]] = {}
    withdrawn: set[Key] = set()
    pictures: dict[str, Vectors | None] = {}
    model = ""
    for delta in deltas:
        if delta.pictures:
            if delta.model != model:
                pictures, model = {}, delta.model
            pictures.update(delta.pictures)
        for key, properties in delta.vertices.items():
            vertices[key] = {**vertices.get(key, {}), **properties}
            if "hidden" in properties and not properties["hidden"]:
                withdrawn.discard(key)
        for link in delta.links:
            if link.relation is Relation.LOCATION:
                if link.weight:
                    places[link.members[0]] = link.members
                elif earlier := places.pop(link.members[0], None):
                    links.pop((link.relation, earlier), None)
            links.pop((link.relation, link.members), None)
            links[link.relation, link.members] = link
        withdrawn.update(delta.withdrawn)
    return Delta(vertices, list(links.values()), withdrawn, pictures, model)
