"""Says why a candidate scores as it does, from the terms that its score is the sum of."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graph.model import Kind
from ranking.arrays import Floats, Ints, Mask
from ranking.blend.matrices import cells
from ranking.blend.recipe import Block, Signal
from ranking.candidates import returnable
from ranking.scoring import Why

SAID = 3  # signals in a sentence, and stops named for a signal
WORTH_SAYING = 0.08  # of the score


class _Count(int):
    """Formats with its noun: f"{_Count(3):person/people}" is "3 people"."""

    def __format__(self, nouns: str) -> str:
        return f"{int(self)} {nouns.split('/')[self != 1]}" if nouns else str(int(self))


@dataclass(frozen=True, eq=False)
class Account:
    """The candidates of a block, with each signal's value and what it adds to the score."""

    block: Block
    signals: Sequence[Signal]
    candidates: Ints
    values: Floats
    terms: Floats

    def explain(self, row: int, target: int) -> Why:
        slots = np.searchsorted(self.candidates[row], [target])
        shares, claims, speakers = (part[:, 0] for part in self._weigh(row, slots))
        phrases: list[str] = []
        through: dict[str, list[str]] = {}
        for i in np.argsort(-claims, kind="stable")[:SAID]:
            if claims[i] >= min(WORTH_SAYING, claims.max()):
                phrase, stops = self._say(self.signals[speakers[i]], row, target)
                phrases.append(phrase)
                through |= {self._names[i]: stops} if stops else {}
        order = np.argsort(-shares, kind="stable")
        by_name = {self._names[i]: float(shares[i]) for i in order if shares[i] > 0}
        return Why("; ".join(phrases), by_name, {"through": through})

    def reasons(self, row: int, targets: Ints) -> list[str]:
        _, claims, speakers = self._weigh(row, np.searchsorted(self.candidates[row], targets))
        leading = speakers[claims.argmax(axis=0), np.arange(len(targets))]
        return [self.signals[i].reason for i in leading]

    @cached_property
    def _names(self) -> list[str]:
        return list(dict.fromkeys(signal.name for signal in self.signals))

    @cached_property
    def _named(self) -> Floats:
        """Names by signals."""
        return np.equal.outer(self._names, [signal.name for signal in self.signals]).astype(float)

    @cached_property
    def _particular(self) -> Mask:
        return np.array([[signal.says is not None] for signal in self.signals])

    @cached_property
    def _usual(self) -> Floats:
        context = self.block.context
        return np.array([[signal.usual(context) if signal.usual else 0] for signal in self.signals])

    def _weigh(self, row: int, slots: Ints) -> tuple[Floats, Floats, Ints]:
        """Names by candidates: the share, the claim to be put in words, and by which signal."""
        values, terms = self.values[:, row, slots], self.terms[:, row, slots]
        gains = np.maximum(self._named @ terms, 0)
        # If nothing adds to a score, the signals that found the candidate share it equally.
        gains = np.where(gains.any(axis=0), gains, self._named @ values > 0)
        shares = gains / np.maximum(gains.sum(axis=0), 1e-30)
        true = (self._named[:, :, None] > 0) & (values > self._usual)
        # Of one name, the strongest speaks, but a signal that can give particulars goes first.
        voices = np.where(true, terms + 1e3 * ((terms > 0) & self._particular), -np.inf)
        return shares, (shares + 1e-9) * true.any(axis=1), voices.argmax(axis=1)

    def _say(self, signal: Signal, row: int, target: int) -> tuple[str, list[str]]:
        """A signal's words for one candidate, and the ids of the stops that they name."""
        if signal.says is None or signal.onto is None:
            return signal.says or signal.reason, []
        graph, onto = self.block.graph, signal.onto(self.block.context)
        stops, weights = cells(onto, target)
        reached, strengths = cells(signal.through(self.block), row)
        stops, ours, theirs = np.intersect1d(stops, reached, True, return_indices=True)
        stops = stops[np.argsort(-weights[ours] * strengths[theirs], kind="stable")]
        if signal.via is Kind.IMAGE:
            stops = stops[returnable(graph, Kind.IMAGE)[stops]]
        if not len(stops):
            return signal.reason, []
        named = graph.table(signal.via)[stops[:SAID]].to_dicts() if signal.via else []
        names = ", ".join(vertex["name"] or vertex["title"] or vertex["id"] for vertex in named)
        alike = 0
        if signal.basis is not None:
            images, _ = cells(signal.basis(self.block), row)
            alike = int(np.count_nonzero(onto[images][:, stops[:SAID]].sum(axis=1)))
        words = signal.says.format(names=names, stops=_Count(len(stops)), alike=_Count(alike))
        return words, [vertex["id"] for vertex in named]
