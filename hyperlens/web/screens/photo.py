"""One photo. What takes a query of its own is a part, which the browser fetches afterwards."""

from typing import Unpack

import numpy as np

from graph.model import Kind, Relation
from hyperlens.api.options import ListOptions
from hyperlens.web.paths import Step, paths
from hyperlens.web.screens import feed, search
from hyperlens.web.visit import Values, Visit
from ranking.data.query import Query, Task
from ranking.lists.answers import Answer, Result
from ranking.lists.filters import seen

PAGES = 4  # of a list, that are looked through for the photo
ALIKE, TAGS, PLACES = 12, 8, 3


def photo(visit: Visit) -> Values:
    number, image = visit.subject(Kind.IMAGE)
    fans = visit.linked(Relation.FAVORITE, Kind.IMAGE, number, Kind.USER)
    return {
        "image": image,
        "fans": len(np.setdiff1d(fans, visit.history.users)),
        "has_places": visit.state.vertices(Kind.PLACE).visible.any(),
    }


def why(visit: Visit) -> Values:
    """Why the user's feed has it, or with `q` their search."""
    number, image = visit.subject(Kind.IMAGE)
    method, words, user = feed.method_of(visit), visit.get("q"), visit.trial.user
    size = search.PAGE if words else feed.PAGE

    def ask(**options: Unpack[ListOptions]) -> Answer:
        if words:
            return visit.collection.search(words, user, k=size, explain=True, **options)
        return visit.collection.recommend(user, method=method, k=size, explain=True, **options)

    def stop(step: Step) -> tuple[str, Result]:
        return step.link, visit.one(step.kind, step.number)

    def found_in(answer: Answer) -> Result | None:
        return next((result for result in answer if result.id == image.id), None)

    # Ranks and shares depend on the other candidates, so it goes through the pages as they come.
    listed = found_in(answer := ask())
    for _ in range(PAGES - 1):
        if not listed and answer.next:
            listed = found_in(answer := ask(cursor=answer.next))
    result = listed or found_in(answer := ask(among=[image.id]))
    return {
        "answer": answer,
        "rank": listed and listed.rank,
        "looked_through": PAGES * size,
        "why": result and result.why,
        "resembled": _resembled(visit, result),
        "is_seen": number in np.concatenate(seen(Task.IMAGES, Query(), visit.history)),
        "words": words,
        "image": image,
        "paths": [(map(stop, p.steps), p.others) for p in paths(visit.history, number)],
    }


def _resembled(visit: Visit, result: Result | None) -> tuple[Result, ...]:
    """The user's photos that the reason says it looks like."""
    through = result.why.details.get("through") if result and result.why else None
    ids = through.get("looks", ()) if isinstance(through, dict) else ()
    found = map(visit.state.vertices(Kind.IMAGE).find, ids)
    return visit.illustrated(visit.describe(Kind.IMAGE, (n for n in found if n is not None)))


def alike(visit: Visit) -> Values:
    """Look-alikes, and other photos that the blend finds related."""
    _, image = visit.subject(Kind.IMAGE)
    answer = visit.collection.similar(image.id, k=ALIKE, explain=True)
    related = visit.collection.recommend(
        image=image.id, k=ALIKE, explain=True, exclude=[result.id for result in answer]
    )
    return {"alike": answer, "related": related}


def tags(visit: Visit) -> Values:
    _, image = visit.subject(Kind.IMAGE)
    return {"answer": visit.collection.suggest_tags(image.id, k=TAGS, explain=True)}


def place(visit: Visit) -> Values:
    """Where a photo without a place may have been taken."""
    _, image = visit.subject(Kind.IMAGE)
    return {"answer": visit.collection.suggest_place(image.id, k=PLACES, explain=True)}
