"""`train` and `evaluate`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graph.errors import InputError
from graph.snapshot import Snapshot
from hyperlens.api import values
from hyperlens.api.workspace import Workspace
from ranking.scoring import Context, Tuning

if TYPE_CHECKING:
    from ranking.evaluation import Report


def train(
    workspace: Workspace, ranks: values.Numbers | None, energy: values.Numbers | None, seed: int
) -> list[str]:
    from ranking.blend import method as blend
    from ranking.search import models as search

    if ranks is not None and energy is not None:
        raise InputError("Give --ranks or --energy, not both.")
    if seed < 0:
        raise InputError("--seed must be 0 or more.")
    tuning = Tuning(ranks=_ranks(ranks), energy=_energy(energy), seed=seed)
    workspace.let_go()
    context = workspace.context(workspace.graph(), tuning)
    trained = [f"blend for {name}" for name in blend.train(context)]
    if len(context.graph.taggings.tag):
        search.train(context)
        store_topics(workspace, context)
        trained += ["hosvd", "rmtf", "topics"]
    workspace.let_go()
    return trained


def store_topics(workspace: Workspace, context: Context) -> None:
    from ranking.search.models import model

    workspace.store.write_topics(model(context).topics.table())


def evaluate(
    workspace: Workspace,
    protocols: Sequence[str],
    methods: Sequence[str],
    test: values.Source | None,
    options: Mapping[str, Any],
) -> "Report":
    from ranking import evaluation

    given = None
    if test is not None:
        from loaders.merge import merge
        from loaders.sources import read

        given = merge(Snapshot(), read([Path(test)]))
    graph = workspace.graph()
    return evaluation.evaluate(graph, protocols or None, methods or None, test=given, **options)


def _ranks(given: values.Numbers | None) -> tuple[int, int, int] | None:
    if given is None:
        return None
    users, images, tags = ranks = values.numbers(given, "--ranks", (3,))
    if not all(rank >= 1 and rank.is_integer() for rank in ranks):
        raise InputError("--ranks takes three whole numbers above 0: users, images, tags.")
    return int(users), int(images), int(tags)


def _energy(given: values.Numbers | None) -> tuple[float, float, float] | None:
    if given is None:
        return None
    users, images, tags = shares = (values.numbers(given, "--energy", (1, 3)) * 3)[:3]
    if not all(0 < share <= 1 for share in shares):
        raise InputError("--energy takes shares above 0 and up to 1, such as 0.8.")
    return users, images, tags
