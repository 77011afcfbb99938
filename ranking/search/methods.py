"""The search methods: `plain`, the paper's with `hosvd` or `rmtf`, and the blend."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from graph.model import Kind, Relation
from ranking.arrays import Floats, Ints, Mask
from ranking.blend.matrices import from_rows
from ranking.blend.method import Blend
from ranking.hypergraph import Hypergraph
from ranking.scoring import Context, Query, Scorer, Scores, Task, Why
from ranking.search import recipes, signals, tagging
from ranking.search.models import Model, model
from ranking.search.words.retrieval import by_words, find, tiered, with_related
from ranking.search.words.tags import tags_of

# What the user's topics, the tensor and a favorite multiply an image's relevance by, at most.
TOPIC, TENSOR, FAVORITE = 4.0, 1.0, 4.0
RELATED = 0.1  # the most that related tags add to relevance, beside the words' 1
UNSEEN = "The model has not seen this user or these words, so this is plain search."
SHOWN = 5  # query words in a sentence

Terms = dict[str, Floats]  # what each signal adds to the scores of some images


def plain(context: Context, task: Task) -> Scorer:
    return tiered(context.graph, by_words, partial(_summed, context.graph, None))


def hosvd(context: Context, task: Task) -> Scorer:
    return _after_the_paper(context, task, "hosvd")


def rmtf(context: Context, task: Task) -> Scorer:
    return _after_the_paper(context, task, "rmtf")


def blend(context: Context, task: Task) -> Scorer:
    graph, engine = context.graph, Blend(context, task, recipes.RECIPES, on_priors=True)

    def order(queries: Sequence[Query], allowed: Mask, k: int) -> Scores:
        scores = engine(queries, allowed, k)

        def explain(i: int, chosen: Ints) -> list[Why]:
            trained = model(context) if recipes.is_personal(graph, queries[i]) else None
            whys = zip(chosen, scores.explain(i, chosen), strict=True)
            return [_explained(graph, trained, queries[i], image, why) for image, why in whys]

        return replace(scores, explain=explain)

    return tiered(graph, signals.tiers, order)


def _after_the_paper(context: Context, task: Task, method: str) -> Scorer:
    trained = model(context, method)
    if task is Task.TAGS:
        return partial(tagging.predict, trained, method)

    def tiers(graph: Hypergraph, query: Query) -> Ints:
        return (with_related if _has_seen(trained, query) else by_words)(graph, query)

    return tiered(context.graph, tiers, partial(_summed, context.graph, trained))


def _has_seen(trained: Model, query: Query) -> bool:
    has_topics = any(len(trained.topics.of_user(user)) for user in query.of(Kind.USER))
    return has_topics and bool(trained.known(Kind.TAG, find(trained.graph, query).match.tags))


def _summed(
    graph: Hypergraph, trained: Model | None, queries: Sequence[Query], allowed: Mask, k: int
) -> Scores:
    """Scores that are sums of terms: personal ones where `trained` has seen the query."""
    models = [trained if trained and _has_seen(trained, query) else None for query in queries]
    images = [np.flatnonzero(own) for own in allowed]
    terms = [
        _personal(own, query, some) if own else {"words": _at(some, *find(graph, query).plain)}
        for own, query, some in zip(models, queries, images, strict=True)
    ]

    def explain(i: int, chosen: Ints) -> list[Why]:
        whys = []
        for image, at in zip(chosen, np.searchsorted(images[i], chosen), strict=True):
            total = sum(values[at] for values in terms[i].values())
            shares = {name: float(v[at] / total) for name, v in terms[i].items() if v[at] > 0}
            text = recipes.FAVOURED if "favorites" in shares else ""
            whys.append(_explained(graph, models[i], queries[i], image, Why(text, shares)))
        return whys

    rows = [
        (some, np.sum([*own.values()], axis=0)) for some, own in zip(images, terms, strict=True)
    ]
    unseen = [i for i, query in enumerate(queries) if query.of(Kind.USER) and not models[i]]
    notes = dict.fromkeys(unseen if trained else (), UNSEEN)
    return Scores(from_rows(rows, allowed.shape[1]), explain, notes=notes)


def _personal(trained: Model, query: Query, images: Ints) -> Terms:
    """Relevance × (1 + topic preference + the tensor's prediction + favorite), multiplied out."""
    found, users = find(trained.graph, query), query.of(Kind.USER)
    words = _share(_at(images, found.match.images, found.match.relevance))
    related = RELATED * _share(_at(images, *found.related))
    query_words = trained.topics.query_words(users, found.match.tags)
    topic = tags_of(trained.graph).profiles[images] @ query_words
    predicted = trained.tucker.images[images] @ trained.wanted(users, found.match.tags)
    favorites = trained.graph.links(Relation.FAVORITE, Kind.USER, Kind.IMAGE)[list(users)].indices
    return {
        "words": words,
        "related tags": related,
        "topic": (words + related) * TOPIC * _share(topic),
        "predicted tags": (words + related) * TENSOR * _share(predicted),
        "favorites": (words + related) * FAVORITE * np.isin(images, favorites),
    }


def _at(wanted: Ints, images: Ints, values: Floats) -> Floats:
    """The values of the `wanted` among `images`, and 0 for the others."""
    spread = np.zeros(1 + max(wanted.max(initial=0), images.max(initial=0)), np.float32)
    spread[images] = values
    return spread[wanted]


def _share(values: Floats) -> Floats:
    """Each value over the largest. Rounding noise is not blown up."""
    return np.asarray(np.maximum(values, 0) / max(values.max(initial=0), 1e-4))


def _explained(graph: Hypergraph, trained: Model | None, query: Query, image: int, why: Why) -> Why:
    """`why`, after how the image matches and before the topic that the search was mapped to."""
    found, tags = find(graph, query), tags_of(graph)
    words = found.match.words_of(image)
    own = tags.by_image[[image]].indices
    related, closeness = found.related_tags
    closest = related[np.argsort(-closeness, kind="stable")]
    near = tags.names(closest[np.isin(closest, own)][:3])
    if words:
        matching = f"matches {' '.join(words)}"
    elif near:
        matching = f"tagged {', '.join(near)}, related to {' '.join(found.match.words)}"
    else:
        matching = f"tagged like the images that you tagged {' '.join(found.match.words)}"
    said_here = (recipes.MATCHES, recipes.RELATED, recipes.TOPIC)
    phrases = [matching, *(part for part in why.text.split("; ") if part not in said_here)]
    topic = trained.topics.behind(query.of(Kind.USER), found.match.tags, image) if trained else None
    if topic and set(topic.query_words) & set(tags.names(np.setdiff1d(own, found.match.tags))):
        phrases.append(f"fits your topic of {', '.join(topic.query_words[:SHOWN])}")
    details = {**why.details, "matched": words, **(vars(topic) if topic else {})}
    return Why("; ".join(filter(None, phrases)), why.shares, details)
