"""Says why a candidate scores as it does, from the contributions that its score is the sum of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from propcache.api import cached_property

from graph.model import Kind, Relation
from ranking.blend.features import Feature, QueryContext
from ranking.blend.terms import Term
from ranking.data.arrays import Floats, Ints
from ranking.data.tagger import is_no_praise
from ranking.data.vectors import SparseVector
from ranking.lists.filters import nameable
from ranking.lists.naming import NAMED, for_place, is_telling, labels
from ranking.lists.scores import Explanation

SAID, SHORT = 3, 140  # features in a sentence, and the characters past which none is added
WORTH_SAYING = 0.08  # of the score
MANY = 50  # candidates: what every one of so many gets is no reason for any of them
NOTHING_SPECIAL = "a broad match"  # where no feature is worth saying
_ASIDE = " ({names})"  # a template reads well without it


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
    trained: bool  # whether it may ask for a learned model

    def explain(self, chosen: Ints) -> list[Explanation]:
        parts = (np.moveaxis(part, -1, 0) for part in self._weigh(chosen))
        return [self._explanation(*each) for each in zip(chosen.tolist(), *parts, strict=True)]

    def reasons(self, chosen: Ints) -> list[str]:
        _, claims, voices = self._weigh(chosen)
        leading = voices[claims.argmax(axis=0), :, np.arange(len(chosen))].argmax(axis=1)
        return [
            self._reason(self.features[i]) if claim else NOTHING_SPECIAL
            for i, claim in zip(leading.tolist(), claims.max(axis=0).tolist(), strict=True)
        ]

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

    def _weigh(self, chosen: Ints) -> tuple[Floats, Floats, Floats]:
        """Names by candidates: the share, the claim to be put in words, and each feature's say."""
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
        pairs = zip(self.features, self.terms, strict=True)
        usual = np.array(
            [[term.usual() if f.reason and not f.silent else np.inf] for f, term in pairs]
        )
        is_true = named[:, :, None] & (values > usual)
        # Of one name, the strongest speaks, but a feature that can give particulars goes first.
        voices = np.where(is_true, added + 1e3 * ((added > 0) & is_particular), -np.inf)
        return shares, (shares + 1e-9) * is_true.any(axis=1), voices

    def _explanation(
        self, target: int, shares: Floats, claims: Floats, voices: Floats
    ) -> Explanation:
        phrases: list[str] = []
        through: dict[str, list[str]] = {}
        # What was asked for comes first, though it may add the same to every candidate.
        steers = np.array([feature.steers for feature in self.features]) & np.isfinite(voices)
        claims, voices = claims + steers.any(axis=1), voices + 1e6 * steers
        for i in np.argsort(-claims, kind="stable")[: np.count_nonzero(claims)].tolist():
            if phrases and (claims[i] < WORTH_SAYING or len(phrases) == SAID):
                break
            phrase, ids = self._first_to_speak(voices[i], target, through)
            is_long = phrases and sum(map(len, phrases)) + len(phrase) > SHORT
            if phrase and not is_long and not any(phrase in said for said in phrases):
                phrases.append(phrase)
                through |= {self._names[i]: ids} if ids else {}
        order = np.argsort(-shares, kind="stable")
        by_name = {self._names[i]: float(shares[i]) for i in order if shares[i] > 0}
        return Explanation("; ".join(phrases) or NOTHING_SPECIAL, by_name, {"through": through})

    def _first_to_speak(
        self, voices: Floats, target: int, through: dict[str, list[str]]
    ) -> tuple[str, list[str]]:
        """The words of the strongest feature of one name that has something new to say."""
        said = {id_ for ids in through.values() for id_ in ids}
        for i in np.argsort(-voices, kind="stable")[: np.isfinite(voices).sum()].tolist():
            if words := self._say(self.features[i], self.terms[i], target, said):
                return words
        return "", []

    def _say(
        self, feature: Feature, term: Term, target: int, said: set[str]
    ) -> tuple[str, list[str]] | None:
        """A feature's words for one candidate, and the ids that they stand for."""
        if (words := term.words(target)) is not None:
            return words if words[0] else None
        template, kind, state = feature.template, feature.via, self.context.state
        if template is None or (self._views_stand_in and "favo" in template):
            return self._reason(feature), []
        evidence = term.evidence(target)
        if kind:
            evidence = evidence.where(nameable(kind, evidence.indices, self.context.history))
        count = _Count(np.count_nonzero(evidence.values > 0))
        if kind is None:
            return template.format(count=count) if count else self._reason(feature), []
        best = evidence.top(int(count)).indices
        if kind is Kind.TAG:
            best = self._worth_naming(best, said)
        names, alike = labels(state, kind, best), 0
        if kind is Kind.TAG and not names and not feature.steers:
            return None
        if names and feature.basis:
            names, alike = self._shared(feature.basis(self.context).indices, kind, term, names)
            if not alike:
                return None
        ids = state.vertices(kind).ids(names or best[:NAMED].tolist())
        if not names and (not count or "{names}" in (template := template.replace(_ASIDE, ""))):
            return self._reason(feature), ids
        text = ", ".join(f"“{name}”" if kind is Kind.IMAGE else name for name in names.values())
        template = for_place(template, text) if kind is Kind.PLACE else template
        return template.format(names=text, count=count, alike=_Count(alike)), ids

    def _worth_naming(self, tags: Ints, said: set[str]) -> Ints:
        """The tags that were asked for or tell photos apart, unless they were named already."""
        state = self.context.state
        telling = is_telling(state, tags) & (is_no_praise(state)[tags] if self.trained else True)
        tags = tags[telling | np.isin(tags, self.context.query.of(Kind.TAG))]
        ids = state.vertices(Kind.TAG).ids(tags.tolist())
        return tags.compress([id_ not in said for id_ in ids])

    def _shared(
        self, images: Ints, kind: Kind, term: Term, names: dict[int, str]
    ) -> tuple[dict[int, str], int]:
        """Some of these names, and how many of the `images` have every one of them.

        A further tag is named only if at least half of the images with the first have it too.
        """
        first, *others = names
        if kind is not Kind.TAG:
            return {first: names[first]}, term.sharing(images, np.array([first]))
        tags, kept = self.context.items.tags, {first: names[first]}
        images = images[tags.dot_rows(images, SparseVector.of([first])) > 0]
        least = len(images) / 2
        for tag in others:
            if len(both := images[tags.dot_rows(images, SparseVector.of([tag])) > 0]) >= least:
                images, kept[tag] = both, names[tag]
        return kept, len(images)
