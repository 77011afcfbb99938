"""Says how an image matches a search, and which topic the search was mapped to."""

import numpy as np

from graph.model import Kind
from ranking.data.query import Query
from ranking.lists.naming import labels
from ranking.lists.scores import Explanation
from ranking.search.retrieval import Retrieval
from ranking.search.topics import Topics

# What features say that the sentence here says better.
MATCHES, RELATED, TOPIC = "matches the words", "has related tags", "fits your topic"
PICTURED = "its picture fits"
_UNSAID = (PICTURED, MATCHES, RELATED, TOPIC, "a broad match")
FAVOURED = "you favoured it"
SHOWN = 5  # query words in a sentence


def explain_match(
    found: Retrieval, topics: Topics | None, query: Query, image: int, why: Explanation
) -> Explanation:
    """`why`, after how the image matches and before the topic."""
    state, match = found.state, found.match
    tags, own = state.vertices(Kind.TAG), state.items.tag_counts.row(image).indices
    related = found.related_tags
    shared = related.where(np.isin(related.indices, own))
    near = labels(state, Kind.TAG, shared.top(len(shared)).indices).values()
    seen = found.content.describe(image) if found.content else []
    if words := match.words_of(image):
        matching = f"matches {' '.join(words)}"
    elif seen:
        matching = ""
    elif near:
        matching = f"tagged {', '.join(near)}, related to {' '.join(match.words)}"
    else:
        matching = f"tagged like the images that you tagged {' '.join(match.words)}"
    said = (part for part in why.text.split("; ") if part not in _UNSAID)
    phrases = [matching, *seen, *said]
    topic = topics.behind(state, query.of(Kind.USER), match.tags, image) if topics else None
    if topic and set(topic.query_words) & set(tags.ids(np.setdiff1d(own, match.tags).tolist())):
        phrases.append(f"fits your topic of {', '.join(topic.query_words[:SHOWN])}")
    details = {**why.details, "matched": words, **(vars(topic) if topic else {})}
    details |= {"shown": bool(seen)} if found.content else {}
    return Explanation("; ".join(filter(None, phrases)), why.shares, details)
