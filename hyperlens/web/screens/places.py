"""The finder of places, and one place."""

import numpy as np

from graph.model import Kind, Relation
from graph.sphere import metres
from hyperlens.web.screens.finding import by_popularity, find, paged
from hyperlens.web.visit import Values, Visit

PHOTOS, NEARBY = 12, 6


def places(visit: Visit) -> Values:
    """Those with the most photos first."""
    sizes = visit.state.base.statistics.popularity(Kind.PLACE).values
    found = find(visit, Kind.PLACE, sizes, visit.state.vertices(Kind.PLACE).visible)
    return paged(visit, "/places/more", Kind.PLACE, found)


def place(visit: Visit) -> Values:
    number, subject = visit.subject(Kind.PLACE)
    positions = visit.state.vertices(Kind.PLACE).positions
    distances = metres(positions, positions[number])
    distances[number] = np.nan
    nearest = np.argsort(distances)[: min(NEARBY, np.count_nonzero(~np.isnan(distances)))]
    nearby = zip(visit.describe(Kind.PLACE, nearest), distances[nearest] / 1000, strict=True)
    return photos(visit) | {"place": subject, "nearby": list(nearby)}


def photos(visit: Visit) -> Values:
    """Those taken at a place, the most popular first."""
    number, _ = visit.subject(Kind.PLACE)
    images = visit.linked(Relation.LOCATION, Kind.PLACE, number, Kind.IMAGE)
    return paged(visit, "/place/photos", Kind.IMAGE, by_popularity(visit, images), PHOTOS)


def recommended(visit: Visit) -> Values:
    _, subject = visit.subject(Kind.PLACE)
    user = visit.trial.user
    return {"answer": visit.collection.recommend(user, place=subject.id, k=PHOTOS, explain=True)}
