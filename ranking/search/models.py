"""The trained models, in today's numbering: kept on the shelf, and trained at first need."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from graph.artifacts import Artifact
from graph.model import Kind
from ranking.arrays import Floats, Ints, Mask
from ranking.blend.method import fitted
from ranking.blend.models import kept, realigned
from ranking.hypergraph import Hypergraph
from ranking.scoring import Context, Tuning
from ranking.search.topics import Topics
from ranking.search.tucker import MODES, Tucker
from ranking.search.words.tags import tags_of

DEFAULT = "rmtf"  # whose predictions the blend and the stored topics rest on


@dataclass(frozen=True, eq=False)
class Model:
    """A tensor model and the topics found with it. Vertices newer than it have zero vectors."""

    graph: Hypergraph
    bundle: Artifact

    @cached_property
    def tucker(self) -> Tucker:
        factors = (self._aligned(kind, self.bundle[f"{kind}_vectors"]) for kind in MODES)
        return Tucker(self.bundle["core"], *factors)

    @cached_property
    def knows(self) -> dict[Kind, Mask]:
        """Which vertices the model was trained on."""
        sizes = {kind: len(self.bundle[f"{kind}_ids"]) for kind in MODES}
        return {kind: self._aligned(kind, np.ones(size)) > 0 for kind, size in sizes.items()}

    @cached_property
    def topics(self) -> Topics:
        return Topics.of(self.graph, self.bundle)

    def known(self, kind: Kind, numbers: Sequence[int] | Ints) -> list[int]:
        return [number for number in numbers if self.knows[kind][number]]

    def vector(self, kind: Kind, numbers: Sequence[int] | Ints) -> Floats:
        """The mean vector of those that are known, or else one that stands for all of the kind."""
        if known := self.known(kind, numbers):
            return np.asarray(self.tucker.factors[MODES.index(kind)][known].mean(axis=0))
        return np.asarray(self.bundle[f"any_{kind}"])

    def wanted(self, users: Sequence[int], tags: Ints) -> Floats:
        """The vector whose product with an image's is Ŷ[user, image, tag]."""
        return self.tucker.of_user(self.vector(Kind.USER, users)) @ self.vector(Kind.TAG, tags)

    def _aligned(self, kind: Kind, rows: Floats) -> Floats:
        return realigned(self.graph, kind, self.bundle[f"{kind}_ids"]["id"], rows)


def train(context: Context) -> None:
    """Run the offline stage now, whatever is stored."""
    from ranking.search import recipes  # whose signals read these models

    for method in ("hosvd", "rmtf"):
        model(context, method, force=True)
    fitted(
        context, recipes.CROWD if tags_of(context.graph).by_a_crowd else recipes.OWNERS, force=True
    )


def model(context: Context, method: str = DEFAULT, force: bool = False) -> Model:
    """The stored model. If it is stale, a new one gets the ranks or energy that it was given."""
    tuning = context.tuning
    force |= method == "hosvd" and bool(tuning.ranks or tuning.energy)

    def fit() -> Artifact:
        from ranking.search.offline import training

        stale = context.shelf.get(method) if context.shelf and not force else None
        chosen = _as_before(tuning, stale) if stale else tuning
        sizes = {"ranks": np.array(chosen.ranks or ()), "energy": np.array(chosen.energy or ())}
        return {**training.fit(context.graph, method, chosen), **sizes}

    bundle = kept(context, method, fit, force)
    return context.graph.memo((Model, id(bundle)), lambda: Model(context.graph, bundle))


def _as_before(tuning: Tuning, stale: Artifact) -> Tuning:
    ranks, energy = (tuple(stale[name].tolist()) or None for name in ("ranks", "energy"))
    return replace(tuning, ranks=ranks, energy=energy)
