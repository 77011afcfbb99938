"""What a query's users have done, up to the last write. Features read it only from here."""

import numpy as np
from propcache.api import cached_property

from graph.model import Kind, Relation
from ranking.data.arrays import Floats, Ints, mask_of
from ranking.data.interactions import COMMON_TAGS, FOLLOWED_BY, HANDLED, VIEWED
from ranking.data.picture_taste import EXAMPLES, PictureTaste, sample
from ranking.data.state import State
from ranking.data.trends import event_key
from ranking.data.vectors import EMPTY, SparseVector

LATEST = 12  # images, which are in any sample of a long history
HEAD = 5  # favorites, by which all else that a user cares for may outweigh their favorites
DISLIKED = 200  # pictures
UNDECIDED = 0.1  # the weight of dislikes around an image at which it is half unwanted


class History:
    """The users' rows of the matrices in `Interactions`, added up, with the overlay applied."""

    def __init__(self, state: State, users: tuple[int, ...]) -> None:
        self.state, self.users = state, np.array(users, np.int64)

    def links(self, relation: Relation, other: Kind, inward: bool = False) -> SparseVector:
        links, total = self.state.overlay.links, EMPTY
        for user in self.users.tolist():
            total += links.of(relation, Kind.USER, user, other, inward)
        return total

    def _confidences(self, relation: Relation, other: Kind, inward: bool = False) -> SparseVector:
        """Withdrawn images and blocked people are no evidence."""
        if not len(links := self.links(relation, other, inward)):
            return links
        links = self._visible(links) if other is Kind.IMAGE else links.without(self.blocked)
        interactions = self.state.base.interactions
        return SparseVector(links.indices, interactions.confidence(relation, links.values))

    def _visible(self, images: SparseVector) -> SparseVector:
        vertices = self.state.vertices(Kind.IMAGE)
        return images.where(vertices.visible[images.indices]) if vertices.withdrawn else images

    @cached_property
    def favorites(self) -> SparseVector:
        return self._confidences(self.state.graph.liking, Kind.IMAGE)

    @cached_property
    def uploads(self) -> SparseVector:
        return self._visible(self.links(Relation.OWNERSHIP, Kind.IMAGE)).binary()

    @cached_property
    def tagged(self) -> SparseVector:
        return self._visible(self.links(Relation.TAGGING, Kind.IMAGE)).binary()

    @cached_property
    def views(self) -> SparseVector:
        return self._visible(self.links(Relation.VIEW, Kind.IMAGE)).binary()

    @cached_property
    def dislikes(self) -> SparseVector:
        return self.links(Relation.DISLIKE, Kind.IMAGE).binary()

    @cached_property
    def interests(self) -> SparseVector:
        handled = self.uploads.maximum(self.tagged) * HANDLED
        viewed = self.views.without(self.dislikes.indices) * VIEWED
        return self.favorites.maximum(handled).maximum(viewed)

    @cached_property
    def liked_pictures(self) -> PictureTaste:
        """Of the interests. The latest favorites and views are always among its examples."""
        pictures, liked = self.state.pictures, self.interests.without(self.dislikes.indices)
        liked = liked.where(pictures.has(liked.indices))
        is_favorite = np.isin(liked.indices, self.favorites.indices)
        if (others := liked.values @ ~is_favorite) > (most := liked.values @ is_favorite + HEAD):
            liked = liked.times(np.where(is_favorite, 1, most / others if is_favorite.any() else 1))
        if len(liked) > EXAMPLES:
            is_view = np.array([False, True])[:, None, None]
            keys = event_key(liked.indices, is_view, self.users[:, None]).reshape(-1, len(liked))
            days = self.state.overlay.feed_index.momentum.days(keys.ravel()).reshape(keys.shape)
            is_latest = mask_of(len(liked), np.argsort(-days.max(axis=0), kind="stable")[:LATEST])
            liked = liked.where(is_latest) + sample(liked.where(~is_latest), EXAMPLES - LATEST)
        return PictureTaste(pictures, liked)

    @cached_property
    def disliked_pictures(self) -> PictureTaste:
        return PictureTaste.of(self.state.pictures, self.dislikes, DISLIKED)

    def aversion(self, images: Ints) -> Floats:
        """The dislikes' share of the users' opinions on pictures that look like each image."""
        if not len(self.disliked_pictures):
            return np.zeros(len(images), np.float32)
        against = self.disliked_pictures.weight_around(images)
        return against / (against + self.liked_pictures.weight_around(images) + UNDECIDED)

    @cached_property
    def blocked(self) -> Ints:
        """Whom the users have blocked, and who has blocked them."""
        outward, inward = (self.links(Relation.BLOCK, Kind.USER, way) for way in (False, True))
        return (outward + inward).indices

    @cached_property
    def friends(self) -> SparseVector:
        return self._confidences(Relation.FRIENDSHIP, Kind.USER)

    @cached_property
    def follows(self) -> SparseVector:
        return self._confidences(Relation.FOLLOW, Kind.USER)

    @cached_property
    def contacts(self) -> SparseVector:
        return self.friends.maximum(self.follows)

    @cached_property
    def followers(self) -> SparseVector:
        """Friends and followers."""
        return self.friends.maximum(self._confidences(Relation.FOLLOW, Kind.USER, inward=True))

    @cached_property
    def circle(self) -> SparseVector:
        others = self.contacts + self.followers * FOLLOWED_BY
        return others + SparseVector.of(self.users) if len(others) else others

    @cached_property
    def groups(self) -> SparseVector:
        return self.links(Relation.MEMBERSHIP, Kind.GROUP).binary()

    @cached_property
    def visits(self) -> SparseVector:
        return self.state.items.places.sum_rows(self.uploads).binary()

    @cached_property
    def tag_counts(self) -> SparseVector:
        return self.links(Relation.TAGGING, Kind.TAG)

    @cached_property
    def tags(self) -> SparseVector:
        roots = self.state.base.interactions.tag_roots
        return roots.damp(self.tag_counts**0.5, 0, COMMON_TAGS).unit()

    @cached_property
    def is_empty(self) -> bool:
        """Whether nothing says what the users like. Dislikes and blocks do not."""
        if len(self.favorites) or len(self.uploads) or len(self.tagged) or len(self.views):
            return False
        if len(self.circle) or len(self.groups):
            return False
        linked = self.state.base.in_other_hyperedges
        return not linked[self.users[self.users < len(linked)]].any()
