"""Puts what IRH found in the words of the blend, whose readers know nothing of hyperedges."""

from dataclasses import replace
from typing import cast

import numpy as np

from graph.model import Kind, Relation
from ranking.data.state import State
from ranking.lists.naming import for_place, labels
from ranking.lists.scores import Explanation

WORTH_SAYING = 0.15  # of the score

# For a target and a kind of its hyperedges: the kind of member to name, and the words for that.
_WORDS: dict[tuple[Kind, str], tuple[Kind, str]] = {
    (Kind.IMAGE, Relation.TAGGING): (Kind.TAG, "tagged {names}"),
    (Kind.IMAGE, Relation.LOCATION): (Kind.PLACE, "taken at {names}"),
    (Kind.IMAGE, Relation.OWNERSHIP): (Kind.USER, "by {names}"),
    (Kind.USER, Relation.TAGGING): (Kind.TAG, "tags photos with {names}"),
    (Kind.USER, Relation.LOCATION): (Kind.PLACE, "took photos at {names}"),
    (Kind.USER, Relation.MEMBERSHIP): (Kind.GROUP, "is in {names}"),
    (Kind.USER, Relation.FRIENDSHIP): (Kind.USER, "is friends with {names}"),
}
_OTHERWISE = {
    Kind.IMAGE: "linked to related photos and people",
    Kind.USER: "has related interests",
    Kind.GROUP: "its members have related interests",
    Kind.PLACE: "related photos were taken there",
    Kind.TAG: "used on related photos",
}


def in_plain_words(state: State, target: Kind, why: Explanation) -> Explanation:
    """`why` with a text such as "tagged elbe, bridge" for "96% through taggings (elbe, bridge)"."""
    phrases = []
    through = cast(dict[str, list[str]], why.details.get("through", {}))
    for relation, ids in through.items():
        if (target, relation) in _WORDS and why.shares[relation] >= WORTH_SAYING:
            kind, template = _WORDS[target, relation]
            numbers = np.array([state.vertices(kind).number(id_) for id_ in ids])
            if names := ", ".join(labels(state, kind, numbers).values()):
                template = for_place(template, names) if kind is Kind.PLACE else template
                phrases.append(template.format(names=names))
    return replace(why, text="; ".join(phrases) or _OTHERWISE[target])
