"""Makes the artifact of any model from a state."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from graph.artifacts import Artifact
from graph.model import SOCIAL, Relation
from graph.threads import one_blas_thread
from ranking.blend.features import FeatureSet
from ranking.blend.latent_factors import COARSE, FINE, SPECTRAL, AlsSpec, SpectralSpec
from ranking.blend.method import FEATURE_SETS
from ranking.blend.sequence_embedding import SEQUENCES, SequenceSpec
from ranking.blend.tasks import search
from ranking.data.base import Base
from ranking.data.hypergraph import Hypergraph
from ranking.data.models import ModelSpec, PreparedSpec
from ranking.data.overlay import Overlay
from ranking.data.query import Task
from ranking.data.state import State
from ranking.data.tagger import TAGGER, TaggerSpec
from ranking.search.tensor_model import HOSVD, RMTF, TensorSpec
from ranking.training.examples import train_reranker
from ranking.training.factors import train_als, train_sequences, train_spectral
from ranking.training.provider import ModelProvider, TrainingOptions, loading_from, prepare
from ranking.training.staleness import outline, picture_outline
from ranking.training.tagger import train_tagger


def train(spec: ModelSpec[Any], state: State, options: TrainingOptions) -> Artifact:
    """It reads the base alone, and records an outline of it, which tells when it is stale."""
    if isinstance(spec, PreparedSpec):
        return prepare(spec, state)
    state = replace(state, overlay=Overlay.empty(state.base))
    with one_blas_thread():
        artifact = {**_fit(spec, state, options), **outline(state.base)}
    may_see = isinstance(spec, TaggerSpec | TensorSpec | FeatureSet)
    return {**artifact, **picture_outline(state.base)} if may_see else artifact


def in_memory(
    graph: Hypergraph,
    options: TrainingOptions | None = None,
    known: Mapping[str | None, Artifact | None] | None = None,
) -> ModelProvider:
    """A provider that stores nothing. It trains at first need what is not `known` by its name."""

    def source(spec: ModelSpec[Any], state: State) -> Artifact:
        return (known or {}).get(spec.name) or train(spec, state, options or TrainingOptions())

    return ModelProvider(State.of(graph), loading_from(source))


def learnable(base: Base) -> list[ModelSpec[Any]]:
    """Every model that the collection may have the data for."""
    sizes, specs = base.graph.sizes, list[ModelSpec[Any]]()
    if sizes[Relation.TAGGING] and base.pictures.model:
        specs.append(TAGGER)
    if any(sizes[relation] for relation in (base.graph.liking, *SOCIAL)):
        specs += [SPECTRAL, FINE, COARSE]
    sets = (each for task in FEATURE_SETS if task is not Task.SEARCH for each in FEATURE_SETS[task])
    if is_timed := base.feed_index.log.is_timed:
        specs.append(SEQUENCES)
    learned = [each for each in sets if each.split or (each.cuts and is_timed)]
    replaced = [each.instead for each in learned if each.cuts]
    specs += [each for each in learned if each not in replaced]
    if sizes[Relation.TAGGING]:
        specs += [HOSVD, RMTF, search.CROWD if base.tags.by_a_crowd else search.OWNERS]
    return [spec.on(base) if isinstance(spec, FeatureSet) else spec for spec in specs]


def _fit(spec: ModelSpec[Any], state: State, options: TrainingOptions) -> Artifact:
    match spec:
        case SpectralSpec():
            return train_spectral(spec, state.base, options.seed)
        case AlsSpec():
            return train_als(spec, state.base, options.seed)
        case SequenceSpec():
            return train_sequences(spec, state.base, options.seed)
        case TaggerSpec():
            return train_tagger(state, options)
        case TensorSpec():
            from ranking.training.tensors import train_tensor  # Numba is slow to import

            return train_tensor(spec, state, options)
        case FeatureSet():
            provide = partial(in_memory, options=replace(options, ranks=None, energy=None))
            reranker = train_reranker(state.graph, spec, provide, options.seed)
            return {
                "features": np.array(spec.feature_names),
                **(vars(reranker) if reranker else {}),
            }
    raise TypeError(f"Nothing trains a {type(spec).__name__}.")
