"""Favorites and dislikes from the app: tried out, or stored once that has been asked for."""

from collections.abc import Mapping
from typing import Any

from graph.model import Kind, Relation
from hyperlens.service.refusals import Refusal
from hyperlens.web.trials import REACTIONS, reactions_of
from hyperlens.web.visit import Values, Visit

_REACTIONS: dict[str, Relation | None] = {"": None} | {each.value: each for each in REACTIONS}
_CHECKED = {"photo": Kind.IMAGE, "user": Kind.USER, "place": Kind.PLACE}


def react(visit: Visit, given: Mapping[str, Any]) -> Values:
    """Set the user's reaction to an image, but only in the mode that the sender's page shows."""
    image, name, trial = given.get("image"), given.get("reaction"), visit.trial
    if not (isinstance(image, str) and isinstance(name, str) and name in _REACTIONS):
        raise Refusal(400, "Give an `image`, and a `reaction`: favorite, dislike or none.")
    if (is_saving := given.get("saving")) is not trial.is_saving:
        raise Refusal(409, "The mode has changed since this page was shown. Reload it.")
    visit.number(Kind.IMAGE, image)
    state = visit.stored.workspace.reader().run(lambda state: state)
    reaction, stored = _REACTIONS[name], reactions_of(state, trial.user, [image]).get(image)
    if not is_saving:
        trial.record(image, reaction, stored)
    elif reaction is not stored:
        visit.stored.add(
            events=[{"user": trial.user, "type": name or f"un{stored}", "image": image}]
        )
    return {}


def start_over(visit: Visit, given: Mapping[str, Any]) -> Values:
    """Drop what was tried, and go on in the mode that is given."""
    is_saving = given.get("saving") is True
    if is_saving and visit.is_visitor:
        raise Refusal(400, "A visitor has no name to save anything in. Be a user first.")
    visit.trial.start_over(is_saving)
    return {}


def check(visit: Visit, given: Mapping[str, Any]) -> Values:
    """The reactions to a screen's photos, if all that it names may still be shown."""
    for name, kind in _CHECKED.items():
        ids = given.get(name)
        if not (isinstance(ids, list) and all(isinstance(id_, str) for id_ in ids)):
            raise Refusal(400, f"`{name}` must be a list of ids.")
        for id_ in ids:
            visit.number(kind, id_)
    return {"reactions": reactions_of(visit.state, visit.trial.user, given["photo"])}
