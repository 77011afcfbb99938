"""The kinds of vertex and hyperedge, and the settings stored with a collection."""

from dataclasses import dataclass
from enum import StrEnum

FORMAT = 2


class Kind(StrEnum):
    """A kind of vertex. Vertices are numbered in this order, and by id within a kind."""

    IMAGE = "image"
    USER = "user"
    GROUP = "group"
    PLACE = "geocluster"
    TAG = "tag"

    @property
    def label(self) -> str:
        return "GeoCluster" if self is Kind.PLACE else self.capitalize()


class Relation(StrEnum):
    """A kind of hyperedge. A hyperedge of any other kind goes by its label."""

    FRIENDSHIP = "friendship"
    MEMBERSHIP = "membership"
    OWNERSHIP = "ownership"
    LOCATION = "location"
    TAGGING = "tagging"
    SIMILARITY = "similarity"
    FAVORITE = "favorite"
    FOLLOW = "follow"
    VIEW = "view"
    DISLIKE = "dislike"
    BLOCK = "block"

    @property
    def label(self) -> str:
        return self.capitalize()


# The link to the first member of these has `source: true`.
DIRECTED = (Relation.SIMILARITY, Relation.FOLLOW, Relation.BLOCK)
SOCIAL = (Relation.FRIENDSHIP, Relation.MEMBERSHIP, Relation.FOLLOW)
# These say what was seen or is unwanted. They tie nothing together, so the Laplacian lacks them.
UNBINDING = (Relation.VIEW, Relation.DISLIKE, Relation.BLOCK)
# A user can take these back.
REMOVABLE = (Relation.FAVORITE, Relation.DISLIKE, Relation.FOLLOW, Relation.BLOCK, Relation.TAGGING)
# These mean nothing once they lose a member.
FIXED_SIZE = tuple(r for r in Relation if r not in (Relation.MEMBERSHIP, Relation.LOCATION))

LARGEST_WEIGHT = 1e30

# The origins that are not the name of a table or of a step.
PHOTOS, FLICKR, ADDED = "photos", "flickr", "add"
# An image that a sync took away while something still names it, by whether it was hidden already.
DROPPED, DROPPED_HIDDEN = "dropped", "dropped while hidden"


@dataclass(frozen=True)
class Settings:
    """How a collection becomes a hypergraph. Changing one discards nothing."""

    min_tag_count: int = 3
    min_group_size: int = 5
    merge_tags: bool = True
    place_size: float = 500.0  # metres
    places: int | None = None  # a number of geoclusters, in place of their size
    keep_views: float | None = None  # days; None keeps every view
    vision_model: str | None = None  # which embeds the pictures; None until one is first needed
