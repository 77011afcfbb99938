"""Features for what a photo shows: its likeness to a query's pictures, by their embeddings."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from ranking.blend.features import Feature, QueryContext
from ranking.blend.terms import Computed, Term
from ranking.data.arrays import Floats, Ints, Mask
from ranking.data.picture_taste import PictureTaste
from ranking.data.vectors import SparseVector
from ranking.lists.look_alikes import LIKE_YOURS, Words, like_own_photos

CANDIDATES = 80

Taste = Callable[[QueryContext], PictureTaste | None]
Score = Callable[[PictureTaste, Ints], Floats]


@dataclass(slots=True, eq=False)
class _Near(Term):
    """The density of a taste. It retrieves the images near each of its interests."""

    taste: PictureTaste
    count: int

    def score(self, targets: Ints) -> Floats:
        return self.taste.density(targets)

    def retrieve(self, allowed: Mask, share: float, effort: float) -> SparseVector:
        # Twice as many, so that there are others if one owner's series crowds the best.
        return self.taste.retrieve(int(2 * self.count * effort), allowed)


@dataclass(slots=True, eq=False)
class _LooksLike(Term):
    """Above 0 only for an image that shows what one of the examples does, so it may say that."""

    taste: PictureTaste
    say: Callable[[int], Words] | None

    def score(self, targets: Ints) -> Floats:
        return self.taste.nearest(targets)

    def words(self, target: int) -> Words | None:
        return self.say(target) if self.say else None


def _bound(
    taste: Taste, term: Callable[[QueryContext, PictureTaste], Term]
) -> Callable[[QueryContext], Term]:
    return lambda q: term(q, known) if (known := taste(q)) else Term()


# These add to the share of "looks", and leave the words to a feature that knows them to be true.
_silent = partial(Feature, "looks", reason="shows a like thing", silent=True)


def scored(taste: Taste, score: Score, prior: float = 0) -> Feature:
    return _silent(_bound(taste, lambda q, known: Computed(partial(score, known))), prior=prior)


def near(taste: Taste, prior: float, candidates: int = CANDIDATES) -> Feature:
    term = _bound(taste, lambda q, known: _Near(known, candidates))
    return _silent(term, candidates=candidates, prior=prior)


def main(taste: Taste, prior: float, candidates: int = CANDIDATES) -> Feature:
    """`near`, for the one taste of a feature set that stands in for missing tags."""
    return replace(near(taste, prior, candidates), stands_in_for_tags=True)


def looks_like(taste: Taste, reason: str, prior: float) -> Feature:
    return Feature(
        "looks", _bound(taste, lambda q, known: _LooksLike(known, None)), reason, prior=prior
    )


def liked(q: QueryContext) -> PictureTaste:
    """The pictures that the query's users favoured, took, tagged or viewed."""
    return q.history.liked_pictures


def _like_own_photos(q: QueryContext, known: PictureTaste) -> Term:
    return _LooksLike(known, partial(like_own_photos, q.history))


OF_A_USER = (
    main(liked, prior=4),
    scored(liked, PictureTaste.mean, prior=2),
    scored(liked, partial(PictureTaste.by_interest, power=0.5), prior=2),
    Feature("looks", _bound(liked, _like_own_photos), LIKE_YOURS, LIKE_YOURS, prior=0.3),
)


def unwanted(q: QueryContext) -> Term:
    """How much more an image looks like the users' dislikes than like what they care for."""
    return Computed(q.history.aversion) if len(q.history.disliked_pictures) else Term()
