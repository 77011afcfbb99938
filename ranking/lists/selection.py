"""The one step from scores to lists: filter, round, cap and take the top k."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from graph.errors import InputError
from graph.model import Kind
from ranking.data.arrays import Floats, Ints, Mask, row
from ranking.data.history import History
from ranking.data.item_features import ItemFeatures
from ranking.data.query import Query, Task
from ranking.data.state import State
from ranking.lists.cursors import FEED_LENGTH, Cursor
from ranking.lists.filters import nearby, on_subject, seen, unwanted
from ranking.lists.look_alikes import Repeats
from ranking.lists.scores import Scores

NEAR_DUPLICATE = 0.5  # of the strongest visual link in the collection


@dataclass(frozen=True, eq=False)
class Selection:
    """How lists are cut. What is None follows the task or the method."""

    k: int = 10
    among: Mask | None = None
    within: float | None = None  # km
    include_seen: bool | None = None
    per_owner: int | None = None
    cursor: Cursor | None = None  # what earlier pages showed
    fresh: float = 0.0  # the share of the places for new uploads
    now: datetime | None = None  # UTC

    def __post_init__(self) -> None:
        if self.k < 1:
            raise InputError("`k=` must be at least 1.")
        if self.per_owner is not None and self.per_owner < 0:
            raise InputError("`per_owner=` must be 0, for no cap, or more.")
        if self.within is not None and not self.within >= 0:
            raise InputError("`within=` must be a distance in km, 0 or more.")
        if not 0 <= self.fresh <= 1:
            raise InputError("`fresh=` must be a share from 0 to 1, such as 0.1.")

    @property
    def start(self) -> int:
        """How many results earlier pages had."""
        return self.cursor.shown if self.cursor else 0

    @property
    def length(self) -> int:
        """How many results this page may have."""
        return min(self.k, FEED_LENGTH - self.start) if self.start else self.k

    def allowed(self, task: Task, query: Query, history: History) -> Mask:
        """Which vertices a query may return."""
        state, kind = history.state, task.target
        eligible = state.vertices(kind).eligible
        allowed = eligible.copy() if self.among is None else eligible & self.among
        if self.within is not None:
            allowed &= nearby(state, kind, query, self.within)
        elif task is Task.SEARCH and query.of(Kind.PLACE) and not query.points:
            allowed &= on_subject(state, query)
        include_seen = task is Task.SEARCH if self.include_seen is None else self.include_seen
        for numbers in unwanted(kind, history) + (
            [] if include_seen else seen(task, query, history)
        ):
            allowed[numbers] = False
        if self.cursor and self.start:
            allowed[state.overlay.feed_index.with_hashes(kind, self.cursor.hashes)] = False
        return allowed


def select(
    state: State,
    scores: Scores,
    allowed: Mask,
    k: int,
    per_owner: int,
    reserved: Ints | None = None,
) -> tuple[Ints, Floats]:
    """The top k and their scores. Images that the cap holds back come last, if at all.

    Under a cap, the `reserved` images are taken first, and shown where their scores put them.
    """
    values = scores.values * (allowed if scores.numbers is None else allowed[scores.numbers])
    depth = 4 * k if per_owner else k
    while True:
        numbers, rounded = _best(scores.numbers, values, depth, scores.digits)
        if not per_owner:
            return numbers, rounded
        is_all, turns = len(numbers) < depth, np.arange(len(numbers))
        if reserved is not None and len(reserved) and scores.numbers is not None:
            kept = np.isin(scores.numbers, np.concatenate([numbers, reserved]))
            numbers, rounded = _best(scores.numbers, values * kept, len(values), scores.digits)
            turns = np.argsort(~np.isin(numbers, reserved), kind="stable")
        taken, held_back = _diversify(state, numbers[turns].tolist(), k, per_owner)
        if len(taken) == k or is_all:
            taken, held_back = sorted(turns[taken].tolist()), turns[held_back].tolist()
            order = np.array((taken + held_back)[:k], np.intp)
            if scores.tiers:
                order = order[np.argsort(-scores.tiers(numbers[order]), kind="stable")]
            return numbers[order], rounded[order]
        depth *= 8


def near_duplicates(items: ItemFeatures, a: int, b: int) -> bool:
    """Whether two images look much alike, or have one owner, one place and the same tags."""
    if len((looks := items.looks.csr).data) and a < looks.shape[0]:
        others, weights = row(looks, a)
        if len(others) and (weights[others == b] >= NEAR_DUPLICATE).any():
            return True
    if not (items.owner_of[a] == items.owner_of[b] >= 0 and items.place_of[a] == items.place_of[b]):
        return False
    own, other = (set(items.tag_counts.row(image).indices.tolist()) for image in (a, b))
    return bool(own) and own == other


def _best(columns: Ints | None, values: Floats, depth: int, digits: int) -> tuple[Ints, Floats]:
    """The `depth` best positive values after rounding, with equal ones in the order of ids."""
    cut = np.partition(values, -depth)[-depth] if len(values) > depth else 0
    # Rounding moves a value by a twentieth at most, so nothing lower can tie with the cut.
    shortlist = np.flatnonzero(values > max(0.9 * cut, 0))
    numbers = shortlist if columns is None else columns[shortlist]
    rounded = _round(values[shortlist].astype(np.float64), digits)
    order = np.lexsort((numbers, -rounded))[:depth]
    return numbers[order], rounded[order]


def _round(values: Floats, digits: int) -> Floats:
    """To `digits` significant digits of the largest value, and to two of its own at least."""
    exponents = np.floor(np.log10(values))
    decimals = np.maximum(digits - 1 - exponents.max(initial=-np.inf), 1 - exponents)
    up, down = 10 ** np.maximum(decimals, 0), 10 ** np.maximum(-decimals, 0)
    return np.asarray(np.rint(values * up / down) * down / up)


def _diversify(
    state: State, images: list[int], k: int, per_owner: int
) -> tuple[list[int], list[int]]:
    """The positions of up to k images that make a varied list, and of those passed over."""
    taken: list[int] = []
    alike: list[int] = []
    over_cap: list[int] = []
    items, shown, pictures = state.items, Counter[int](), Repeats(state)
    for position, owner in enumerate(items.owner_of[images].tolist()):
        if owner >= 0 and shown[owner] >= per_owner:
            over_cap.append(position)
            continue
        shown[owner] += 1
        repeats = taken and near_duplicates(items, images[taken[-1]], images[position])
        repeats = repeats or pictures.original(images[position]) is not None
        (alike if repeats else taken).append(position)
        if len(taken) == k:
            break
    return taken, alike + over_cap
