"""IRH behind the blend, for the queries whose signals reach too few candidates for a list."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ranking import methods
from ranking.arrays import Floats, Ints, Mask
from ranking.blend.matrices import cells, from_rows
from ranking.blend.nomination import is_enough
from ranking.scoring import Context, Query, Scorer, Scores, Task, Why

_REASON = "linked to it through the collection"


def backed_by_irh(first: Scorer, context: Context, task: Task) -> Scorer:
    """The candidates of `first`, and after them in a short row those of IRH."""

    def score(queries: Sequence[Query], allowed: Mask, k: int) -> Scores:
        blended = first(queries, allowed, k)
        rows = [cells(blended.values, i) for i in range(len(queries))]
        own = {
            i: targets
            for i, (targets, _) in enumerate(rows)
            if not is_enough(context.graph, task.target, targets, k)
            and len(targets) < np.count_nonzero(allowed[i])
        }
        if not own:
            return blended
        short = list(own)
        walked = methods.scorer("irh", context, task)(
            [queries[i] for i in short], allowed[short], k
        )
        for j, i in enumerate(short):
            rows[i] = _followed_by(rows[i], cells(walked.values, j), allowed[i])

        def explain(i: int, chosen: Ints) -> list[Why]:
            is_own = np.isin(chosen, own.get(i, chosen))
            ours = iter(blended.explain(i, chosen[is_own]) if is_own.any() else ())
            theirs = iter(() if is_own.all() else walked.explain(short.index(i), chosen[~is_own]))
            return [next(ours if mine else theirs) for mine in is_own]

        def reasons(i: int, chosen: Ints) -> list[str]:
            is_own = np.isin(chosen, own.get(i, chosen))
            ours = iter(
                blended.reasons(i, chosen[is_own]) if blended.reasons and is_own.any() else ()
            )
            return [next(ours) if mine else _REASON for mine in is_own]

        values = from_rows(rows, allowed.shape[1])
        return replace(blended, values=values, explain=explain, reasons=reasons)

    return score


def _followed_by(
    first: tuple[Ints, Floats], second: tuple[Ints, Floats], allowed: Mask
) -> tuple[Ints, Floats]:
    """A row of scores, and the other allowed targets of a second row, scaled to lie below them."""
    new = allowed[second[0]] & ~np.isin(second[0], first[0])
    targets, values = second[0][new], second[1][new]
    if len(first[0]) and len(targets):
        values = values / values.max() * first[1].min() / 2
    return np.concatenate([first[0], targets]), np.concatenate([first[1], values])
