"""A Tucker model fitted to rank each post's tags first, after RMTF (Sang, Xu and Lu, 2012).

It minimises, over posts p = (user, image) with tags P and unrelated tags N,

    Σ_p  1/√|P|  Σ_{t ∈ P}  mean_{n ∈ N}  −log σ(Ŷ[p, t] − Ŷ[p, n])

plus weight decay, and tr(FᵀLF) for each factor F, where L is the Laplacian of the mode's ties.
"""

import numpy as np

from graph.jit import kernel
from graph.progress import step
from ranking.data.arrays import Floats, Ints, Sparse, row_numbers
from ranking.models.tucker import Cells, Shape, Tucker, posts_of

RANKS = (24, 32, 32)
RATE, CORE_RATE, DECAY, SMOOTHING = 0.3, 0.01, 0.01, 0.05
NEGATIVES = 2  # drawn for each given tag
HARDNESS = 0.5  # by this power of their use: a rare tag is too easy a negative to teach much
RUN = 16  # posts of one user that share a product with the core, the dearest step
VISITS = 4_000_000  # of cells in all: a small tensor needs more passes than a large one
FEWEST_PASSES, MOST_PASSES = 6, 60


def rmtf(
    cells: Cells, shape: Shape, ties: tuple[Sparse, Sparse, Sparse], related: Sparse, seed: int = 0
) -> Tucker:
    """`ties` are each mode's hyperedges as rows. A tag's `related` ones are not its negatives."""
    random = np.random.default_rng(seed)
    model = _start(shape, random)
    users, images, given = posts_of(cells, shape)
    shuffled = np.lexsort((random.random(len(users)), users))
    users, images, given = users[shuffled], images[shuffled], given[shuffled]
    starts = np.flatnonzero((np.arange(len(users)) - np.searchsorted(users, users)) % RUN == 0)
    runs = np.column_stack([starts, np.append(starts, len(users))[1:]])
    posts = (users, images, given.indptr, given.indices)
    uses = np.bincount(given.indices, minlength=shape[2])
    pool = np.repeat(np.arange(shape[2], dtype=np.int32), np.ceil(uses**HARDNESS).astype(int))
    spreads = [_spread(hyperedges) for hyperedges in ties]
    passes = int(np.clip(VISITS // max(given.nnz, 1), FEWEST_PASSES, MOST_PASSES))
    with step("Learning who gives which tags (RMTF)", total=passes) as advance:
        for done in range(passes):
            pace = 1 - done / passes
            _descend(
                (model.core, *model.factors),
                random.permutation(runs),
                posts,
                (related.indptr, related.indices),
                pool,
                np.float32(RATE * pace),
                int(random.integers(2**31)),
            )
            for factor, (tied, spread) in zip(model.factors, spreads, strict=True):
                free = factor[tied, 1:]
                factor[tied, 1:] -= SMOOTHING * pace * (free - spread.T @ (spread @ free))
            advance(1)
    return model


def _start(shape: Shape, random: np.random.Generator) -> Tucker:
    """Small factors, and a core that begins as a user-tag term plus an image-tag term.

    The first entry of every user and image stays 1, which lets the core hold such terms.
    """
    users, images, tags = (
        0.1 * random.standard_normal(size, np.float32) for size in zip(shape, RANKS, strict=True)
    )
    users[:, 0] = images[:, 0] = 1
    core = np.zeros(RANKS, np.float32)
    core[0], core[1:, 0] = np.eye(*RANKS[1:]), np.eye(RANKS[0], RANKS[2])[1:]
    return Tucker(core, users, images, tags)


def _spread(hyperedges: Sparse) -> tuple[Ints, Sparse]:
    """The vertices that have ties, and over them S = De^-½ Hᵀ Dv^-½, so that L = I − SᵀS."""
    tied, degrees = np.unique(hyperedges.indices, return_counts=True)
    spread = hyperedges[:, tied]
    sizes = np.diff(spread.indptr)[row_numbers(spread)]
    spread.data = 1 / np.sqrt(sizes * degrees[spread.indices], dtype=np.float32)
    return tied, spread


@kernel(fastmath=True)
def _descend(
    model: tuple[Floats, Floats, Floats, Floats],
    runs: Ints,
    posts: tuple[Ints, Ints, Ints, Ints],
    related: tuple[Ints, Ints],
    pool: Ints,
    rate: np.float32,
    seed: int,
) -> None:
    """One pass of stochastic gradient descent on the ranking loss."""
    core, users, images, tags = model
    user_of, image_of, bounds, given = posts
    np.random.seed(seed)
    spared = np.full(len(tags), -1)  # the last post for which each tag was no negative
    flat_core = core.reshape(len(core), -1)
    matrix, matrix_step = np.empty_like(core[0]), np.empty_like(core[0])
    vector, vector_step = np.empty_like(tags[0]), np.empty_like(tags[0])
    decay = np.float32(rate * DECAY)
    for start, stop in runs:
        user = users[user_of[start]]
        _combine(user, flat_core, matrix.ravel())
        matrix_step[:] = 0
        for post in range(start, stop):
            image, own = images[image_of[post]], given[bounds[post] : bounds[post + 1]]
            _combine(image, matrix, vector)
            for tag in own:
                spared[tag] = post
                for cell in range(related[0][tag], related[0][tag + 1]):
                    spared[related[1][cell]] = post
            vector_step[:] = 0
            weight = np.float32(rate / np.sqrt(len(own)))
            for tag in own:
                for _ in range(NEGATIVES):
                    other = pool[int(np.random.random() * len(pool))]
                    if spared[other] != post:
                        _separate(tags[tag], tags[other], vector, vector_step, weight)
            _pass_back(image, matrix, vector_step, matrix_step, np.float32(1), decay)
        matrix_step /= np.float32(np.sqrt(stop - start))
        _pass_back(user, flat_core, matrix_step.ravel(), flat_core, np.float32(CORE_RATE), decay)


@kernel(fastmath=True, inline="always")
def _combine(weights: Floats, rows: Floats, out: Floats) -> None:
    out[:] = 0
    for a in range(len(weights)):
        weight = weights[a]
        for b in range(len(out)):
            out[b] += weight * rows[a, b]


@kernel(fastmath=True, inline="always")
def _separate(
    above: Floats, below: Floats, post: Floats, post_step: Floats, rate: np.float32
) -> None:
    """Move two tags apart along a post's vector, and add to the step of that vector."""
    margin = np.float32(0)
    for a in range(len(post)):
        margin += post[a] * (above[a] - below[a])
    pull = rate / (np.float32(1) + np.exp(min(margin, np.float32(30))))
    kept = np.float32(1 - rate * DECAY)
    for a in range(len(post)):
        post_step[a] += pull * (above[a] - below[a])
        above[a] = kept * above[a] + pull * post[a]
        below[a] = kept * below[a] - pull * post[a]


@kernel(fastmath=True, inline="always")
def _pass_back(
    weights: Floats,
    rows: Floats,
    step: Floats,
    rows_step: Floats,
    share: np.float32,
    decay: np.float32,
) -> None:
    """Turn a `step` of weights @ rows into one of the weights and a `share` of one of the rows."""
    for a in range(len(weights)):
        weight, change = share * weights[a], np.float32(0)
        for b in range(len(step)):
            change += rows[a, b] * step[b]
        for b in range(len(step)):
            rows_step[a, b] += weight * step[b]
        if a > 0:
            weights[a] += min(max(change, -0.5), 0.5) - decay * weights[a]
