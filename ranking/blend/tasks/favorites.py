"""Images for a user, learned from what people favour."""

from collections.abc import Callable
from functools import partial

import numpy as np

from graph.model import Kind, Relation
from ranking.arrays import Floats, Sparse
from ranking.blend import circles, evidence, taste, traits
from ranking.blend.circles import mine, sharing
from ranking.blend.evidence import Links, eased, fans, image_tags, locations, owners
from ranking.blend.matrices import powered, unit
from ranking.blend.recipe import Block, Recipe, Signal, constant, per_block
from ranking.blend.tasks import uploads
from ranking.holdout import PROTOCOLS, Split
from ranking.hypergraph import Hypergraph
from ranking.scoring import Context, Query

HIDDEN = 0.12
NEWCOMERS = 0.08  # of the users, who keep about two favorites while the weights are fitted

favoured = partial(mine, links=evidence.favorites)


def _hide(graph: Hypergraph, seed: int) -> Split:
    random, protocol = np.random.default_rng(seed), PROTOCOLS["favorites"]
    facts = protocol.facts(graph)
    counts = np.bincount(facts[0], minlength=graph.count(Kind.USER))
    shares = np.where(random.random(len(counts)) < NEWCOMERS, 1 - 2 / counts.clip(3), HIDDEN)
    return protocol.hide(graph, facts[:, random.random(facts.shape[1]) < shares[facts[0]]])


def _of(images: Callable[[Block], Sparse], links: Links) -> Callable[[Block], Sparse]:
    """What some images are linked to, damped so that one series does not drown the rest."""
    return per_block(lambda block: unit(powered(images(block) @ links(block.context), 0.7)))


def _factors(name: str, nominates: int = 0) -> Signal:
    leanings = partial(taste.leanings, name=name)
    images = partial(taste.factors, name=name, kind=Kind.IMAGE)
    return _fits(leanings, images, nominates=nominates)


def _views(context: Context) -> Floats:
    return context.graph.table(Kind.IMAGE)["views"].fill_null(0).clip(0).to_numpy()


def _freshness(context: Context) -> Floats:
    days = traits.days(context)
    return np.asarray(np.nan_to_num(1 / (30 + np.nanmax(days, initial=0) - days)))


_fits = partial(Signal, "taste", reason="fits your taste", prior=0.3)
_taste = partial(
    Signal,
    "taste",
    reason="favoured by people with a taste like yours",
    says="{stops:person/people} with a taste like yours favoured it",
    prior=0.3,
)
_friends = partial(
    Signal,
    "friends",
    reason="favoured by your friends",
    says="{stops:friend/friends} of yours favoured it ({names})",
    via=Kind.USER,
)
_follows = partial(
    Signal,
    "follows",
    reason="favoured by people you follow",
    says="{stops:person/people} you follow favoured it ({names})",
    via=Kind.USER,
)
_circle = partial(
    Signal,
    "wider circle",
    reason="favoured in your wider circle",
    says="{stops:person/people} in your wider circle favoured it",
    prior=0.1,
)
_groups = partial(Signal, "groups", reason="favoured by members of your groups")
_photographer = partial(
    Signal,
    "photographer",
    reason="by a photographer whose work you favoured",
    says="by {names}, who took {alike} of your favorites",
    via=Kind.USER,
    basis=favoured,
)
_tags = partial(
    Signal,
    "tags",
    reason="tagged like your favorites",
    says="tagged {names} like {alike} of your favorites",
    via=Kind.TAG,
    basis=favoured,
)
_own_tags = partial(
    Signal,
    "tags",
    reason="has tags that you use",
    says="tagged {names}, which you use too",
    via=Kind.TAG,
)
_places = partial(
    Signal,
    "places",
    reason="taken where your favorites were",
    says="taken at {names} like {alike} of your favorites",
    via=Kind.PLACE,
    basis=favoured,
)
_near = partial(Signal, "places", reason="taken near your photos")
_rare_fans = partial(eased, links=fans, rows=0.5, columns=0)

SIGNALS = (
    _factors("fine", nominates=150),
    _factors("coarse"),
    _fits(taste.communities, partial(taste.in_communities, links=fans), nominates=150),
    _fits(taste.bearings, partial(taste.with_bearings, links=fans)),
    _taste(circles.kindred, fans),
    _taste(circles.kindred, _rare_fans),
    _taste(partial(sharing, links=evidence.favorites), fans),
    _taste(partial(sharing, links=evidence.favorites, power=2), fans, nominates=40, prior=1),
    Signal("taste", circles.kindred, evidence.taggers, "tagged by people with a taste like yours"),
    _friends(circles.friends, fans, nominates=40, prior=1),
    _follows(circles.followed, fans, nominates=40, prior=1),
    _circle(circles.contacts_of_contacts, fans),
    _circle(partial(sharing, links=evidence.contacts), fans),
    _circle(partial(sharing, links=evidence.contacts, power=2), _rare_fans),
    _groups(partial(sharing, links=evidence.memberships), fans, nominates=30, prior=0.5),
    _photographer(_of(favoured, owners), owners, nominates=40, prior=1),
    Signal("photographer", circles.kindred, owners, "by someone with a taste like yours"),
    _tags(_of(favoured, image_tags), image_tags, nominates=50, prior=1),
    _own_tags(partial(mine, links=evidence.user_tags), image_tags, nominates=40, prior=1),
    _places(_of(favoured, locations), locations, nominates=30, prior=0.5),
    _near(_of(uploads.uploaded, traits.QUARTER), traits.QUARTER, nominates=30, prior=0.5),
    Signal("places", _of(favoured, traits.REGION), traits.REGION, "taken near your favorites"),
    *uploads.KNOWN,
    constant("popularity", lambda context: fans(context).sum(axis=1), "often favoured"),
    constant("popularity", lambda context: evidence.taggers(context).sum(axis=1), "often tagged"),
    constant("popularity", _views, "often viewed"),
    constant("recency", _freshness, "taken lately"),
)


def _applies(graph: Hypergraph, query: Query) -> bool:
    return bool(query.of(Kind.USER) and graph.of_kind(Relation.FAVORITE).any())


_history = partial(circles.how_many, links=evidence.favorites)
FAVORITES = Recipe("favorites", SIGNALS, _applies, _hide, history=_history, instead=uploads.UPLOADS)
