"""Images for a user, learned from what people favour."""

from collections.abc import Callable
from functools import partial

import numpy as np

from graph.model import Kind, Relation
from ranking.arrays import Floats, Sparse
from ranking.blend import circles, comparing, evidence, taste, traits
from ranking.blend.circles import contacts_of, mine, sharing
from ranking.blend.evidence import Links, eased, fans, image_tags, owners
from ranking.blend.matrices import Matrix, powered, unit
from ranking.blend.recipe import Block, Recipe, Signal, constant, per_block
from ranking.blend.tasks.uploads import UPLOADS
from ranking.holdout import PROTOCOLS, Split
from ranking.hypergraph import Hypergraph
from ranking.scoring import Context, Query

NEWCOMERS = 0.1  # of the users, who lose all but a few favorites while the weights are fitted

favoured, uploaded = partial(mine, links=evidence.favorites), partial(mine, links=evidence.uploads)
rare_fans = partial(eased, links=fans, rows=0.5, columns=0)
choosy_fans = partial(eased, links=fans, rows=0, columns=0.5)


def _hide(graph: Hypergraph, seed: int) -> Split:
    """A tenth of the favorites, and nearly all of some users', who then stand for newcomers."""
    random, protocol = np.random.default_rng(seed), PROTOCOLS["favorites"]
    facts = protocol.facts(graph)
    counts = np.bincount(facts[0], minlength=graph.count(Kind.USER))
    new = random.random(len(counts)) < NEWCOMERS
    hidden = np.where(new, 1 - 2 / np.maximum(counts, 3), 0.1)
    return protocol.hide(graph, facts[:, random.random(facts.shape[1]) < hidden[facts[0]]])


@per_block
def _profile(block: Block, images: Callable[[Block], Sparse], links: Links) -> Sparse:
    """What some images are linked to. A series of a thousand does not drown the rest."""
    return unit(powered(images(block) @ links(block.context), 0.7))


def _like(
    name: str, images: Callable[[Block], Sparse], links: Links, reason: str, **more: object
) -> Signal:
    return Signal(
        name, partial(_profile, images=images, links=links), links, reason, basis=images, **more
    )  # type: ignore[arg-type]


def _taste(circle: Callable[[Block], Matrix], onto: Links = fans, nominates: int = 0) -> Signal:
    reason = "favoured by people with a taste like yours"
    says = "{stops:person/people} with a taste like yours favoured it"
    return Signal("taste", circle, onto, reason, says, nominates=nominates, prior=0.3)


def _factors(name: str) -> Signal:
    leanings = partial(taste.leanings, name=name)
    onto = partial(taste.factors, name=name, kind=Kind.IMAGE)
    return Signal("taste", leanings, onto, "fits your taste", prior=0.3)


def _circle(circle: Callable[[Block], Matrix], onto: Links = fans, nominates: int = 0) -> Signal:
    reason, says = (
        "favoured in your wider circle",
        "{stops:person/people} in your wider circle favoured it",
    )
    return Signal("wider circle", circle, onto, reason, says, nominates=nominates, prior=0.1)


@per_block
def _close_contacts(block: Block) -> Sparse:
    return circles.contacts(block).multiply(np.maximum(circles.kindred(block), 0)).tocsr()


def _views(context: Context) -> Floats:
    return context.graph.table(Kind.IMAGE)["views"].fill_null(0).clip(0).to_numpy()


def _age(context: Context) -> Floats:
    days = traits.days(context)
    return np.nan_to_num(1 / (30 + np.nanmax(days, initial=0) - days))


SIGNALS = (
    _taste(circles.kindred, nominates=150),
    _taste(circles.community, nominates=150),
    _taste(circles.kindred, rare_fans, nominates=40),
    _taste(partial(sharing, links=evidence.favorites)),
    _taste(partial(sharing, links=evidence.favorites, power=2)),
    _factors("fine"),
    _factors("coarse"),
    Signal("taste", circles.kindred, evidence.taggers, "tagged by people with a taste like yours"),
    Signal(
        "friends",
        circles.friends,
        fans,
        "favoured by your friends",
        "{stops:friend/friends} of yours favoured it ({names})",
        Kind.USER,
        nominates=50,
        prior=1,
    ),
    Signal(
        "follows",
        circles.followed,
        fans,
        "favoured by people you follow",
        "{stops:person/people} you follow favoured it ({names})",
        Kind.USER,
        nominates=50,
        prior=1,
    ),
    _circle(partial(contacts_of, circle=circles.contacts)),
    _circle(partial(sharing, links=evidence.contacts), nominates=40),
    _circle(partial(sharing, links=evidence.contacts, power=2), choosy_fans),
    _circle(circles.admirers),
    _circle(_close_contacts),
    Signal(
        "groups",
        partial(sharing, links=evidence.memberships),
        evidence.admired,
        "liked in your groups",
        "{stops:person/people} in your groups took or liked it",
        nominates=40,
        prior=0.5,
    ),
    Signal(
        "photographer",
        circles.contacts,
        owners,
        "by one of your contacts",
        "by your contact {names}",
        Kind.USER,
        nominates=40,
        prior=1,
    ),
    Signal(
        "photographer",
        partial(_profile, images=favoured, links=owners),
        owners,
        "by a photographer whose work you favoured",
        "by {names}, who took {alike} of your favorites",
        Kind.USER,
        favoured,
        nominates=40,
        prior=1,
    ),
    Signal("photographer", circles.kindred, owners, "by someone with a taste like yours"),
    _like(
        "tags",
        favoured,
        image_tags,
        "tagged like your favorites",
        says="tagged {names} like {alike} of your favorites",
        via=Kind.TAG,
        nominates=50,
        prior=1,
    ),
    Signal(
        "your tags",
        partial(mine, links=evidence.user_tags),
        image_tags,
        "has tags that you use",
        "tagged {names}, which you use too",
        Kind.TAG,
        nominates=50,
        prior=1,
    ),
    _like(
        "places",
        favoured,
        evidence.locations,
        "taken where your favorites were",
        says="taken at {names} like {alike} of your favorites",
        via=Kind.PLACE,
        nominates=30,
        prior=0.5,
    ),
    _like("places", uploaded, traits.QUARTER, "taken near your photos", nominates=30, prior=0.5),
    _like("places", favoured, traits.REGION, "taken in the region of your favorites"),
    Signal(
        "looks",
        partial(mine, links=evidence.interests),
        comparing.looks,
        "looks like photos you like",
        "looks like {names}",
        Kind.IMAGE,
        nominates=30,
        prior=1,
    ),
    constant("popularity", lambda context: fans(context).sum(axis=1), "often favoured"),
    constant("popularity", _views, "often viewed"),
    constant("popularity", lambda context: evidence.taggers(context).sum(axis=1), "often tagged"),
    constant("recency", _age, "taken lately"),
)


def _applies(graph: Hypergraph, query: Query) -> bool:
    return bool(query.of(Kind.USER)) and bool(graph.of_kind(Relation.FAVORITE).any())


FAVORITES = Recipe(
    "favorites",
    SIGNALS,
    _applies,
    _hide,
    history=lambda block: np.diff(favoured(block).indptr),
    instead=UPLOADS,
)
