"""Where an image was taken, and where a user might go."""

from collections.abc import Callable
from functools import partial

from graph.model import Kind
from ranking.blend import place_terms
from ranking.blend.features import Feature, FeatureSet, QueryContext, asks
from ranking.blend.image_profile import ImageProfile, Similarity
from ranking.blend.neighbour_terms import CLOSE, NeighbourVote, near, photographer
from ranking.blend.terms import Dot, Static, Term, Vote
from ranking.data.matrices import SparseMatrix
from ranking.data.vectors import SparseVector
from ranking.splits import PROTOCOLS

Photos = Callable[[QueryContext], SparseVector]


def _own(similarity: Similarity, photos: str, votes: Photos, candidates: int = 0) -> Feature:
    """Where the photographer's other photos were taken. Its words count the similar ones."""

    def term(q: QueryContext) -> Term:
        similar = q.image.similar_photos(similarity)
        phrase = f"{photographer(q)} took {{count}} {photos}"
        return NeighbourVote(votes(q), q.items.places, similar, CLOSE[similarity], phrase)

    reason = f"the same person took {photos.format(s='s')}"
    return Feature("owner", term, reason, candidates=candidates, prior=0.5)


def _visitors(q: QueryContext, rare: bool = False) -> SparseMatrix:
    return q.interactions.visits.T.damped(0.5, 0.25) if rare else q.interactions.visits.T


_tags = partial(
    Feature,
    "tags",
    reason="photos there are tagged alike",
    template="photos there are tagged {names}",
    via=Kind.TAG,
    prior=0.5,
)
_ALIKE, _THEN = "similarly tagged photo{s} there", "photo{s} there within a day of it"
_nearby = partial(Feature, "surroundings", candidates=20, prior=0.3)
_popularity = partial(Feature, "popularity")
_SIZE = (
    _popularity(lambda q: Static(q.statistics.row_sums(_visitors(q))), "draws many photographers"),
    _popularity(lambda q: Static(q.statistics.popularity(Kind.PLACE)), "often photographed"),
)

_TAKEN = (
    Feature(
        "position",
        lambda q: place_terms.there(q, q.image.images),
        "its position is there",
        candidates=10,
        steers=True,
    ),
    _tags(lambda q: Vote(q.image.tags, place_terms.located_tags(q)), candidates=30),
    _tags(lambda q: Vote(q.image.tags, q.base.places.tags.T), candidates=10),
    Feature("tags", place_terms.tagged_alike_there, "has similarly tagged photos", candidates=20),
    Feature(
        "owner",
        place_terms.usual_places,
        "the same person took photos there",
        candidates=20,
        prior=0.5,
    ),
    _own(ImageProfile.in_tags, _ALIKE, lambda q: place_terms.own_by_tags(q, 20), candidates=20),
    _own(ImageProfile.in_time, _THEN, lambda q: q.image.similar_photos(ImageProfile.in_time), 20),
    _own(ImageProfile.in_time, _THEN, lambda q: place_terms.series(q, 30, 1e-6)),
    _own(ImageProfile.in_time, _THEN, place_terms.same_upload),
    _nearby(place_terms.around_series, "near the same outing", candidates=0, silent=True),
    _nearby(
        lambda q: near(
            q.state,
            q.items.places.sum_rows(place_terms.series(q)),
            f"a place that {photographer(q)} photographed",
        ),
        "near a place that the same person photographed",
    ),
    _nearby(
        lambda q: place_terms.surroundings(
            q, q.items.places.sum_rows((place_terms.placed_alike(q) ** 16).shares())
        ),
        "near similarly tagged photos",
        silent=True,
    ),
    _nearby(
        lambda q: place_terms.surroundings(q, place_terms.located_tags(q).sum_rows(q.image.tags)),
        "near where its tags belong",
        silent=True,
    ),
    Feature(
        "time",
        lambda q: Vote(q.image.of(q.items.day), q.base.places.located(q.items.day)),
        "photographed within a day of it",
        silent=True,
    ),
    Feature(
        "looks",
        lambda q: place_terms.there(q, q.image.of(q.items.looks)),
        "photos that look like it were taken there",
        "looks like {names}, taken there",
        Kind.IMAGE,
        candidates=20,
        prior=2,
    ),
    Feature(
        "audience",
        lambda q: place_terms.there(q, q.image.by_audience),
        "the same people like photos from there",
        candidates=10,
        prior=0.3,
    ),
    *_SIZE,
)

_looks = partial(Feature, "looks", reason="has similar-looking photos", candidates=20)
_SHOWN = (
    _looks(partial(place_terms.looks_alike_there, sharpness=10), prior=2),
    _looks(partial(place_terms.looks_alike_there, sharpness=30), prior=1),
    Feature(
        "owner",
        place_terms.own_look_alikes_there,
        "the same person took similar-looking photos there",
        candidates=10,
        prior=0.5,
    ),
    _nearby(place_terms.around_look_alikes, "near similar-looking photos", silent=True),
)

_alike = partial(
    Feature,
    "places",
    reason="photographed by people who go where you go",
    template="photographed by {count:person/people} who went where you did",
    prior=0.5,
)

_NEXT = (
    _alike(lambda q: Dot(q.user.by_visits, _visitors(q)), candidates=40),
    _alike(lambda q: Dot(q.user.by_visits**2, _visitors(q, rare=True)), candidates=30),
    _nearby(
        lambda q: near(
            q.state, q.items.places.sum_rows(q.history.uploads), "a place that you photographed"
        ),
        "near the places that you photographed",
    ),
    Feature(
        "contacts",
        lambda q: Vote(q.history.contacts, q.interactions.visits),
        "photographed by your contacts",
        "photographed by {count} of your contacts ({names})",
        Kind.USER,
        candidates=40,
        prior=1,
    ),
    Feature(
        "groups",
        lambda q: Dot(q.user.by_groups, _visitors(q, rare=True)),
        "photographed by members of your groups",
        candidates=30,
        prior=0.5,
    ),
    Feature(
        "favorites",
        lambda q: place_terms.there(q, q.history.favorites),
        "favorites of yours were taken there",
        "you favoured {count:photo/photos} from there",
        candidates=40,
        prior=1,
    ),
    _tags(
        lambda q: Dot(q.user.upload_counts(q.items.tfidf).unit(), q.base.places.tags), candidates=40
    ),
    *_SIZE,
)

FEATURE_SETS = (
    FeatureSet(
        "place",
        _TAKEN,
        asks(Kind.IMAGE),
        PROTOCOLS["place"],
        history=lambda q: len(q.image.placed_photos),
        circumstances=place_terms.circumstances,
        decay=0.5,
        picture_features=_SHOWN,
        instead=FeatureSet("place on priors", (*_TAKEN, *_SHOWN), asks(Kind.IMAGE)),
        instead_if=lambda q: len(q.image.pictures) > 0,
    ),
    FeatureSet(
        "visits",
        _NEXT,
        lambda q: not q.query.of(Kind.IMAGE),
        PROTOCOLS["visits"],
        history=lambda q: len(q.history.visits),
    ),
)
