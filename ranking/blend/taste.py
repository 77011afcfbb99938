"""Low-rank models of what users are linked to: the only signals that are trained.

A query is folded in from the hypergraph as it is now, so a new user or favorite counts at once.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import diags_array, hstack, vstack

from graph.artifacts import Artifact
from graph.model import Kind
from ranking.arrays import Floats, Ints, Sparse
from ranking.blend import evidence, factoring
from ranking.blend.matrices import damped, inverse, product, thinned, unit
from ranking.blend.models import kept, placed, realigned
from ranking.blend.recipe import Block, asked, per_block, per_graph
from ranking.scoring import Context

DIRECTIONS = 80
BROAD = 64  # of the directions, those that say which communities a user is in
WORK = 3e7  # links times factors: a larger collection gets fewer factors
TAG_USES = 4  # images that a tag needs to take part
LINKS = 2_000  # of one user's, that are folded in


class Factors(NamedTuple):
    rank: int
    confidence: float
    ridge: float
    social: float  # the weight of links to people and groups, beside those to images
    tagged: float  # the weight of links from tags to images


FACTORS = {"fine": Factors(256, 20, 100, 0.5, 0.6), "coarse": Factors(32, 8, 30, 0, 0)}
MODELS = ("spectrum", *FACTORS)


@per_graph
def _profiles(context: Context, social: float = 1, by_user: float = 0.5) -> Sparse:
    """Users by images, users and groups. Busy users and popular columns count for less."""
    circle = evidence.contacts(context) + evidence.admirers(context) / 4
    circle = circle + diags_array(np.sign(circle.sum(axis=1)))  # so that friends overlap
    parts = [
        (evidence.interests(context), 1),
        (circle, social),
        (evidence.memberships(context), social),
    ]
    stacked = hstack(
        [damped(part, by_user, 0.25) * weight for part, weight in parts], "csr", np.float32
    )
    stacked.eliminate_zeros()
    return _mean_one(stacked)


def _mean_one(matrix: Sparse) -> Sparse:
    return matrix / matrix.data.mean() if matrix.nnz else matrix


def _confidences(context: Context, name: str) -> Sparse:
    return _profiles(context, FACTORS[name].social, 0.25)


def _shared(profiles: Sparse) -> Ints:
    """The columns of more than one user, as the others teach nothing."""
    return np.flatnonzero(np.bincount(profiles.indices) > 1)


def _train_spectrum(context: Context) -> Artifact:
    users = context.graph.table(Kind.USER).select("id")
    profiles = _profiles(context)
    rank = min(DIRECTIONS, (users.height + 3) // 4)
    basis, strengths = factoring.spectrum(profiles[:, _shared(profiles)], rank, context.tuning.seed)
    return {"users": users, "basis": basis, "strengths": strengths}


@per_graph
def _with_tags(context: Context, name: str) -> Sparse:
    """The users' links, and below them each tag as a user who likes its images."""
    links, weight = _confidences(context, name), FACTORS[name].tagged
    if not weight:
        return links
    tags = evidence.transposed(context, evidence.image_tags)
    tags = _mean_one(damped(tags[np.diff(tags.indptr) >= TAG_USES], rows=0.25))
    tags.resize((tags.shape[0], links.shape[1]))
    return vstack([links, tags * weight], "csr", np.float32)


def _train_factors(context: Context, name: str) -> Artifact:
    most, confidence, ridge, *_ = FACTORS[name]
    shared = _shared(links := _with_tags(context, name))
    links = links[:, shared] * np.float32(confidence)
    rank = min(most, max(int(WORK / (links.nnz + 1)), 48), max(min(links.shape), 1))
    found, basis = factoring.alternate(links, rank, ridge, context.tuning.seed)
    vertices = context.graph.vertices[shared].select("kind", "id")
    return {"vertices": vertices, "factors": found, "basis": basis}


def model(context: Context, name: str, force: bool = False) -> Artifact:
    train = partial(_train_factors, name=name) if name in FACTORS else _train_spectrum
    return kept(context, f"blend-{name}-taste", partial(train, context), force)


@per_graph
def _spectrum(context: Context) -> tuple[Floats, Floats]:
    stored = model(context, "spectrum")
    basis = realigned(context.graph, Kind.USER, stored["users"]["id"], stored["basis"])
    return basis, stored["strengths"]


@per_block
def _overlaps(block: Block) -> tuple[Floats, Floats]:
    """How each query's profile overlaps with every user's, and with each direction."""
    profiles = _profiles(block.context)
    overlaps = product(asked(block, Kind.USER) @ profiles, profiles)
    return overlaps, overlaps @ _spectrum(block.context)[0]


def communities(block: Block) -> Floats:
    """Queries by the broadest directions."""
    return (_overlaps(block)[1] * inverse(_spectrum(block.context)[1]))[:, :BROAD]


@per_graph
def in_communities(context: Context, links: evidence.Links | None = None) -> Floats:
    """Users by the broadest directions, or with `links` to users, their rows."""
    basis = _spectrum(context)[0][:, :BROAD]
    return np.ascontiguousarray(links(context) @ basis if links else basis)


def bearings(block: Block) -> Floats:
    """Like `communities`, for cosines: which way a query leans, however active it is."""
    return unit(communities(block) * _spectrum(block.context)[1][:BROAD] ** 0.5)


@per_graph
def with_bearings(context: Context, links: evidence.Links) -> Floats:
    """The rows of `links` to users, by the mean bearing of their users."""
    return unit(
        links(context) @ unit(in_communities(context) * _spectrum(context)[1][:BROAD] ** 0.5)
    )


def kindred(block: Block) -> Floats:
    """Queries by users: the ridge regression of a profile on everyone's, as in EASE.

    The Gram matrix is inverted along its leading eigenvectors, and taken as flat along the rest.
    """
    (overlaps, along), (basis, strengths) = _overlaps(block), _spectrum(block.context)
    ridge = 1.5 * strengths.min() + 1e-3
    gains = 1.5 * ridge / (strengths + ridge) - 1
    return np.asarray(overlaps + (basis @ (along * gains).T).T)


@per_block
def leanings(block: Block, name: str) -> Floats:
    """Queries by the factors of a model in `FACTORS`."""
    links = thinned(asked(block, Kind.USER) @ _confidences(block.context, name), LINKS)
    return factoring.fold_in(
        links * np.float32(FACTORS[name].confidence), _factors(block.context, name)
    )


def factors(context: Context, name: str, kind: Kind) -> Floats:
    """Images, users or groups by the factors of a model in `FACTORS`."""
    return _factors(context, name)[context.graph.span(kind)]


@per_graph
def _factors(context: Context, name: str) -> Floats:
    graph, stored, links = context.graph, model(context, name), _with_tags(context, name)
    now = np.full(stored["vertices"].height, -1)
    for kind in (Kind.IMAGE, Kind.USER, Kind.GROUP):
        own = stored["vertices"]["kind"] == kind.value
        numbers = graph.numbers(kind, stored["vertices"]["id"].filter(own))
        now[own.to_numpy()] = np.where(numbers < 0, -1, numbers + graph.span(kind).start)
    found = placed(stored["factors"], now, links.shape[1])
    new = np.setdiff1d(_shared(links), now)
    if len(new):  # linked to since the training
        confidence = np.float32(FACTORS[name].confidence)
        linkers = links[:, new].T.tocsr() * confidence
        rows = np.unique(linkers.indices)
        known = factoring.fold_in(thinned(links[rows], LINKS) * confidence, found)
        found[new] = factoring.fold_in_columns(linkers[:, rows], known, stored["basis"])
    return found
