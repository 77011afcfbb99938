"""Images for a user or a visitor where feedback has times, learned from what people did next."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from graph.model import Kind
from ranking.blend import picture_terms
from ranking.blend import recent_terms as by
from ranking.blend.features import Feature, FeatureSet, QueryContext
from ranking.blend.recent_profile import LAST, LONG, RECENT
from ranking.blend.tasks import favorites
from ranking.blend.terms import Computed, Dot, Term
from ranking.blend.time_terms import Trending
from ranking.data.arrays import lookup
from ranking.data.event_log import FAST, MIDDLE, SLOW, VIEWS
from ranking.data.hypergraph import Hypergraph
from ranking.data.matrices import SparseMatrix
from ranking.data.picture_taste import PictureTaste
from ranking.data.vectors import SparseVector
from ranking.splits import IN_TIME, Split
from ranking.splits.sessions import sessions

DECAY = 1.2  # of the hidden layer's weights, or it learns which images were hits at the cuts
SHORT = 12  # favorites
Cuts = Iterator[tuple[Split, float]]


def _cuts(graph: Hypergraph) -> Cuts:
    """Three moments, as what held at only one may never hold again, and each user's last steps."""
    future, following = IN_TIME["future"], IN_TIME["next"]
    yield future(graph), 0.15
    yield (latest := future(graph, share=future.share / 2)), 0.15
    yield future(latest.train), 0.15
    yield (latest := following(graph)), 0.65
    yield following(latest.train), 0.3


def _visits(graph: Hypergraph) -> Cuts:
    yield (latest := sessions(graph)), 0.15
    yield sessions(latest.train), 0.15


def _liked(bind: by.Bind) -> Callable[[QueryContext], Term]:
    return lambda q: bind(q, q.liked) if q.liked else Term()


def _viewed(bind: by.Bind) -> Callable[[QueryContext], Term]:
    return lambda q: bind(q, q.viewed) if q.viewed else Term()


def _if_more_is_known(term: Callable[[QueryContext], Term]) -> Callable[[QueryContext], Term]:
    """A whole history adds nothing to its latest favorites if it is no more than a few of those."""

    def bind(q: QueryContext) -> Term:
        history = q.history
        is_all = len(history.interests) == len(history.favorites) <= SHORT
        return Term() if is_all and not (history.circle or history.groups) else term(q)

    return bind


def _trend(trend: int) -> Callable[[QueryContext], Term]:
    return lambda q: Trending(q.state.overlay.feed_index.momentum, trend, q.now)


def _novelty(q: QueryContext) -> Term:
    return Computed(partial(lookup, q.log.novelty, default=1))


def _new(q: QueryContext, query: SparseVector, feature: SparseMatrix) -> Term:
    """The newest of what matches."""
    return Dot(query, feature, q.log.novelty, unrated=1) if len(query) else Term()


def _new_by_photographers(q: QueryContext) -> Term:
    return _new(q, q.items.owners.sum_rows(q.liked.weighted(LONG)), q.items.owners)


def _new_with_tags(q: QueryContext) -> Term:
    return _new(q, q.items.tfidf.sum_rows(q.liked.weighted(LONG)).unit(), q.items.tfidf)


_NEXT = by.following(lambda recent: recent.next * recent.led_by(LAST))
_NEARBY = by.following(lambda recent: recent.nearby)
_TAGS, _OWNERS = by.alike(lambda items: items.tfidf), by.alike(lambda items: items.owners)


def _of_latest(goes_with: str, also_viewed: str) -> tuple[Feature, ...]:
    """What serves a user and a visitor alike."""
    latest = partial(Feature, "latest", reason=goes_with)
    # The terms name the image themselves. A template makes them speak before the others.
    after = partial(latest, template=goes_with)
    viewed = partial(Feature, "views", reason=also_viewed)
    trending = partial(Feature, "trending", reason="trending")
    return (
        after(_liked(_NEXT), candidates=25, prior=0.3),
        after(_liked(_NEARBY), candidates=60, prior=1),
        after(_liked(by.following(lambda r: r.near * r.led_by(LONG)))),
        after(_liked(by.following(lambda r: r.near * r.led_by(LONG) * r.of_late)), candidates=25),
        latest(_liked(by.lately(MIDDLE)), candidates=40),
        latest(_liked(by.lately(SLOW))),
        latest(_liked(by.summed_factors), candidates=80),
        latest(_liked(by.nearest_factors)),
        *(latest(_liked(by.factored(fading))) for fading in (LAST, RECENT, LONG)),
        *(latest(_liked(by.embedded(fading))) for fading in (LAST, RECENT, LONG)),
        viewed(_viewed(_NEXT), prior=1),
        viewed(_viewed(_NEARBY), candidates=40, prior=2),
        trending(_trend(FAST), candidates=40),
        trending(_trend(MIDDLE), prior=0.3),
        trending(_trend(SLOW)),
        trending(_trend(VIEWS)),
        Feature("novelty", _novelty, "new", silent=True),
    )


def _favorites(q: QueryContext) -> SparseVector:
    return q.history.favorites


_then = partial(Feature, "trending", reason="popular around your last visit", silent=True)
_tags = partial(
    Feature,
    "tags",
    reason="tagged like your favorites",
    template="tagged {names} like {alike} of your favorites",
    via=Kind.TAG,
    basis=_favorites,
)
_photographer = partial(
    Feature,
    "photographer",
    reason="by a photographer whose work you favoured",
    template="by {names}, who took {alike} of your favorites",
    via=Kind.USER,
    basis=_favorites,
)

_FOR_USERS = (
    *_of_latest("goes with your latest favorites", "goes with photos that you viewed"),
    _then(_liked(by.popular_then(-0.04, 0.06))),
    _then(_liked(by.popular_then(0, 1.5))),
    _tags(_liked(_TAGS), prior=0.3),
    _tags(_new_with_tags, candidates=30),
    _photographer(_liked(_OWNERS), prior=0.3),
    _photographer(_new_by_photographers, candidates=20),
    Feature("places", _liked(by.alike(lambda items: items.places)), "taken where a favorite was"),
    Feature(
        "views",
        _viewed(_TAGS),
        "tagged like photos that you viewed",
        via=Kind.TAG,
        candidates=20,
        prior=0.3,
    ),
    Feature("views", _viewed(_OWNERS), "by a photographer whose work you viewed"),
    Feature(
        "contacts",
        lambda q: _new(q, q.history.contacts, q.items.owners),
        "by a contact of yours",
        "by your contact {names}",
        Kind.USER,
        candidates=30,
    ),
    replace(favorites.BY_ALS, term=_if_more_is_known(favorites.BY_ALS.term), candidates=0),
    *(replace(each, term=_if_more_is_known(each.term)) for each in favorites.BY_NEIGHBOURS),
    *(replace(each, candidates=each.candidates // 2) for each in favorites.EXPLICIT),
)

_PICTURES_FOR_USERS = (
    *picture_terms.OF_A_USER,
    picture_terms.near(lambda q: q.liked.pictures, prior=1, candidates=20),
    picture_terms.scored(lambda q: q.liked.pictures, PictureTaste.first),
    picture_terms.scored(
        lambda q: q.viewed.pictures if q.viewed else None, PictureTaste.density, 0.5
    ),
)


def _circumstances(q: QueryContext) -> tuple[float, ...]:
    """How lately the user was here, on two scales, and how busy they were then."""
    idle = min(each.idle for each in (q.liked, q.viewed) if each is not None)
    return 1 / (1 + idle), 1 / (1 + 8 * idle), float(q.liked.weights(RECENT)[1:4].sum() / 3)


FOR_USERS = FeatureSet(
    "favorites in time",
    _FOR_USERS,
    lambda q: bool(q.query.of(Kind.USER)) and q.log.is_timed,
    history=favorites.FAVORITES.history,
    instead=favorites.FAVORITES,
    cuts=_cuts,
    circumstances=_circumstances,
    decay=DECAY,
    picture_features=_PICTURES_FOR_USERS,
)


def _is_visit(q: QueryContext) -> bool:
    """Whether a query is a session, with an image that others have come to."""
    if not (q.query.is_only(Kind.IMAGE) and q.log.is_timed):
        return False
    return bool(q.log.seen.count(np.array(q.query.of(Kind.IMAGE)), 0, len(q.log.dated)).any())


def for_visitors(likeness: FeatureSet) -> tuple[FeatureSet, FeatureSet]:
    """The set that learns from sessions beside `likeness`, and that one for all other queries."""
    learned = FeatureSet(
        "sessions",
        (*_of_latest("goes with the image", "viewed along with the image"), *likeness.features),
        _is_visit,
        history=lambda q: len(q.query.session),
        instead=likeness,
        cuts=_visits,
        decay=DECAY,
        picture_features=(
            *likeness.picture_features,
            picture_terms.scored(lambda q: q.liked.pictures, PictureTaste.first),
        ),
    )
    return learned, replace(likeness, applies=lambda q: likeness.applies(q) and not _is_visit(q))
