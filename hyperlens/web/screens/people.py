"""The finder of people, and one user."""

import numpy as np

from graph.model import Kind, Relation
from hyperlens.web.screens.finding import by_popularity, find, paged
from hyperlens.web.visit import Values, Visit
from ranking.data.arrays import mask_of
from ranking.data.query import Task
from ranking.lists.answers import Result
from ranking.search.tensor_model import RMTF

PHOTOS, SUGGESTED = 12, 6
ALBUMS = {
    "uploads": Relation.OWNERSHIP,
    "favorites": Relation.FAVORITE,
    "dislikes": Relation.DISLIKE,
}


def people(visit: Visit) -> Values:
    """Everyone, or the members of a `group`, the most active first."""
    count = len(visit.state.vertices(Kind.USER))
    among, group = np.ones(count, bool), None
    if visit.get("group"):
        number = visit.number(Kind.GROUP, visit.get("group"))
        among = mask_of(count, visit.linked(Relation.MEMBERSHIP, Kind.GROUP, number, Kind.USER))
        group = visit.one(Kind.GROUP, number)
    found = find(visit, Kind.USER, visit.state.base.activity, among)
    return paged(visit, "/people/more", Kind.USER, found) | {"group": group}


def user(visit: Visit) -> Values:
    number, person = _subject(visit)
    counts = {
        name: len(visit.linked(relation, Kind.USER, number, other))
        for name, relation, other in [
            *((name, relation, Kind.IMAGE) for name, relation in ALBUMS.items()),
            ("friends", Relation.FRIENDSHIP, Kind.USER),
            ("groups", Relation.MEMBERSHIP, Kind.GROUP),
        ]
    }
    kinds = {Task.FRIENDS: Kind.USER, Task.GROUPS: Kind.GROUP, Task.PLACE: Kind.PLACE}
    tasks = [task for task, kind in kinds.items() if visit.state.graph.count(kind)]
    return {"person": person, "counts": counts, "tasks": tasks}


def album(visit: Visit) -> Values:
    """A user's uploads, favorites or dislikes. Those of the trial come first."""
    number, _ = _subject(visit)
    images = visit.linked(ALBUMS[visit.choice("of", ALBUMS)], Kind.USER, number, Kind.IMAGE)
    images = by_popularity(visit, images)
    is_tried = np.isin(images, visit.state.vertices(Kind.IMAGE).numbers(visit.trial.events))
    images = np.concatenate([images[is_tried], images[~is_tried]])
    return paged(visit, "/user/photos", Kind.IMAGE, images, PHOTOS)


def topics(visit: Visit) -> Values:
    _, person = _subject(visit)
    return {"topics": visit.collection.topics(person.id), "is_trained": RMTF in visit.state.models}


def suggestions(visit: Visit) -> Values:
    _, person = _subject(visit)
    task = visit.choice("task", [Task.FRIENDS, Task.GROUPS, Task.PLACE])
    return {"answer": visit.collection.ask(task, {"user": person.id}, k=SUGGESTED, explain=True)}


def _subject(visit: Visit) -> tuple[int, Result]:
    """Without an `id`, it is whom the app is being."""
    return (
        visit.subject(Kind.USER) if visit.get("id") else (int(visit.history.users[0]), visit.user)
    )
