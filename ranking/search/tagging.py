"""Tags for a user and an image, read from a tensor model."""

from collections.abc import Sequence

import numpy as np

from graph.model import Kind
from ranking.arrays import Floats, Ints, Mask
from ranking.scoring import Query, Scores, Why
from ranking.search.models import Model
from ranking.search.tucker import NOISE

_REASONS = {
    (True, True): "predicted for this user on this image",
    (True, False): "predicted for this user on any image",
    (False, True): "predicted for any user on this image",
    (False, False): "predicted for any user on any image",
}


def predict(trained: Model, method: str, queries: Sequence[Query], allowed: Mask, k: int) -> Scores:
    """HOSVD's scores are the cells of Ŷ. RMTF's Ŷ are log-odds, so its scores are their softmax."""
    tucker, kinds = trained.tucker, (Kind.USER, Kind.IMAGE)
    posts = [
        trained.vector(Kind.IMAGE, query.of(Kind.IMAGE))
        @ tucker.of_user(trained.vector(Kind.USER, query.of(Kind.USER)))
        for query in queries
    ]
    cells = np.array(posts) @ tucker.tags.T
    values = (
        cells * (cells > NOISE) if method == "hosvd" else _softmax(cells, trained.knows[Kind.TAG])
    )
    known = [
        {kind: bool(trained.known(kind, query.of(kind))) for kind in kinds} for query in queries
    ]

    notes = {}
    for i, query in enumerate(queries):
        if unseen := [kind for kind in kinds if query.of(kind) and not known[i][kind]]:
            notes[i] = f"The model has seen no tags of this {' or this '.join(unseen)}."
        elif not values[i].any():
            notes[i] = "The model predicts no tag here."

    def explain(i: int, chosen: Ints) -> list[Why]:
        reason = _REASONS[known[i][Kind.USER], known[i][Kind.IMAGE]]
        return [Why(reason, {"predicted tags": 1.0})] * len(chosen)

    return Scores(values, explain, digits=5, notes=notes)


def _softmax(odds: Floats, among: Mask) -> Floats:
    chances = np.exp(odds - odds.max(axis=1, keepdims=True, initial=0)) * among
    return np.asarray(chances / np.maximum(chances.sum(axis=1, keepdims=True), 1e-30))
