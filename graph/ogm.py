"""py2neo models of the graph, for scripts and notebooks. They need the `ogm` extra."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from graph.home import Home
from graph.model import DIRECTED
from graph.store import address

try:
    from py2neo import Graph
    from py2neo.ogm import Model, Property, RelatedFrom, RelatedTo, Repository
except ImportError as missing:
    raise ImportError("The object models need py2neo: install the extra `ogm`.") from missing


def connect(home: str | Path | None = None) -> Repository:
    """The collection as a py2neo repository. Its `graph` is the py2neo Graph."""
    to = address(Home.at(home))
    return Repository.wrap(Graph(to.uri, name=to.database, auth=(to.username, to.password)))


class _Kinded(Model):  # type: ignore[misc]
    """A model with a subclass for each kind of node."""

    def __init_subclass__(cls) -> None:
        # Both labels are matched and merged on, so another application's :User is left alone.
        if (family := cls.__bases__[0]) is not _Kinded:
            cls.__primarylabel__ = (cls.__name__, family.__name__)

    @classmethod
    def wrap(cls, node: Any) -> Any:
        """A node as the model of its own kind, however it was reached."""
        if node is None:
            return None
        kinds = (kind for kind in cls.__subclasses__() if node.has_label(kind.__name__))
        return Model.wrap.__func__(next(kinds, cls), node)


class Vertex(_Kinded):
    __primarykey__ = "id"

    id = Property()
    hyperedges = RelatedFrom("graph.ogm.Hyperedge", "HAS_MEMBER")


class Image(Vertex):
    title = Property()
    description = Property()
    views = Property()
    taken = Property()
    uploaded = Property()
    url = Property()
    path = Property()
    license = Property()
    hidden = Property(default=False)
    location = Property()


@dataclass(frozen=True)
class Recommendation:
    """A RECOMMENDED relationship."""

    image: Image
    rank: int
    score: float
    method: str
    reason: str | None
    at: Any


class _Listed:
    """What has a stored list."""

    recommended = RelatedTo(Image, "RECOMMENDED")

    def recommendations(self) -> list[Recommendation]:
        """The stored list, best first."""
        names = [field.name for field in fields(Recommendation)[1:]]
        links = self.recommended.triples()
        found = (Recommendation(image, *map(link.get, names)) for _, (_, link), image in links)
        return sorted(found, key=lambda recommendation: recommendation.rank)


class User(Vertex, _Listed):
    name = Property()


class GeoCluster(Vertex, _Listed):
    name = Property()
    location = Property()


class Group(Vertex):
    name = Property()


class Tag(Vertex):
    variant_of = RelatedTo("graph.ogm.Tag", "VARIANT_OF")


class Hyperedge(_Kinded):
    """Made from its members: `Favorite(user, image)`. A directed one takes its source first."""

    __primarykey__ = "__id__"

    weight = Property(default=1.0)
    at = Property()
    origin = Property()
    members = RelatedTo(Vertex, "HAS_MEMBER")

    def __init__(self, *members: Vertex, **properties: Any) -> None:
        super().__init__(**properties)
        is_directed = type(self).__name__.lower() in DIRECTED
        for position, member in enumerate(members):
            self.members.add(member, {"source": True} if is_directed and position == 0 else {})


class Friendship(Hyperedge):
    """Two users."""


class Membership(Hyperedge):
    """A group and all its users."""


class Ownership(Hyperedge):
    """A user and an image."""


class Location(Hyperedge):
    """A geocluster, its images and their owners. Each load brings these up to date."""


class Tagging(Hyperedge):
    """A user, if known, an image and a tag."""


class Similarity(Hyperedge):
    """An image and its neighbour."""


class Favorite(Hyperedge):
    """A user and an image."""


class Follow(Hyperedge):
    """A follower and the followed."""


class View(Hyperedge):
    """A user and an image. The weight is the number of views, and `at` the time of the last."""


class Dislike(Hyperedge):
    """A user and an image."""


class Block(Hyperedge):
    """A blocker and the blocked."""
