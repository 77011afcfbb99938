"""The blend as a method: generate candidates, compute their features, and rerank them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from graph.model import Kind
from ranking.blend import untagged
from ranking.blend.candidates import generate_candidates
from ranking.blend.explanation import Explainer
from ranking.blend.fallback import backed_by_irh
from ranking.blend.features import Feature, FeatureSet, QueryContext, feature_values
from ranking.blend.tasks import images, people, places, search, tags
from ranking.blend.terms import Term
from ranking.data.arrays import Floats, Ints
from ranking.data.models import MissingModel
from ranking.data.query import Task
from ranking.data.tagger import is_no_praise
from ranking.lists.scores import Explanation, Request, Scores
from ranking.models.reranker import Reranker
from ranking.search.explanation import explain_match
from ranking.search.retrieval import tiered
from ranking.search.tensor_model import RMTF

FEATURE_SETS = {
    Task.IMAGES: images.FEATURE_SETS,
    Task.TAGS: tags.FEATURE_SETS,
    Task.FRIENDS: (people.FRIENDS,),
    Task.GROUPS: (people.GROUPS,),
    Task.PLACE: places.FEATURE_SETS,
    Task.SEARCH: search.FEATURE_SETS,
}
UNFITTED = "The collection has too little data to fit the blend, so this is plain IRH."
NO_TAGS = "Suggestions are in the collection's own words, and it has none yet. Tag a few photos."
DIGITS = 5
_UNFITTED = Scores(
    np.empty(0, np.int64), np.empty(0), lambda _: [], digits=DIGITS, note=UNFITTED, method="irh"
)


def blend(requests: Sequence[Request], trained: bool = True) -> list[Scores]:
    """Without `trained` it needs no learned model: the other features count by their priors."""
    if requests[0].task is Task.SEARCH:
        return [_search(request, trained) for request in requests]
    if trained and requests[0].task is Task.TAGS and requests[0].state.pictures:
        if not requests[0].state.vertices(Kind.TAG).eligible.any():
            return [replace(_UNFITTED, note=NO_TAGS, method=None)] * len(requests)
        requests = [replace(r, allowed=r.allowed & is_no_praise(r.state)) for r in requests]
    return backed_by_irh(requests, [_score(QueryContext(r), trained, r) for r in requests])


def _search(request: Request, trained: bool) -> Scores:
    context = QueryContext(request)
    found = context.search.found
    scores = tiered(request, found, context.search.tiers, partial(_score, context, trained))

    def explain(chosen: Ints) -> list[Explanation]:
        is_personal = trained and not request.history.is_empty
        topics = request.state.models[RMTF].topics if is_personal else None
        whys = zip(chosen.tolist(), scores.explain(chosen), strict=True)
        return [explain_match(found, topics, request.query, image, why) for image, why in whys]

    return replace(scores, explain=explain)


def _score(context: QueryContext, trained: bool, request: Request) -> Scores:
    sets = [each.on(context.base) for each in FEATURE_SETS[request.task] if each.applies(context)]
    if trained:
        rerankers = _rerankers(context, sets, on_priors=request.task is Task.SEARCH)
    else:
        rerankers = {each: each.priors for each in sets}
    if not rerankers:
        return _UNFITTED
    features = [feature for each in rerankers for feature in each.features]
    terms = [
        feature.term(context) if trained else _untrained(feature, context) for feature in features
    ]
    candidates = generate_candidates(request, features, terms, request.allowed)
    values = feature_values(terms, candidates)
    inputs, start = [], 0
    for each, reranker in rerankers.items():
        rows = values[start : (start := start + len(each.features))]
        inputs.append((reranker, rows, each.situation(context)))
    totals = np.sum([model.score(rows, situation) for model, rows, situation in inputs], axis=0)
    credits = []
    if any(feature.stands_in_for_tags for feature in features):
        is_tagged = context.items.is_tagged[candidates]
        sets_inputs = zip(rerankers, inputs, strict=True)
        credits = [untagged.credit(each.features, *given, is_tagged) for each, given in sets_inputs]
        totals += sum(each.sum(axis=0) for each in credits)
    # A steering feature adds more than all the others can make up for.
    steering = [i for i, feature in enumerate(features) if feature.steers]
    if steering:
        leads = (values[steering] > 0) * (totals.max(initial=0) - totals.min(initial=0) + 1)
        totals += leads.sum(axis=0)

    def contributions() -> Floats:
        added = np.concatenate([model.contributions(rows, each) for model, rows, each in inputs])
        if credits:
            added += np.concatenate(credits)
        if steering:
            added[steering] += leads
        return added

    explainer = Explainer(context, features, terms, candidates, values, contributions, trained)
    return Scores(candidates, _positive(totals), explainer.explain, explainer.reasons, DIGITS)


def _rerankers(
    context: QueryContext, sets: Sequence[FeatureSet], on_priors: bool
) -> dict[FeatureSet, Reranker]:
    """Empty if none of those that are learned could be fitted, unless priors may stand in."""
    found = dict(_usable(context, each) for each in sets)
    if on_priors:
        return {each: reranker or each.priors for each, reranker in found.items()}
    learned = [reranker for each, reranker in found.items() if each.is_learned]
    if learned and not any(learned):
        return {}
    return {each: reranker for each, reranker in found.items() if reranker}


def _usable(context: QueryContext, features: FeatureSet) -> tuple[FeatureSet, Reranker | None]:
    reranker = context.state.models[features] if features.is_learned else features.priors
    if features.instead and not reranker and features.instead_if(context):
        other, stand_in = _usable(context, features.instead.on(context.base))
        if not features.sees_pictures or not other.is_learned or stand_in is not other.priors:
            return other, stand_in
    return features, reranker or (features.priors if features.sees_pictures else None)


def _untrained(feature: Feature, context: QueryContext) -> Term:
    try:
        return feature.term(context)
    except MissingModel:
        return Term()


def _positive(totals: Floats) -> Floats:
    """Increasing and above 0, and the total itself once that is a few units."""
    return np.asarray(np.exp(np.arcsinh(totals)) / 2)
