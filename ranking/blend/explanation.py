"""Says why a candidate scores as it does, from the contributions that its score is the sum of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from propcache.api import cached_property

from graph.model import Relation
from ranking.blend.features import Feature, QueryContext
from ranking.blend.terms import Term
from ranking.data.arrays import Floats, Ints
from ranking.lists.filters import nameable
from ranking.lists.scores import Explanation

SAID = 3  # features in a sentence, and names for a feature
WORTH_SAYING = 0.08  # of the score
MANY = 50  # candidates: what every one of so many gets is no reason for any of them


class _Count(int):
    """Formats with its noun: f"{_Count(3):person/people}" is "3 people"."""

    def __format__(self, nouns: str) -> str:
        return f"{int(self)} {nouns.split('/')[self != 1]}" if nouns else str(int(self))


@dataclass(frozen=True, eq=False)
class Explainer:
    """One query's candidates, with each feature's value and what it adds to the score."""

    context: QueryContext
    features: Sequence[Feature]
    terms: Sequence[Term]
    candidates: Ints
    values: Floats
    contributions: Callable[[], Floats]

    def explain(self, chosen: Ints) -> list[Explanation]:
        parts = (part.T for part in self._weigh(chosen))
        return [self._explanation(*each) for each in zip(chosen.tolist(), *parts, strict=True)]

    def reasons(self, chosen: Ints) -> list[str]:
        _, claims, speakers = self._weigh(chosen)
        leading = speakers[claims.argmax(axis=0), np.arange(len(chosen))]
        return [self._reason(self.features[i]) for i in leading.tolist()]

    @cached_property
    def _views_stand_in(self) -> bool:
        """Whether views count as favorites. No reason then says who viewed what."""
        return self.context.base.graph.liking is Relation.VIEW

    def _reason(self, feature: Feature) -> str:
        if not self._views_stand_in:
            return feature.reason
        return feature.reason.replace("favoured", "viewed").replace("favorites", "viewed photos")

    @cached_property
    def _names(self) -> list[str]:
        return list(dict.fromkeys(feature.name for feature in self.features))

    def _weigh(self, chosen: Ints) -> tuple[Floats, Floats, Ints]:
        """Names by candidates: the share, the claim to be put in words, and by which feature."""
        slots, contributions = np.searchsorted(self.candidates, chosen), self.contributions()
        if len(self.candidates) >= MANY:
            contributions = contributions - contributions.min(axis=1, keepdims=True).clip(0)
        numbers = [self._names.index(feature.name) for feature in self.features]
        named = np.equal.outer(np.arange(len(self._names)), numbers)
        traits = [(f.prior >= 0, f.template is not None) for f in self.features]
        is_for, is_particular = np.array(traits).T[:, :, None]
        values, added = self.values[:, slots] * is_for, contributions[:, slots]
        gains = np.maximum(named @ added, 0)
        # If nothing adds to a score, the features that found the candidate share it equally.
        gains = np.where(gains.any(axis=0), gains, named @ values > 0)
        shares = gains / np.maximum(gains.sum(axis=0, dtype=float), 1e-30)
        is_true = named[:, :, None] & (values > np.array([[term.usual()] for term in self.terms]))
        # Of one name, the strongest speaks, but a feature that can give particulars goes first.
        voices = np.where(is_true, added + 1e3 * ((added > 0) & is_particular), -np.inf)
        return shares, (shares + 1e-9) * is_true.any(axis=1), voices.argmax(axis=1)

    def _explanation(
        self, target: int, shares: Floats, claims: Floats, speakers: Ints
    ) -> Explanation:
        phrases: list[str] = []
        through: dict[str, list[str]] = {}
        for i in np.argsort(-claims, kind="stable")[:SAID]:
            if claims[i] >= min(WORTH_SAYING, claims.max()):
                phrase, ids = self._say(self.features[speakers[i]], self.terms[speakers[i]], target)
                phrases.append(phrase)
                through |= {self._names[i]: ids} if ids else {}
        order = np.argsort(-shares, kind="stable")
        by_name = {self._names[i]: float(shares[i]) for i in order if shares[i] > 0}
        return Explanation("; ".join(phrases), by_name, {"through": through})

    def _say(self, feature: Feature, term: Term, target: int) -> tuple[str, list[str]]:
        """A feature's words for one candidate, and the ids that they name."""
        if feature.template is None or (self._views_stand_in and "favo" in feature.template):
            return self._reason(feature), []
        evidence = term.evidence(target)
        if feature.via:
            evidence = evidence.where(nameable(feature.via, evidence.indices, self.context.history))
        if not len(named := evidence.top(SAID).indices):
            return self._reason(feature), []
        labels, ids = [], []
        if feature.via:
            vertices = self.context.state.vertices(feature.via)
            labels, ids = [vertices.label(n) for n in named.tolist()], vertices.ids(named.tolist())
        alike = term.sharing(feature.basis(self.context).indices, named) if feature.basis else 0
        count = _Count(np.count_nonzero(evidence.values > 0))
        return feature.template.format(
            names=", ".join(labels), count=count, alike=_Count(alike)
        ), ids
