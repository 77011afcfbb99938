"""Low-rank models of what users are linked to: the only part of the blend's signals that is trained.

Both fold a query in from the hypergraph as it is now, so a new user or favorite counts at once.
"""

import numpy as np
from scipy.sparse import eye_array, hstack

from graph.model import Kind
from graph.progress import step
from graph.shelf import Bundle
from ranking.arrays import Floats, Sparse, row_numbers
from ranking.blend import evidence
from ranking.blend.matrices import damped, inverse, product, with_values
from ranking.blend.models import kept, realigned
from ranking.blend.recipe import Block, asked, per_block, per_graph
from ranking.scoring import Context

DIRECTIONS = 128
BROAD = 48  # of the directions, those that say which communities a user is in
SWEEPS = 6
CHUNK = 2048
COLUMNS = (Kind.IMAGE, Kind.USER, Kind.GROUP)
# The rank, the confidence in a link, the ridge, and the weight of links to people and groups.
FACTORS = {"fine": (128, 20.0, 100.0, 0.5), "coarse": (40, 8.0, 30.0, 0.0)}


@per_graph
def profiles(context: Context, social: float, by_user: float) -> Sparse:
    """Users by images, users and groups. Busy users and popular columns count for less."""
    contacts = evidence.contacts(context)
    circle = contacts + evidence.admirers(context) / 4
    circle = circle + eye_array(circle.shape[0], dtype=np.float32).multiply(
        circle.sum(axis=1)[:, None] > 0
    )
    parts = (evidence.interests(context), circle, evidence.memberships(context))
    weighted = [
        damped(part.tocsr(), by_user, 0.25) * weight
        for part, weight in zip(parts, (1, social, social), strict=True)
    ]
    stacked = hstack(weighted, format="csr", dtype=np.float32)
    stacked.eliminate_zeros()
    return stacked / np.float32(stacked.data.mean()) if stacked.nnz else stacked


def _profile(block: Block, social: float, by_user: float) -> Sparse:
    return asked(block, Kind.USER) @ profiles(block.context, social, by_user)


@per_block
def _overlaps(block: Block) -> Floats:
    return product(_profile(block, 0.8, 0.4), profiles(block.context, 0.8, 0.4))


@per_block
def community(block: Block) -> Floats:
    """Queries by users: likeness along the leading singular vectors alone."""
    basis, strengths = (part[..., :BROAD] for part in _spectrum(block.context))
    return np.asarray(basis @ (_overlaps(block) @ basis * inverse(strengths)).T).T


@per_block
def kindred(block: Block) -> Floats:
    """Queries by users: the ridge regression of a profile on everyone's, as in EASE.

    The Gram matrix is inverted along its leading eigenvectors, and taken as flat along the rest.
    """
    basis, strengths = _spectrum(block.context)
    ridge = 1.5 * strengths.min(initial=1e9) + 1e-3
    gains = 1.5 * ridge / (strengths + ridge) - 1
    return np.asarray(_overlaps(block) + (basis @ (_overlaps(block) @ basis * gains).T).T)


@per_graph
def _spectrum(context: Context) -> tuple[Floats, Floats]:
    """The leading eigenvectors and eigenvalues of the users' Gram matrix."""

    def train() -> Bundle:
        matrix = profiles(context, 0.8, 0.4)
        rank = min(DIRECTIONS, matrix.shape[0] // 4 + 1)
        random = np.random.default_rng(context.tuning.seed)
        basis = random.standard_normal((matrix.shape[0], rank), np.float32)
        with step("Finding communities", SWEEPS) as advance:
            for _ in range(SWEEPS):
                basis = np.linalg.qr(matrix @ (matrix.T @ basis))[0]
                advance(1)
        strengths, turn = np.linalg.eigh(basis.T @ (matrix @ (matrix.T @ basis)))
        users = context.graph.table(Kind.USER).select("id")
        return {
            "users": users,
            "basis": basis @ turn[:, ::-1],
            "strengths": strengths[::-1].clip(0),
        }

    model = kept(context, "blend-spectrum", train)
    return realigned(context.graph, Kind.USER, model["users"]["id"], model["basis"]), model[
        "strengths"
    ]


@per_block
def leanings(block: Block, name: str) -> Floats:
    """Queries by the factors of a model in `FACTORS`."""
    _, confidence, _, social = FACTORS[name]
    columns = _factors(block.context, name)
    links = _profile(block, social, 0.25) * np.float32(confidence)
    return _least_squares(
        links, columns, np.zeros((links.shape[0], columns.shape[1]), np.float32), 8
    )


def factors(context: Context, name: str, kind: Kind) -> Floats:
    """Images, users or groups by the factors of a model in `FACTORS`."""
    return _factors(context, name)[context.graph.span(kind)]


@per_graph
def _factors(context: Context, name: str) -> Floats:
    graph = context.graph

    def train() -> Bundle:
        rank, confidence, ridge, social = FACTORS[name]
        links = profiles(context, social, 0.25) * np.float32(confidence)
        shared = np.flatnonzero(np.bincount(links.indices) > 1)  # one user's column teaches nothing
        found = _alternate(links[:, shared], rank, ridge, context.tuning.seed)
        return {"vertices": graph.vertices[shared].select("kind", "id"), "factors": found}

    model = kept(context, f"blend-{name}-factors", train)
    parts = []
    for kind in COLUMNS:
        own = model["vertices"]["kind"] == kind.value
        ids = model["vertices"]["id"].filter(own)
        parts.append(realigned(graph, kind, ids, model["factors"][own.to_numpy()]))
    return np.concatenate(parts)


def _alternate(links: Sparse, rank: int, ridge: float, seed: int) -> Floats:
    """The whitened column factors of implicit-feedback ALS (Hu, Koren and Volinsky, 2008)."""
    random = np.random.default_rng(seed)
    sides = [links, links.T.tocsr()]
    solving = np.zeros((links.shape[0], rank), np.float32)
    fixed = random.standard_normal((links.shape[1], rank), np.float32) / 10
    with step("Learning tastes", 2 * SWEEPS) as advance:
        for half in range(2 * SWEEPS):
            whiten, colour = _whitening(fixed, ridge)
            solved = _least_squares(sides[half % 2], fixed @ whiten, solving @ colour, 2)
            solving, fixed = fixed, solved @ whiten.T
            advance(1)
    return np.asarray(fixed @ _whitening(fixed, ridge)[0])


def _whitening(factors: Floats, ridge: float) -> tuple[Floats, Floats]:
    """The change of basis that turns FᵀF + ridge into the identity, and its inverse's transpose."""
    values, vectors = np.linalg.eigh(factors.T @ factors)
    lengths = np.sqrt(values.clip(0) + ridge)
    return vectors / lengths, vectors * lengths


def _least_squares(links: Sparse, fixed: Floats, start: Floats, steps: int) -> Floats:
    """Conjugate gradients on (I + Σ c f fᵀ) x = Σ (1 + c) f, for every row of links c at once."""
    rows = row_numbers(links)

    def fits(x: Floats) -> Floats:
        parts = [
            np.vecdot(x[rows[at : at + CHUNK]], fixed[links.indices[at : at + CHUNK]])
            for at in range(0, links.nnz + 1, CHUNK)
        ]
        return np.asarray(links.data * np.concatenate(parts))

    x = start
    direction = residual = with_values(links, 1 + links.data - fits(x)) @ fixed - x
    size = np.vecdot(residual, residual)
    for _ in range(steps):
        pushed = with_values(links, fits(direction)) @ fixed + direction
        length = (size / (np.vecdot(direction, pushed) + 1e-20))[:, None]
        x, residual = x + length * direction, residual - length * pushed
        size, before = np.vecdot(residual, residual), size
        direction = residual + (size / (before + 1e-20))[:, None] * direction
    return x
