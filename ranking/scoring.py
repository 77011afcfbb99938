"""What a method is: the queries that it is asked, and the scores that it gives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from graph.artifacts import ArtifactStore
from graph.model import Kind
from ranking.arrays import Floats, Ints, Mask, Sparse, sparse
from ranking.hypergraph import Hypergraph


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
        others = {"tags": Kind.TAG, "friends": Kind.USER, "groups": Kind.GROUP, "place": Kind.PLACE}
        return others.get(self, Kind.IMAGE)


@dataclass(frozen=True)
class Query:
    """The numbers of the vertices that a query starts from, and the words of a search."""

    vertices: Mapping[Kind, tuple[int, ...]] = field(default_factory=dict)
    words: str = ""
    points: tuple[tuple[float, float], ...] = ()  # latitudes and longitudes, from `--near`
    stranger: bool = False  # asked for a user who is not in the collection yet

    def of(self, kind: Kind) -> tuple[int, ...]:
        return self.vertices.get(kind, ())


def indicator(graph: Hypergraph, queries: Sequence[Query], kind: Kind) -> Sparse:
    """A row for each query, with 1 at each of its vertices of this kind."""
    cells = [(i, number) for i, query in enumerate(queries) for number in query.of(kind)]
    rows, columns = np.array(cells, np.int32).reshape(-1, 2).T
    return sparse(rows, columns, (len(queries), graph.count(kind)))


@dataclass(frozen=True)
class Why:
    """Why a result is there: in words, and as each signal's share of its score."""

    text: str
    shares: Mapping[str, float] = field(default_factory=dict)
    details: Mapping[str, object] = field(default_factory=dict)  # more keys for the JSON


@dataclass(frozen=True, eq=False)
class Scores:
    """A row of scores for each query, over the vertices of the task's target kind.

    Only a positive score makes a candidate. The functions take a row and the chosen vertices:
    `explain` gives the whole account, and `reasons` a short one that is cheap and names no person.
    """

    values: Floats | Sparse
    explain: Callable[[int, Ints], list[Why]]
    reasons: Callable[[int, Ints], list[str]] | None = None
    digits: int = 6  # how many significant digits of a row's best score are right
    notes: Mapping[int, str] = field(default_factory=dict)  # for the asker of a row
    tiers: Callable[[int, Ints], Ints] | None = None  # no cap lifts a result over a higher tier


@dataclass(frozen=True)
class Tuning:
    """The parameters that a person may set."""

    theta: float | None = None
    gamma: Mapping[Kind, float] | None = None
    ranks: tuple[int, int, int] | None = None
    energy: tuple[float, float, float] | None = None
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Context:
    """What a method is built from. Without a shelf, its models live in memory only."""

    graph: Hypergraph
    shelf: ArtifactStore | None = None
    tuning: Tuning = field(default_factory=Tuning)


# A scorer takes a block of queries, a row of allowed candidates for each, and how many of the
# best are wanted. It need score only those; the selection step applies the mask in any case.
Scorer = Callable[[Sequence[Query], Mask, int], Scores]
Method = Callable[[Context, Task], Scorer]
