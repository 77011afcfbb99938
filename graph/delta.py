"""A few changes to a collection, by id: what `add` wrote, or what another client was seen to."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from graph.model import Kind, Relation


class Key(NamedTuple):
    kind: Kind
    id: str


class Link(NamedTuple):
    """One hyperedge as it now stands, or one member of a Membership or a Location.

    A directed hyperedge has its source first. A Membership is given as pairs of a user and the
    group, and a Location as pairs of an image and the geocluster.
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

    def __bool__(self) -> bool:
        return bool(self.vertices or self.links or self.withdrawn)
