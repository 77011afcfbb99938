"""What the blend is made of: signals, and the recipes that list them for a kind of query."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import numpy as np

from graph.model import Kind
from ranking.arrays import Floats, Ints, Mask, Sparse
from ranking.blend.matrices import Matrix
from ranking.holdout import Split
from ranking.hypergraph import Hypergraph
from ranking.scoring import Context, Query, indicator

P = ParamSpec("P")
T = TypeVar("T")

NOTABLE = 0.8  # of the targets lie below one that is called popular, recent or the like

Hide = Callable[[Hypergraph, int], Split]  # with a seed


@dataclass(frozen=True, eq=False)
class Block:
    """Queries that are scored together. While a recipe is fitted, the graph lacks a part."""

    context: Context
    queries: Sequence[Query]
    memo: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def graph(self) -> Hypergraph:
        return self.context.graph


@dataclass(frozen=True)
class Signal:
    """A walk from the queries to some stops, and on to the targets: `through @ onto.T`.

    Signals of one name are reported as one. In `says`, `{names}` stands for the main stops,
    `{stops:friend/friends}` for their number, and `{alike}` for how many of the images in `basis`
    share one of the named stops.
    """

    name: str
    through: Callable[[Block], Matrix]  # queries by stops
    onto: Callable[[Context], Matrix] | None  # targets by stops; None if the stops are the targets
    reason: str  # the short form, which names no person
    says: str | None = None  # the long form, if it differs
    via: Kind | None = None  # what the stops are, if an explanation may name them
    basis: Callable[[Block], Sparse] | None = None  # queries by images
    nominates: int = 0  # how many of its best targets become candidates
    prior: float = 0.0  # its weight where the collection says nothing about it
    steers: bool = False  # the targets that it reaches come before all that it does not
    usual: Callable[[Context], float] | None = None  # its words are true only of higher values


@dataclass(frozen=True, eq=False)
class Recipe:
    """The signals for one kind of query, and the way to hide data that their weights are fitted by.

    The scores of all the recipes that apply to a query add up.
    """

    name: str
    signals: tuple[Signal, ...]
    applies: Callable[[Hypergraph, Query], bool]
    hide: Hide | None = None  # None keeps the priors
    gate: Callable[[Block], Mask] | None = None  # queries by targets: no others are returned
    history: Callable[[Block], Floats | Ints] | None = (
        None  # a count for each query; weights vary with it
    )
    instead: "Recipe | None" = None  # takes its place if there is too little to fit this one


def per_graph(build: Callable[Concatenate[Context, P], T]) -> Callable[Concatenate[Context, P], T]:
    """Keep the result for as long as the hypergraph."""

    @wraps(build)
    def kept(context: Context, /, *args: P.args, **named: P.kwargs) -> T:
        key = (kept, context.tuning.seed, *args, *named.items())
        return context.graph.memo(key, lambda: build(context, *args, **named))

    return kept


def per_block(build: Callable[Concatenate[Block, P], T]) -> Callable[Concatenate[Block, P], T]:
    """Keep the result for as long as the block."""

    @wraps(build)
    def kept(block: Block, /, *args: P.args, **named: P.kwargs) -> T:
        key = (kept, *args, *named.items())
        if key not in block.memo:
            block.memo[key] = build(block, *args, **named)
        return cast(T, block.memo[key])

    return kept


@per_block
def asked(block: Block, kind: Kind) -> Sparse:
    """A row for each query, with 1 at each of its vertices of this kind."""
    return indicator(block.graph, block.queries, kind)


def asks(kind: Kind) -> Callable[[Hypergraph, Query], bool]:
    """For `Recipe.applies`: whether a query has a vertex of this kind."""
    return lambda _, query: bool(query.of(kind))


def constant(
    name: str, values: Callable[[Context], Floats], reason: str, prior: float = 0.0
) -> Signal:
    """A signal that is the same for every query, from a value for each target."""

    def everyone(block: Block) -> Floats:
        return np.ones((len(block.queries), 1), np.float32)

    @per_graph
    def column(context: Context) -> Floats:
        return values(context).astype(np.float32)[:, None]

    @per_graph
    def usual(context: Context) -> float:
        return float(np.quantile(column(context), NOTABLE))

    return Signal(name, everyone, column, reason, prior=prior, usual=usual)
