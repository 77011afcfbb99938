"""The ways to hide a part of a collection and ask for it back."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from graph.model import Kind, Relation
from ranking.data.arrays import Ints, Mask, mask_of, pair_keys, row_numbers
from ranking.data.hypergraph import Hypergraph
from ranking.data.query import Task
from ranking.splits import hiding
from ranking.splits.hiding import holding
from ranking.splits.series import series
from ranking.splits.split import Split

USER, IMAGE, GROUP, PLACE, TAG = Kind.USER, Kind.IMAGE, Kind.GROUP, Kind.PLACE, Kind.TAG
BUSY_PLACE = 3  # the images that a geocluster must keep to be asked about, as in the paper


def _by_first_two(graph: Hypergraph, facts: Ints) -> Ints:
    return pair_keys(facts[0], facts[1])


@dataclass(frozen=True)
class Protocol:
    """Facts of one sort, and how to hide some of them.

    Facts are an array with a row of numbers for each of `kinds`. Those that `together` gives
    one key, such as the tags of one post, are hidden together.
    """

    about: str
    kinds: tuple[Kind, ...]
    facts: Callable[[Hypergraph], Ints]
    hide: Callable[[Hypergraph, Ints], Split]
    share: float = 0.2
    together: Callable[[Hypergraph, Ints], Ints] = _by_first_two

    def __call__(self, graph: Hypergraph, seed: int = 0, share: float | None = None) -> Split:
        """Hide a random share of the facts. Where there are none, the split has no queries."""
        facts = self.facts(graph)
        units, unit = np.unique(self.together(graph, facts), return_inverse=True)
        count = round(len(units) * (self.share if share is None else share))
        hidden = np.random.default_rng(seed).permutation(len(units)) < count
        return self.hide(graph, facts[:, hidden[unit]])


def _pairs(graph: Hypergraph, relation: Relation, rows: Kind, columns: Kind) -> Ints:
    links = graph.links(relation, rows, columns)
    return np.stack([row_numbers(links), links.indices])


def _known(*rows: Ints) -> Ints:
    facts = np.stack(rows)
    return facts[:, (facts >= 0).all(axis=0)]


def _sizes(graph: Hypergraph, relation: Relation, rows: Kind, columns: Kind) -> Ints:
    return np.asarray(np.diff(graph.links(relation, rows, columns).indptr))


def _favorites(graph: Hypergraph) -> Ints:
    facts = _pairs(graph, graph.liking, USER, IMAGE)
    return facts[:, graph.owners[facts[1]] != facts[0]]  # one's own photo is never recommended


def _hide_favorites(graph: Hypergraph, facts: Ints) -> Split:
    users, images = facts
    train = hiding.without_interest(graph, users, images)
    return Split.of(Task.IMAGES, train, {USER: users}, images)


def _uploads(graph: Hypergraph) -> Ints:
    return _known(graph.owners, np.arange(graph.count(IMAGE)))


def _hide_owners(graph: Hypergraph, facts: Ints, traces: Mask | None = None) -> Split:
    traces = np.ones(graph.hyperedges.height, bool) if traces is None else traces
    train = hiding.without_owners(graph, facts[0], facts[1], traces)
    users, images = facts[:, _sizes(train, Relation.OWNERSHIP, USER, IMAGE)[facts[0]] > 0]
    # Among all images, having no owner would give the hidden ones away.
    return Split.of(
        Task.IMAGES, train, {USER: users}, images, mask_of(graph.count(IMAGE), facts[1])
    )


def _hide_ownership_alone(graph: Hypergraph, facts: Ints) -> Split:
    return replace(_hide_owners(graph, facts, graph.of_kind(Relation.OWNERSHIP)), include_seen=True)


def _search_uploads(graph: Hypergraph, facts: Ints) -> Split:
    split = _hide_owners(graph, facts)
    owners = np.full(graph.count(IMAGE), -1)
    owners[split.truth.indices] = split.asked[USER][row_numbers(split.truth)]
    _, images, tags = split.train.taggings
    users, images, tags = _known(owners[images], images, tags)
    return Split.of(Task.SEARCH, split.train, {USER: users, TAG: tags}, images, split.among)


def _positions(graph: Hypergraph) -> Ints:
    return _known(np.arange(graph.count(IMAGE)), graph.places)


def _ask_by_place(graph: Hypergraph, facts: Ints) -> Split:
    train = hiding.without_positions(graph, facts[0])
    images, places = facts[
        :, _sizes(train, Relation.LOCATION, PLACE, IMAGE)[facts[1]] >= BUSY_PLACE
    ]
    among = mask_of(graph.count(IMAGE), facts[0])
    return Split.of(Task.IMAGES, train, {PLACE: places}, images, among)


def _ask_by_image(graph: Hypergraph, facts: Ints) -> Split:
    images, places = facts
    train = hiding.without_positions(graph, images)
    standing = _sizes(train, Relation.LOCATION, PLACE, IMAGE) > 0
    return Split.of(Task.PLACE, train, {IMAGE: images}, places, standing)


def _visits(graph: Hypergraph) -> Ints:
    return _known(graph.owners, graph.places)


def _hide_visits(graph: Hypergraph, facts: Ints) -> Split:
    taken_there = np.isin(pair_keys(graph.owners, graph.places), pair_keys(facts[0], facts[1]))
    train = hiding.without_images(graph, np.flatnonzero(taken_there))
    users, places = facts[:, _sizes(train, Relation.LOCATION, USER, PLACE)[facts[0]] > 0]
    standing = _sizes(train, Relation.LOCATION, PLACE, IMAGE) > 0
    return Split.of(Task.PLACE, train, {USER: users}, places, standing)


def _friends(graph: Hypergraph) -> Ints:
    facts = _pairs(graph, Relation.FRIENDSHIP, USER, USER)
    return facts[:, facts[0] < facts[1]]


def _hide_friends(graph: Hypergraph, facts: Ints) -> Split:
    users, friends = np.hstack([facts, facts[::-1]])
    traces = graph.of_kind(Relation.FRIENDSHIP, Relation.FOLLOW)
    train = hiding.without_edges(graph, holding(graph, traces, (USER, users), (USER, friends))[0])
    return Split.of(Task.FRIENDS, train, {USER: users}, friends)


def _follows(graph: Hypergraph) -> Ints:
    """Following is what `suggest friends` predicts only where nobody has friends."""
    facts = _pairs(graph, Relation.FOLLOW, USER, USER)
    return facts[:, :0] if graph.sizes[Relation.FRIENDSHIP] else facts


def _hide_follows(graph: Hypergraph, facts: Ints) -> Split:
    users, followed = facts
    edges, rows = holding(graph, graph.of_kind(Relation.FOLLOW), (USER, users), (USER, followed))
    sources = graph.members.indices[graph.members.indptr[edges]]
    train = hiding.without_edges(graph, edges[rows == sources])
    return Split.of(Task.FRIENDS, train, {USER: users}, followed)


def _memberships(graph: Hypergraph) -> Ints:
    return _pairs(graph, Relation.MEMBERSHIP, USER, GROUP)


def _hide_memberships(graph: Hypergraph, facts: Ints) -> Split:
    users, groups = facts
    joined = holding(graph, graph.of_kind(Relation.MEMBERSHIP), (USER, users), (GROUP, groups))
    return Split.of(Task.GROUPS, hiding.without_members(graph, *joined), {USER: users}, groups)


def _posts(graph: Hypergraph) -> Ints:
    """An unknown tagger's tags are a post only where nobody else tagged the image."""
    users, images, _ = graph.taggings
    signed = mask_of(graph.count(IMAGE), images[users >= 0])
    return np.stack(graph.taggings)[:, (users >= 0) | ~signed[images]]


def _hide_tags(graph: Hypergraph, facts: Ints) -> Split:
    users, images, tags = facts
    train = hiding.without_posts(graph, users, images)
    return Split.of(Task.TAGS, train, {USER: users, IMAGE: images}, tags, train.worded_tags)


def _posts_on_others(graph: Hypergraph) -> Ints:
    """An owner's post is left alone: the owner's untagged photos would be the answer."""
    facts = _known(*graph.taggings)
    return facts[:, graph.owners[facts[1]] != facts[0]]


def _search_posts(graph: Hypergraph, facts: Ints) -> Split:
    train = hiding.without_interest(graph, facts[0], facts[1])
    users, images, tags = facts[:, mask_of(graph.count(TAG), train.taggings.tag)[facts[2]]]
    return Split.of(Task.SEARCH, train, {USER: users, TAG: tags}, images)


PROTOCOLS = {
    "favorites": Protocol("a user's hidden favorites", (USER, IMAGE), _favorites, _hide_favorites),
    "uploads": Protocol(
        "a user's photos, with owner and tagger hidden", (USER, IMAGE), _uploads, _hide_owners, 0.25
    ),
    "uploads-days": Protocol(
        "a user's photos of whole days, with owner and tagger hidden",
        (USER, IMAGE),
        _uploads,
        _hide_owners,
        0.25,
        series,
    ),
    "uploads-leaking": Protocol(
        "a user's photos, whose tags still name the owner: the answer leaks",
        (USER, IMAGE),
        _uploads,
        _hide_ownership_alone,
        0.25,
    ),
    "geo": Protocol(
        "a place's photos, with their positions hidden",
        (IMAGE, PLACE),
        _positions,
        _ask_by_place,
        0.25,
    ),
    "place": Protocol("where a photo was taken", (IMAGE, PLACE), _positions, _ask_by_image),
    "visits": Protocol("where else a user went", (USER, PLACE), _visits, _hide_visits),
    "friends": Protocol("a user's hidden friends", (USER, USER), _friends, _hide_friends),
    "follows": Protocol("whom else a user follows", (USER, USER), _follows, _hide_follows),
    "groups": Protocol("a user's hidden groups", (USER, GROUP), _memberships, _hide_memberships),
    "tags": Protocol("the tags of a hidden post", (USER, IMAGE, TAG), _posts, _hide_tags),
    "search": Protocol(
        "the photos that a user gave a tag, with the post and the favorite hidden",
        (USER, IMAGE, TAG),
        _posts_on_others,
        _search_posts,
    ),
    "search-uploads": Protocol(
        "a user's photos with a tag, with owner and tagger hidden",
        (USER, IMAGE),
        _uploads,
        _search_uploads,
        0.25,
    ),
}
