"""Tags for an image, as a user or else its owner would give them, or for a user alone."""

from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from graph.model import Kind, Relation
from graph.text import clean_tag
from ranking.arrays import Floats, Ints, Sparse, row_numbers, sparse
from ranking.blend import circles, comparing, evidence, traits
from ranking.blend.comparing import Comparison, neighbours, of_subjects, photographers, subjects
from ranking.blend.evidence import Links, image_tags, tag_counts, tag_habits, transposed, user_tags
from ranking.blend.matrices import binary, damped, powered, product, scaled, with_values
from ranking.blend.recipe import Block, Recipe, Signal, constant, per_block, per_graph
from ranking.candidates import given_tags
from ranking.holdout import PROTOCOLS, Split, hiding
from ranking.hypergraph import Hypergraph
from ranking.scoring import Context, Query, Task

MOST_TAGS = 200  # an image with more says little about which tags go together


class _Posts(NamedTuple):
    """A post is the tags that one user gave one image."""

    users: Ints
    images: Ints
    by_user: Sparse
    by_image: Sparse
    by_tag: Sparse


@per_graph
def _posts(context: Context) -> _Posts:
    graph = context.graph
    users, images, tags = (part[graph.taggings.user >= 0] for part in graph.taggings)
    _, firsts, post = np.unique(hiding.pair_keys(users, images), True, True)

    def by(kind: Kind, numbers: Ints) -> Sparse:
        return binary(sparse(numbers, post, (graph.count(kind), len(firsts))))

    return _Posts(
        users[firsts],
        images[firsts],
        by(Kind.USER, users),
        by(Kind.IMAGE, images),
        by(Kind.TAG, tags),
    )


def _in_posts(context: Context) -> Sparse:
    return _posts(context).by_tag


def _history(block: Block) -> Floats:
    return np.asarray(photographers(block) @ np.diff(_posts(block.context).by_user.indptr))


@per_block
def _habits(block: Block) -> Sparse:
    """The share of the user's posts that have each tag."""
    return scaled(photographers(block) @ tag_habits(block.context), 1 / (_history(block) + 1))


@per_block
def _given(block: Block) -> Sparse:
    return damped(of_subjects(block, tag_counts), rows=1)


@per_block
def _own_posts(block: Block, compare: Comparison) -> Sparse:
    """The user's posts, by their likeness to the image."""
    posts = _posts(block.context)
    own = photographers(block) @ posts.by_user
    return with_values(own, compare(block, row_numbers(own), posts.images[own.indices]))


@per_block
def _others_posts(block: Block) -> Sparse:
    """The image's posts, by how alike their authors and the user tag."""
    posts, vectors = _posts(block.context), user_tags(block.context)
    others = subjects(block) @ posts.by_image
    authors, author = np.unique(posts.users[others.indices], return_inverse=True)
    alike = product(photographers(block) @ vectors, vectors[authors])
    return damped(with_values(others, alike[row_numbers(others), author] ** 3), rows=1)


@per_block
def _titled(block: Block) -> Sparse:
    graph, images = block.graph, subjects(block)
    words = clean_tag(pl.col("title")).str.extract_all(r"\w+")
    titles = graph.table(Kind.IMAGE)[images.indices].select(words, row=row_numbers(images))
    titles = titles.explode("title").drop_nulls()
    rows, tags = titles["row"].to_numpy(), graph.numbers(Kind.TAG, titles["title"])
    return sparse(rows[tags >= 0], tags[tags >= 0], (len(block.queries), graph.count(Kind.TAG)))


@per_graph
def _company(context: Context) -> Sparse:
    """Tags by the other tags: the share of the images with the other that have this one too."""
    tags = traits.tags(context)
    tags = tags[np.diff(tags.indptr) <= MOST_TAGS]
    together = tags.T.tocsr() @ damped(tags, rows=0.5)
    apart = with_values(together, together.data * (row_numbers(together) != together.indices))
    return scaled(apart, columns=1 / (2 + tags.sum(axis=0)))


@per_graph
def _carriers(context: Context) -> Sparse:
    return damped(tag_counts(context), rows=0.5).T.tocsr()


@per_graph
def _found_with(context: Context, trait: Links) -> Sparse:
    """Tags by the values of a trait. The photos of a prolific owner count for less."""
    prolific = evidence.owners(context) @ evidence.uploads(context).sum(axis=1)
    tags = scaled(traits.tags(context), (1 + prolific) ** -0.5)
    return damped(tags.T.tocsr() @ trait(context), columns=1)


def _own(compare: Comparison, power: float, photos: str) -> Signal:
    @per_block
    def votes(block: Block) -> Sparse:
        posts = _own_posts(block, compare)
        return posts if power == 1 else damped(powered(posts, power), rows=1)

    reason = f"the same person gave it to photos {photos}"
    return Signal("own photos", votes, _in_posts, reason, nominates=15 * (power > 1), prior=0.3)


def _alike(vectors: Links, photos: str) -> Signal:
    votes = per_block(lambda block: damped(powered(neighbours(block, vectors), 4), rows=1))
    return Signal(
        "like photos", votes, _carriers, f"given to photos {photos}", nominates=20, prior=1
    )


def _common(name: str, trait: Links, reason: str) -> Signal:
    through, onto = partial(of_subjects, vectors=trait), partial(_found_with, trait=trait)
    return Signal(name, through, onto, reason, nominates=15, prior=0.3)


_its = partial(Signal, "its tags", reason="others gave it to this photo")
_related = partial(
    Signal, "related tags", reason="goes with related tags", says="goes with {names}", via=Kind.TAG
)
_looks = partial(
    Signal,
    "looks",
    reason="given to photos that look like it",
    says="given to photos that look like it ({names})",
    via=Kind.IMAGE,
)
_contacts = partial(Signal, "contacts", reason="your contacts use it")

SIGNALS = (
    Signal("habit", _habits, None, "one of this person's usual tags", nominates=40, prior=1),
    _its(_given, None, nominates=30, prior=1),
    _its(per_block(lambda block: _habits(block).multiply(_given(block)).tocsr()), None),
    _its(_others_posts, _in_posts),
    _related(_given, _company, nominates=30, prior=2),
    _related(_habits, _company, nominates=15),
    _own(comparing.in_tags, 1, "with like tags"),
    _own(comparing.in_tags, 3, "with like tags"),
    _own(comparing.in_tags, 10, "with like tags"),
    _own(comparing.in_audience, 2, "that the same people like"),
    _own(comparing.in_time, 1, "taken around then"),
    _own(comparing.in_time, 2, "taken around then"),
    _own(comparing.in_space, 2, "taken around there"),
    _alike(image_tags, "with like tags"),
    _alike(comparing.audiences, "that the same people like"),
    _looks(partial(of_subjects, vectors=evidence.looks), _carriers, nominates=20, prior=1),
    _common("place", evidence.locations, "common at the photo's place"),
    _common("place", traits.STREET, "common where the photo was taken"),
    _common("time", traits.WEEK, "common when the photo was taken"),
    Signal("title", _titled, None, "is in the title", nominates=10, prior=1),
    _contacts(circles.contacts, partial(transposed, links=user_tags), nominates=10, prior=0.3),
    constant("popularity", lambda context: tag_habits(context).sign().sum(axis=0), "widely used"),
    constant("popularity", lambda context: tag_counts(context).sum(axis=0), "often used"),
)


def _is_first(graph: Hypergraph, query: Query) -> bool:
    """Whether these would be the first tags of a post, rather than more of them."""
    return not given_tags(graph, query)


def _hide_some(graph: Hypergraph, seed: int) -> Split:
    """A fifth of the images' tags, whoever gave them."""
    pairs, tagging = tag_counts(Context(graph)), graph.of_kind(Relation.TAGGING)
    hidden = np.random.default_rng(seed).random(pairs.nnz) < 0.2
    images, tags = row_numbers(pairs)[hidden], pairs.indices[hidden]
    edges, _ = hiding.holding(graph, tagging, (Kind.IMAGE, images), (Kind.TAG, tags))
    return Split.of(Task.TAGS, hiding.without_edges(graph, edges), {Kind.IMAGE: images}, tags)


_tagging = partial(Recipe, signals=SIGNALS, history=_history)
RECIPES = (
    _tagging("tags", applies=_is_first, hide=partial(PROTOCOLS["tags"], share=0.1)),
    _tagging("more-tags", applies=lambda *asked: not _is_first(*asked), hide=_hide_some),
)
