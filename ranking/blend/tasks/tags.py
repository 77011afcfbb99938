"""Tags for an image, as a user or else its owner would give them, or for a user alone."""

from functools import partial

import numpy as np

from graph.model import Kind, Relation
from ranking.blend import tagger_terms
from ranking.blend.features import Feature, FeatureSet, QueryContext
from ranking.blend.image_profile import ImageProfile, Similarity
from ranking.blend.neighbour_terms import CLOSE, NeighbourVote, Worded, counted, photographer
from ranking.blend.tasks.tag_rules import NO_PRAISE, RULES
from ranking.blend.terms import Direct, Dot, Static, Term, Vote
from ranking.data.arrays import row_numbers
from ranking.data.captions import TITLE
from ranking.data.hypergraph import Hypergraph
from ranking.data.matrices import SparseMatrix
from ranking.data.query import Task
from ranking.data.tagger import is_no_praise
from ranking.data.vectors import SparseVector
from ranking.lists.filters import given_tags
from ranking.splits import PROTOCOLS, Split, hiding


def _habits(q: QueryContext) -> SparseVector:
    """The share of the user's posts that have each tag."""
    return q.image.photographer.tag_counts * (1 / (len(q.image.posts) + 1))


def _given(q: QueryContext) -> SparseVector:
    return q.image.of(q.items.tag_counts).shares()


def _habitual_given(q: QueryContext) -> Term:
    given = _given(q)
    return Direct(given.times(_habits(q).at(given.indices)))


class _Unspoken(Dot):
    def words(self, target: int) -> tuple[str, list[str]]:
        return "", []


def _with_habits(q: QueryContext) -> Term:
    """Beside what a picture shows, the tags of the user's other photos would read as its own."""
    return (_Unspoken if len(q.image.pictures) else Dot)(_habits(q), q.base.tags.associations.T)


def _others_posts(q: QueryContext) -> Term:
    """The image's posts, by how alike their authors and the user tag."""
    posts = q.base.tags.posts
    others = q.image.of(posts.by_image).indices
    alike = q.interactions.user_tags.dot_rows(posts.users[others], q.image.photographer.tags)
    return Vote(SparseVector(others, alike**3).shares(), posts.tags)


def _in_caption(q: QueryContext) -> Term:
    named = q.image.of(q.items.caption_tags)

    def say(tag: int) -> str:
        return "in its title" if named.at(np.array([tag]))[0] >= TITLE else "in its description"

    return Worded(q.image.as_tags(named), say)


def _habit(q: QueryContext) -> Term:
    def say(tag: int) -> str:
        count = q.image.photographer.tag_counts.at(np.array([tag]))[0]
        return counted(f"{photographer(q)} gave it to {{count}} photo{{s}}", int(count))

    return Worded(_habits(q), say)


def _carried_by(q: QueryContext, images: SparseVector) -> Term:
    return Vote(images, q.items.tag_counts.damped(rows=0.5))


def _on_like(q: QueryContext, cosines: SparseVector, least: float, phrase: str) -> Term:
    tags = q.items.tag_counts.damped(rows=0.5)
    return NeighbourVote((cosines**4).shares(), tags, cosines, least, phrase)


def _found_with(q: QueryContext, feature: SparseMatrix) -> Term:
    own = q.image.of(feature)
    return Vote(own, q.base.tags.found_with(feature)) if len(own) else Term()


def _own(similarity: Similarity, power: float, photos: str) -> Feature:
    """The tags of the user's posts on like images. A higher power trusts the likest more."""

    def term(q: QueryContext) -> Term:
        posts = q.image.similar_posts(similarity)
        votes = posts if power == 1 else (posts**power).shares()
        phrase = f"{photographer(q)} gave it to {{count}} {photos}"
        return NeighbourVote(votes, q.base.tags.posts.tags, posts, CLOSE[similarity], phrase)

    reason = f"the same person gave it to {photos.format(s='s')}"
    return Feature("habit", term, reason, candidates=15 * (power > 1), prior=0.3)


_its = partial(Feature, "its tags", reason="others gave it to this photo")
_related = partial(
    Feature,
    "related tags",
    reason="goes with related tags",
    template="goes with {names}",
    via=Kind.TAG,
)
_alike = partial(Feature, "like photos", candidates=20, prior=1)
_popularity = partial(Feature, "popularity", silent=True)
_common = partial(Feature, candidates=15, prior=0.3)

FEATURES = (
    Feature(
        "habit",
        _habit,
        "the same person gave it to other photos",
        candidates=40,
        prior=1,
    ),
    _its(lambda q: Direct(_given(q)), candidates=30, prior=1),
    _its(_habitual_given),
    _its(_others_posts),
    _related(lambda q: Vote(_given(q), q.base.tags.associations), candidates=30, prior=2),
    _related(lambda q: Vote(q.image.tags**2, q.base.tags.associations), prior=1),
    _related(_with_habits, candidates=15),
    _own(ImageProfile.in_tags, 1, "similar photo{s}"),
    _own(ImageProfile.in_tags, 3, "similar photo{s}"),
    _own(ImageProfile.in_tags, 10, "similar photo{s}"),
    _own(ImageProfile.in_audience, 2, "photo{s} with the same fans"),
    _own(ImageProfile.in_time, 1, "photo{s} taken within a day"),
    _own(ImageProfile.in_time, 2, "photo{s} taken within a day"),
    _own(ImageProfile.in_space, 2, "photo{s} taken close by"),
    _alike(
        lambda q: _on_like(
            q, q.image.by_tags, CLOSE[ImageProfile.in_tags], "on {count} similar photo{s}"
        ),
        "on similar photos",
    ),
    _alike(
        lambda q: _on_like(
            q,
            q.image.by_audience,
            CLOSE[ImageProfile.in_audience],
            "on {count} photo{s} with the same fans",
        ),
        "on photos with the same fans",
    ),
    Feature(
        "looks",
        lambda q: _carried_by(q, q.image.of(q.items.looks)),
        "given to photos that look like it",
        "given to photos that look like it ({names})",
        Kind.IMAGE,
        candidates=20,
        prior=1,
    ),
    _common("place", lambda q: _found_with(q, q.items.places), "on other photos of the place"),
    _common("place", lambda q: _found_with(q, q.items.street), "on other photos from close by"),
    _common(
        "time",
        lambda q: _found_with(q, q.items.week),
        "common when the photo was taken",
        silent=True,
    ),
    Feature("title", _in_caption, "in its title or description", candidates=15, prior=3),
    Feature(
        "contacts",
        lambda q: Vote(q.history.contacts, q.interactions.user_tags),
        "your contacts use it",
        candidates=10,
        prior=0.3,
    ),
    _popularity(lambda q: Static(q.statistics.tag_users), "used by many people"),
    _popularity(lambda q: Static(q.statistics.popularity(Kind.TAG)), "often used"),
)

PICTURE_FEATURES = (
    Feature("picture", tagger_terms.predicted, "suits what it shows", candidates=40, prior=8),
    Feature(
        "looks", tagger_terms.on_look_alikes, "on similar-looking photos", candidates=15, prior=0.5
    ),
    Feature(
        "habit",
        tagger_terms.on_own_look_alikes,
        "the same person gave it to similar-looking photos",
        candidates=15,
        prior=0.5,
    ),
)


def _is_first(q: QueryContext) -> bool:
    """Whether these would be the first tags of a post, rather than more of them."""
    return not len(given_tags(q.state, q.query))


def _split_tags(graph: Hypergraph, seed: int) -> Split:
    """Hide a fifth of the images' tags, whoever gave them."""
    pairs = graph.links(Relation.TAGGING, Kind.IMAGE, Kind.TAG)
    hidden = np.random.default_rng(seed).random(pairs.nnz) < 0.2
    images, tags = row_numbers(pairs)[hidden], pairs.indices[hidden]
    taggings = graph.of_kind(Relation.TAGGING)
    edges, _ = hiding.holding(graph, taggings, (Kind.IMAGE, images), (Kind.TAG, tags))
    return Split.of(
        Task.TAGS, hiding.without_edges(graph, edges), {Kind.IMAGE: images}, tags, graph.worded_tags
    )


def _is_beyond_irh(q: QueryContext) -> bool:
    """IRH reads no captions or pictures, nor the rare tags that a personal library may suggest."""
    graph = q.base.graph
    has_rare = (graph.suggestible_tags & ~graph.eligible(Kind.TAG)).any()
    return bool(has_rare or len(q.image.pictures) or len(q.image.of(q.items.caption_tags)))


_tagging = partial(
    FeatureSet,
    features=FEATURES,
    history=lambda q: len(q.image.posts),
    picture_features=PICTURE_FEATURES,
    gate=lambda q: is_no_praise(q.state),
    instead=FeatureSet(
        "tags on priors", FEATURES, _is_beyond_irh, picture_features=PICTURE_FEATURES
    ),
    instead_if=_is_beyond_irh,
)
FEATURE_SETS = (
    _tagging("tags", applies=_is_first, split=partial(PROTOCOLS["tags"], share=0.1)),
    _tagging("more-tags", applies=lambda q: not _is_first(q), split=_split_tags),
    RULES,
    NO_PRAISE,
)
