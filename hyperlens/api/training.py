"""`train` and `topics`."""

from functools import partial
from typing import Any

from graph.errors import InputError
from graph.model import Kind
from hyperlens.api import values
from hyperlens.api.workspace import ModelNotReady, Version, Workspace
from ranking.blend.features import FeatureSet
from ranking.data.state import State
from ranking.data.tagger import TaggerSpec
from ranking.lists.questions import find
from ranking.search.tensor_model import RMTF, TensorSpec
from ranking.training.provider import ModelProvider, TrainingOptions, loading_from


def train(
    workspace: Workspace, ranks: values.Numbers | None, energy: values.Numbers | None, seed: int
) -> list[str]:
    from ranking.training.train import learnable  # Numba and SciPy's optimisers are slow

    if ranks is not None and energy is not None:
        raise InputError("Give `ranks=` or `energy=`, not both.")
    if seed < 0:
        raise InputError("`seed=` must be 0 or more.")
    options = TrainingOptions(_ranks(ranks), _energy(energy), seed)
    workspace.release()
    version, trained = workspace.version(), []
    workspace.release()
    for spec in learnable(version.state.base):
        # A state for each model, so that the matrices that one of them needed are freed.
        state, snapshot = State.of(version.state.graph), version.snapshot
        models = ModelProvider(state, loading_from(workspace.models.source(snapshot)))
        artifact = models.run(
            partial(workspace.models.train, spec, snapshot=snapshot, options=options)
        )
        if isinstance(spec, FeatureSet) and spec.load(artifact, state.base):
            trained.append(f"blend for {spec.title}")
        elif isinstance(spec, TensorSpec | TaggerSpec):
            trained.append(spec.name)
    if RMTF.name in trained:
        store_topics(workspace, version)
        trained.append("topics")
    return trained


def store_topics(workspace: Workspace, version: Version) -> None:
    workspace.store.write_topics(version.run(lambda state: state.models[RMTF].topics.table(state)))


def topics(workspace: Workspace, user: str) -> list[dict[str, Any]]:
    try:
        return workspace.reader().run(partial(_topics, user, workspace.is_lenient))
    except ModelNotReady:
        return []


def _topics(user: str, lenient: bool, state: State) -> list[dict[str, Any]]:
    if lenient and state.vertices(Kind.USER).find(user) is None:
        return []
    number = find(state, Kind.USER, user)
    return state.models[RMTF].topics.table(state, number).to_dicts()


def _ranks(given: values.Numbers | None) -> tuple[int, int, int] | None:
    if given is None:
        return None
    users, images, tags = ranks = values.numbers(given, "ranks", (3,))
    if not all(rank >= 1 and rank.is_integer() for rank in ranks):
        raise InputError("`ranks=` takes three whole numbers above 0: users, images, tags.")
    return int(users), int(images), int(tags)


def _energy(given: values.Numbers | None) -> tuple[float, float, float] | None:
    if given is None:
        return None
    users, images, tags = shares = (values.numbers(given, "energy", (1, 3)) * 3)[:3]
    if not all(0 < share <= 1 for share in shares):
        raise InputError("`energy=` takes shares above 0 and up to 1, such as 0.8.")
    return users, images, tags
