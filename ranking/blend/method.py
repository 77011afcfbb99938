"""The blend as a method: nominate candidates, add up their signals, and say why."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pkgutil import resolve_name

import numpy as np

from graph.artifacts import Artifact
from graph.model import SOCIAL, Relation
from ranking.arrays import Floats, Ints, Mask
from ranking.blend import taste
from ranking.blend.explanation import Account
from ranking.blend.fallback import backed_by_irh
from ranking.blend.matrices import from_rows
from ranking.blend.models import kept
from ranking.blend.nomination import nominate
from ranking.blend.recipe import Block, Recipe
from ranking.blend.weighing import Weights, experience, measure
from ranking.scoring import Context, Query, Scorer, Scores, Task, Why

RECIPES = {
    Task.IMAGES: "ranking.blend.tasks.images:RECIPES",
    Task.TAGS: "ranking.blend.tasks.tags:RECIPES",
    Task.FRIENDS: "ranking.blend.tasks.people:FRIENDS",
    Task.GROUPS: "ranking.blend.tasks.people:GROUPS",
    Task.PLACE: "ranking.blend.tasks.places:RECIPES",
}
UNFITTED = "The collection has too little data to fit the blend, so this is plain IRH."
DIGITS = 5
MANY = 50


def blend(context: Context, task: Task) -> Scorer:
    if task is Task.SEARCH:
        search: Scorer = resolve_name("ranking.search.methods:blend")(context, task)
        return search
    return backed_by_irh(Blend(context, task, resolve_name(RECIPES[task])), context, task)


def train(context: Context, force: bool = True) -> list[str]:
    """Fit every task that the collection has the data for, and name what was fitted."""
    if context.graph.of_kind(Relation.FAVORITE, *SOCIAL).any():
        for name in taste.MODELS:
            taste.model(context, name, force)
    recipes = [recipe for where in RECIPES.values() for recipe in resolve_name(where)]
    return [recipe.name for recipe in recipes if recipe.hide and fitted(context, recipe, force)]


def fitted(context: Context, recipe: Recipe, force: bool = False) -> Weights | None:
    """A recipe's weights, trained at first need. None if there is too little to fit them on."""
    if (hide := recipe.hide) is None:
        return Weights.prior(recipe)

    def fit() -> Artifact:
        from ranking.blend.fitting import fit

        weights = fit(context, recipe, hide)
        return vars(weights) if weights else {}

    model = kept(context, f"blend-{recipe.name}", fit, force)
    if "slopes" in model and model["slopes"].shape != Weights.prior(recipe).slopes.shape:
        return fitted(context, recipe, force=True)  # another version's signals
    return Weights(*(model[field.name] for field in fields(Weights))) if "slopes" in model else None


@dataclass(frozen=True, eq=False)
class Blend:
    """Scores each query by the recipes that apply to it.

    If none of them could be fitted, the query gets no candidates and a note, or with `on_priors`
    the signals' priors.
    """

    context: Context
    task: Task
    recipes: Sequence[Recipe]
    on_priors: bool = False

    def __call__(self, queries: Sequence[Query], allowed: Mask, k: int) -> Scores:
        alike = defaultdict(list)
        for i, query in enumerate(queries):
            alike[tuple(r for r in self.recipes if r.applies(self.context.graph, query))].append(i)
        rows = [(np.empty(0, np.int32), np.empty(0))] * len(queries)
        accounts: dict[int, tuple[Account, int]] = {}
        notes: dict[int, str] = {}
        for recipes, members in alike.items():
            if not (weights := self._weights(recipes)):
                notes |= dict.fromkeys(members, UNFITTED)
                continue
            block = Block(self.context, [queries[i] for i in members])
            account = self._account(block, weights, allowed[members], k)
            scores = _positive(account.terms.sum(axis=0))
            for row, i in enumerate(members):
                real = account.candidates[row] >= 0
                rows[i] = account.candidates[row, real], scores[row, real]
                accounts[i] = account, row

        def explain(i: int, chosen: Ints) -> list[Why]:
            account, row = accounts[i]
            return [account.explain(row, target) for target in chosen]

        def reasons(i: int, chosen: Ints) -> list[str]:
            account, row = accounts[i]
            return account.reasons(row, chosen)

        return Scores(from_rows(rows, allowed.shape[1]), explain, reasons, DIGITS, notes)

    def _weights(self, recipes: Sequence[Recipe]) -> dict[Recipe, Weights]:
        found = dict(map(self._usable, recipes))
        if self.on_priors:
            return {recipe: weights or Weights.prior(recipe) for recipe, weights in found.items()}
        learned = [weights for recipe, weights in found.items() if recipe.hide]
        if learned and not any(learned):
            return {}
        return {recipe: weights for recipe, weights in found.items() if weights}

    def _usable(self, recipe: Recipe) -> tuple[Recipe, Weights | None]:
        weights = fitted(self.context, recipe)
        return self._usable(recipe.instead) if recipe.instead and not weights else (recipe, weights)

    def _account(
        self, block: Block, weights: dict[Recipe, Weights], allowed: Mask, k: int
    ) -> Account:
        candidates = nominate(block, list(weights), self.task.target, allowed, k)
        measured = {recipe: measure(block, recipe, candidates) for recipe in weights}
        signals = [signal for recipe in weights for signal in recipe.signals]
        values = np.concatenate(list(measured.values()))
        terms = np.concatenate(
            [weights[r].terms(some, experience(block, r)) for r, some in measured.items()]
        )
        # What every one of many candidates gets is no reason for any of them.
        real = candidates >= 0
        common = terms.min(axis=2, where=real, initial=np.inf, keepdims=True).clip(0)
        terms -= np.where(real & (real.sum(axis=1, keepdims=True) >= MANY), common, 0)
        # A steering signal adds more than all the others can make up for.
        steering = np.array([signal.steers for signal in signals])
        totals = terms.sum(axis=0)
        lead = totals.max(axis=1, initial=0) - totals.min(axis=1, initial=0) + 1
        terms[steering] += (values[steering] > 0) * lead[:, None]
        return Account(block, signals, candidates, values, terms)


def _positive(totals: Floats) -> Floats:
    """Increasing and above 0, and the total itself once that is a few units."""
    return np.asarray((totals + np.sqrt(totals**2 + 1)) / 2)
