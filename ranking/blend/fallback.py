"""IRH behind the blend, for the queries whose features reach too few candidates for a list."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ranking.blend.candidates import fills_a_list
from ranking.data.arrays import Ints
from ranking.lists.scores import Explanation, Request, Scores
from ranking.solvers.methods import irh

_REASON = "linked to it through the collection"


def backed_by_irh(requests: Sequence[Request], blended: list[Scores]) -> list[Scores]:
    """The blend's candidates, and after them in a short list those of IRH."""
    short = [i for i, scores in enumerate(blended) if _is_short(requests[i], scores)]
    if short:
        for i, walked in zip(short, irh([requests[i] for i in short]), strict=True):
            blended[i] = _followed_by(requests[i], blended[i], walked)
    return blended


def _is_short(request: Request, scores: Scores) -> bool:
    assert scores.numbers is not None
    is_full = not request.per_owner and len(scores.numbers) >= request.k
    if is_full or fills_a_list(request, scores.numbers, request.k):
        return False
    return bool(len(scores.numbers) < np.count_nonzero(request.allowed))


def _followed_by(request: Request, first: Scores, second: Scores) -> Scores:
    """`first`, and the other allowed targets of `second`, scaled to lie below them."""
    own = first.numbers
    assert own is not None
    is_new = request.allowed & (second.values > 0)
    is_new[own] = False
    values = second.values[is_new]
    if len(own) and len(values):
        values = values / values.max() * first.values.min() / 2

    def explain(chosen: Ints) -> list[Explanation]:
        is_own = np.isin(chosen, own)
        ours = iter(first.explain(chosen[is_own]) if is_own.any() else ())
        theirs = iter(() if is_own.all() else second.explain(chosen[~is_own]))
        return [next(ours if mine else theirs) for mine in is_own]

    def reasons(chosen: Ints) -> list[str]:
        is_own = np.isin(chosen, own)
        ours = iter(first.reasons(chosen[is_own]) if first.reasons and is_own.any() else ())
        return [next(ours) if mine else _REASON for mine in is_own]

    numbers = np.concatenate([own, np.flatnonzero(is_new)])
    values = np.concatenate([first.values, values]).astype(np.float32)
    return replace(first, numbers=numbers, values=values, explain=explain, reasons=reasons)
