"""What is asked, in the numbers of vertices."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from graph.model import Kind
from ranking.data.arrays import Floats
from ranking.data.vectors import EMPTY, SparseVector


class Task(StrEnum):
    IMAGES = "images"  # for any mix of users, places, images and tags
    SEARCH = "search"  # for words, with or without a user
    SIMILAR = "similar"  # for an image
    TAGS = "tags"  # for an image, a user or both
    FRIENDS = "friends"  # for a user
    GROUPS = "groups"  # for a user
    PLACE = "place"  # for an image or a user

    @property
    def target(self) -> Kind:
        """The kind of vertex that is ranked."""
        return _TARGETS.get(self, Kind.IMAGE)


_TARGETS = {
    Task.TAGS: Kind.TAG,
    Task.FRIENDS: Kind.USER,
    Task.GROUPS: Kind.GROUP,
    Task.PLACE: Kind.PLACE,
}


@dataclass(frozen=True, eq=False)
class Texts:
    """Embeddings of texts. One fits a picture with the log-odds `scale * cosine + bias`."""

    vectors: Mapping[str, Floats]
    scale: float
    bias: float
    familiar: frozenset[str]  # those whose words are all in the model's vocabulary


@dataclass(frozen=True)
class Query:
    """The numbers of the vertices that a query starts from, and the words of a search."""

    vertices: Mapping[Kind, tuple[int, ...]] = field(default_factory=dict)
    words: str = ""
    points: tuple[tuple[float, float], ...] = ()  # latitudes and longitudes to be near to
    stranger: bool = False  # asked for a user who is not in the collection yet
    notes: tuple[str, ...] = ()  # on how the question was understood
    session: tuple[int, ...] = ()  # the images in the order of a visit, if their order counts
    has_picture: bool = False  # one was given as a file or as bytes
    picture: Floats | None = field(default=None, compare=False)  # its embedding, if there is one
    look_alikes: SparseVector = field(default=EMPTY, compare=False)  # its SIFT matches
    texts: Texts | None = None  # the prompts of its words, if the pictures are searched too

    def of(self, kind: Kind) -> tuple[int, ...]:
        return self.vertices.get(kind, ())

    def is_only(self, kind: Kind) -> bool:
        """Whether it starts from vertices of this kind and of no other."""
        return [known for known, numbers in self.vertices.items() if numbers] == [kind]
