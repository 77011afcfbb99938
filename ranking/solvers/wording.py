"""Puts what a score of IRH or QGSO came through in the words of a reader."""

from graph.model import Kind, Relation
from ranking.lists.naming import for_place

# The kind of member by which a hyperedge is known.
NAMED_BY: dict[str, Kind] = {
    Relation.FRIENDSHIP: Kind.USER,
    Relation.MEMBERSHIP: Kind.GROUP,
    Relation.OWNERSHIP: Kind.USER,
    Relation.LOCATION: Kind.PLACE,
    Relation.TAGGING: Kind.TAG,
    Relation.FAVORITE: Kind.USER,
    Relation.FOLLOW: Kind.USER,
}
# By the kind of a result, and of a hyperedge that holds it.
_TEMPLATES: dict[tuple[Kind, str], str] = {
    (Kind.IMAGE, Relation.TAGGING): "tagged {names}",
    (Kind.IMAGE, Relation.LOCATION): "taken at {names}",
    (Kind.IMAGE, Relation.OWNERSHIP): "by {names}",
    (Kind.IMAGE, Relation.FAVORITE): "favoured by people with related interests",
    (Kind.IMAGE, Relation.SIMILARITY): "looks like related photos",
    (Kind.USER, Relation.TAGGING): "tags photos with {names}",
    (Kind.USER, Relation.LOCATION): "took photos at {names}",
    (Kind.USER, Relation.MEMBERSHIP): "is in {names}",
    (Kind.USER, Relation.FRIENDSHIP): "is friends with {names}",
    (Kind.USER, Relation.FOLLOW): "follows or is followed by {names}",
}
OTHERWISE = {
    Kind.IMAGE: "linked to related photos and people",
    Kind.USER: "has related interests",
    Kind.GROUP: "its members have related interests",
    Kind.PLACE: "related photos were taken there",
    Kind.TAG: "used on related photos",
}


def phrase(target: Kind, relation: str, names: str) -> str | None:
    """None if there are no words for it, or they need a name and have none."""
    template = _TEMPLATES.get((target, relation))
    if template is None or ("{names}" in template and not names):
        return None
    if relation == Relation.LOCATION:
        template = for_place(template, names)
    return template.format(names=names)
