"""Plain search, and the second paper's methods with HOSVD or RMTF: for search and for tags."""

from functools import partial

import numpy as np

from graph.model import Kind
from ranking.data.arrays import Floats, Ints, extended
from ranking.data.query import Task
from ranking.lists.scores import Explanation, Request, Scores, explained_alike
from ranking.models.tucker import NOISE
from ranking.search.explanation import FAVOURED, explain_match
from ranking.search.retrieval import Retrieval, tiered
from ranking.search.tensor_model import HOSVD, TensorModel, TensorSpec

# What the user's topics, the tensor and a favorite multiply an image's relevance by, at most.
TOPIC, TENSOR, FAVORITE = 4.0, 1.0, 4.0
RELATED = 0.1  # the most that related tags add to relevance, beside the words' 1
UNSEEN = "The model has not seen this user or these words, so this is plain search."

Contributions = dict[str, Floats]  # what each feature adds to the scores of some images


def plain(request: Request) -> Scores:
    found = Retrieval(request.state, request.query)
    return tiered(request, found, found.tiers_by_words(), partial(_summed, found, None, None))


def by_tensor(spec: TensorSpec, request: Request) -> Scores:
    model, users = request.state.models[spec], request.query.of(Kind.USER)
    if request.task is Task.TAGS:
        return _predicted_tags(spec, model, request)
    found = Retrieval(request.state, request.query)
    has_topics = any(len(model.topics.of_user(user)) for user in users)
    if has_topics and len(model.known(Kind.TAG, found.match.tags)):
        order = partial(_summed, found, model, None)
        return tiered(request, found, found.tiers_with_related(), order)
    order = partial(_summed, found, None, UNSEEN if users else None)
    return tiered(request, found, found.tiers_by_words(), order)


def _summed(
    found: Retrieval, model: TensorModel | None, note: str | None, request: Request
) -> Scores:
    """Scores that are sums of contributions, which are personal if there is a model."""
    images = np.flatnonzero(request.allowed)
    parts = _personal(found, model, request, images) if model else {"words": found.plain.at(images)}
    totals = np.sum([*parts.values()], axis=0)

    def explain(chosen: Ints) -> list[Explanation]:
        explanations, topics = [], model.topics if model else None
        for image, at in zip(chosen.tolist(), np.searchsorted(images, chosen), strict=True):
            shares = {name: float(v[at] / totals[at]) for name, v in parts.items() if v[at] > 0}
            why = Explanation(FAVOURED if "favorites" in shares else "", shares)
            explanations.append(explain_match(found, topics, request.query, image, why))
        return explanations

    return Scores(images, totals, explain, note=note)


def _personal(
    found: Retrieval, model: TensorModel, request: Request, images: Ints
) -> Contributions:
    """Relevance × (1 + topic preference + the tensor's prediction + favorite), multiplied out."""
    users, tags = request.query.of(Kind.USER), found.match.tags
    words = _share(found.match.relevance.at(images))
    related = RELATED * _share(found.related.at(images))
    topic = request.state.items.tfidf.dot_rows(images, model.topics.query_words(users, tags))
    predicted = model.factors[Kind.IMAGE].rows(images) @ model.image_query(users, tags)
    return {
        "words": words,
        "related tags": related,
        "topic": (words + related) * TOPIC * _share(topic),
        "predicted tags": (words + related) * TENSOR * _share(predicted),
        "favorites": (words + related) * FAVORITE * (request.history.favorites.at(images) > 0),
    }


def _share(values: Floats) -> Floats:
    """Each value over the largest. Rounding noise is not blown up."""
    return np.asarray(np.maximum(values, 0) / max(values.max(initial=0), 1e-4))


def _predicted_tags(spec: TensorSpec, model: TensorModel, request: Request) -> Scores:
    """HOSVD's scores are the cells of Ŷ. RMTF's Ŷ are log-odds, so its scores are their softmax."""
    query, tags = request.query, model.factors[Kind.TAG]
    post = model.vector(Kind.IMAGE, query.of(Kind.IMAGE)) @ model.of_user(query.of(Kind.USER))
    cells = (tags.vectors @ post)[tags.slots]
    if spec == HOSVD:
        values = cells * (cells > NOISE)
    else:
        chances = np.exp(cells - cells.max(initial=0)) * (tags.slots >= 0)
        values = chances / max(chances.sum(), 1e-30)
    known = {kind: len(model.known(kind, query.of(kind))) for kind in (Kind.USER, Kind.IMAGE)}
    note = None if values.any() else "The model predicts no tag here."
    if unseen := [kind for kind in known if query.of(kind) and not known[kind]]:
        note = f"The model has seen no tags of this {' or this '.join(unseen)}."
    user, image = ("this" if count else "any" for count in known.values())
    explain = explained_alike(f"predicted for {user} user on {image} image", "predicted tags")
    return Scores(None, extended(values, len(request.allowed)), explain, digits=5, note=note)
