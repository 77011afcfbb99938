"""The truncated higher-order SVD of a sparse tensor, which is never made dense."""

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.linalg import LinearOperator, eigsh

from graph.errors import InputError
from graph.progress import note, step
from ranking.data.arrays import Floats, Sparse, sparse
from ranking.models.tucker import MODES, Cells, Shape, Tucker, runs

ENERGY = (0.8, 0.8, 0.8)
CHOSEN_RANK = 48  # the cap on a rank that is chosen by energy
GIVEN_RANK = 256  # and on one that is given: the core holds their product
DENSE = 400  # a Gram matrix of up to this many rows is quicker to decompose whole
CAPPED = (
    "HOSVD keeps only {kept:.0%} of the {kind}s' energy: "
    f"ranks chosen by `energy=` stop at {CHOSEN_RANK}, and `ranks=` goes up to {GIVEN_RANK}."
)


def hosvd(
    cells: Cells,
    shape: Shape,
    ranks: Shape | None = None,
    energy: tuple[float, float, float] | None = None,
    seed: int = 0,
) -> Tucker:
    """Keep `ranks` vectors of each mode, or else enough for a share `energy` of ‖Y‖²."""
    if ranks and max(ranks) > GIVEN_RANK:
        raise InputError(f"Each of `ranks=` can be {GIVEN_RANK} at most.")
    factors = []
    with step("Decomposing the taggings (HOSVD)", total=4) as advance:
        for mode in range(3):
            most = ranks[mode] if ranks else CHOSEN_RANK
            squares, vectors = _leading(_unfold(cells, shape, mode), most, seed)
            if not ranks:
                shares = np.cumsum(squares) / max(len(cells[0]), 1)
                rank = np.searchsorted(shares, (energy or ENERGY)[mode] - 1e-9) + 1
                vectors = vectors[:, :rank]
                if energy and rank > CHOSEN_RANK:
                    note(CAPPED.format(kept=shares[-1], kind=MODES[mode]))
            factors.append(np.ascontiguousarray(vectors, np.float32))
            advance(1)
        core = _core(cells, *factors)
        advance(1)
    return Tucker(core, *factors)


def _unfold(cells: Cells, shape: Shape, mode: int) -> Sparse:
    """The unfolding along `mode`, without its empty columns."""
    a, b = (other for other in range(3) if other != mode)
    pairs, columns = np.unique(cells[a].astype(np.int64) * shape[b] + cells[b], return_inverse=True)
    return sparse(cells[mode], columns, (shape[mode], len(pairs))).astype(np.float64)


def _leading(unfolding: Sparse, most: int, seed: int) -> tuple[Floats, Floats]:
    """The largest squared singular values, descending, and their left vectors."""
    used = np.flatnonzero(np.diff(unfolding.indptr))
    rows, size = unfolding[used], len(used)
    rank = min(most, size)
    if size <= max(DENSE, 3 * rank):
        squares, vectors = eigh((rows @ rows.T).toarray())
    else:
        # Most columns hold one cell, and add only to the diagonal of the Gram matrix.
        alone = np.bincount(rows.indices, minlength=rows.shape[1]) == 1
        diagonal, shared = rows @ alone, rows[:, ~alone]
        back = shared.T
        gram = LinearOperator(
            (size, size), lambda x: diagonal * x + shared @ (back @ x), dtype=float
        )
        start = np.random.default_rng(seed).normal(size=size)
        squares, vectors = eigsh(gram, rank, v0=start, tol=1e-6, rng=seed)
    best = np.argsort(-squares, kind="stable")[:rank]
    factor = np.zeros((unfolding.shape[0], rank), np.float32)
    factor[used] = vectors[:, best]
    return squares[best], factor


def _core(cells: Cells, users: Floats, images: Floats, tags: Floats) -> Floats:
    """Y ×₁ usersᵀ ×₂ imagesᵀ ×₃ tagsᵀ, projecting one tag's slice of Y at a time."""
    order = np.argsort(cells[2], kind="stable")
    user, image, tag = (column[order] for column in cells)
    core = np.zeros((users.shape[1], images.shape[1], tags.shape[1]))
    for numbers, spans in runs(tag):
        projected = np.stack([users[user[span]].T @ images[image[span]] for span in spans])
        core += np.tensordot(projected, tags[numbers], (0, 0))
    return core.astype(np.float32)
