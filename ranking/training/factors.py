"""Trains the blend's latent factor models."""

import numpy as np

from graph.artifacts import Artifact
from graph.model import Kind
from ranking.blend.latent_factors import PROFILED, AlsSpec, SpectralSpec, profiles, shared_columns
from ranking.blend.sequence_embedding import SequenceSpec, pairs
from ranking.data.base import Base
from ranking.data.id_tables import ids_table
from ranking.data.weighting import damped
from ranking.models.als import fit_als
from ranking.models.spectral import smoothed_projection, spectral_embedding

WORK = 3e7  # links times factors: a larger collection gets fewer factors
FEWEST_FACTORS = 48
LATEST = 600_000  # favorites, which the sequence embedding is made from
CELLS = 2e7  # images times dimensions of that embedding


def train_spectral(spec: SpectralSpec, base: Base, seed: int) -> Artifact:
    matrix, _ = profiles(base, activity=0.5, social=1)
    users = matrix.shape[0]
    rank = min(spec.rank, (users + 3) // 4)
    vectors, eigenvalues = spectral_embedding(matrix[:, shared_columns(matrix)], rank, seed)
    table = ids_table(base.graph, Kind.USER, np.arange(users), vector=vectors)
    return {Kind.USER.value: table, "eigenvalues": eigenvalues}


def train_als(spec: AlsSpec, base: Base, seed: int) -> Artifact:
    links, scale = spec.confidences(base)
    links = links[:, shared := shared_columns(links)]
    affordable = max(int(WORK / (links.nnz + 1)), FEWEST_FACTORS)
    rank = min(spec.most_factors, affordable, max(min(links.shape), 1))
    factors, basis = fit_als(links, rank, spec.ridge, seed)
    artifact: dict[str, object] = {"basis": basis, "scale": np.array(scale)}
    for kind in PROFILED:
        span = base.graph.span(kind)
        own = (span.start <= shared) & (shared < span.stop)
        table = ids_table(base.graph, kind, shared[own] - span.start, vector=factors[own])
        artifact[kind.value] = table
    return artifact


def train_sequences(spec: SequenceSpec, base: Base, seed: int) -> Artifact:
    matrix = pairs(base, np.argsort(base.feed_index.log.liked.ticks, kind="stable")[-LATEST:])
    images = np.flatnonzero(np.diff(matrix.indptr))
    rank = min(spec.most_dimensions, max(int(CELLS / (len(images) + 1)), FEWEST_FACTORS))
    matrix = damped(matrix[images][:, images], 0.25, 0.25)
    vectors = smoothed_projection(matrix, min(rank, len(images) // 2 + 1), seed)
    return {Kind.IMAGE.value: ids_table(base.graph, Kind.IMAGE, images, vector=vectors)}
