"""Tags for an image, as a user or its owner would give them, or for a user alone."""

from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from graph.model import Kind, Relation
from graph.text import clean_tag
from ranking.arrays import Floats, Ints, Sparse, row_numbers, sparse
from ranking.blend import circles, comparing, evidence, traits
from ranking.blend.comparing import Comparison, neighbours, of_subjects, photographers
from ranking.blend.evidence import Links, eased, image_tags, tag_counts, tag_habits, transposed
from ranking.blend.matrices import (
    binary,
    damped,
    powered,
    product,
    scaled,
    with_values,
)
from ranking.blend.recipe import Block, Recipe, Signal, constant, per_block, per_graph
from ranking.candidates import _given_tags as given_tags
from ranking.holdout import PROTOCOLS, Split, hiding
from ranking.hypergraph import Hypergraph
from ranking.scoring import Context, Query, Task


class Posts(NamedTuple):
    """A post is the tags that one user gave one image."""

    images: Ints
    by_user: Sparse
    by_tag: Sparse


@per_graph
def _posts(context: Context) -> Posts:
    graph = context.graph
    users, images, tags = (part[graph.taggings.user >= 0] for part in graph.taggings)
    _, firsts, post = np.unique(hiding.pair_keys(users, images), True, True)
    by_user = sparse(users[firsts], np.arange(len(firsts)), (graph.count(Kind.USER), len(firsts)))
    return Posts(images[firsts], by_user, sparse(tags, post, (graph.count(Kind.TAG), len(firsts))))


def _by_post(context: Context) -> Sparse:
    return _posts(context).by_tag


@per_block
def _own_posts(block: Block, compare: Comparison, power: float = 1) -> Sparse:
    """The user's posts, by their likeness to the image. A row adds up to its best likeness or less."""
    if power != 1:
        return damped(powered(_own_posts(block, compare=compare), power), rows=1)
    posts = _posts(block.context)
    own = photographers(block) @ posts.by_user
    return with_values(own, compare(block, row_numbers(own), posts.images[own.indices]))


@per_block
def _habits(block: Block) -> Sparse:
    """The share of the user's posts that have each tag."""
    posts = photographers(block) @ np.diff(_posts(block.context).by_user.indptr)
    return scaled(photographers(block) @ tag_habits(block.context), 1 / (posts + 1))


@per_block
def _given(block: Block) -> Sparse:
    return damped(of_subjects(block, tag_counts), rows=1)


@per_block
def _agreed(block: Block) -> Sparse:
    return _habits(block).multiply(_given(block)).tocsr()


@per_graph
def _company(context: Context) -> Sparse:
    """Tags by tags: the share of the images with the column's tag that have the row's too."""
    tags = traits.tags(context)
    return scaled((tags.T @ damped(tags, 0.5)).tocsr(), columns=1 / (2 + tags.sum(axis=0)))


@per_graph
def _carriers(context: Context) -> Sparse:
    return damped(tag_counts(context), rows=0.5).T.tocsr()


@per_block
def _like_images(block: Block, vectors: Links) -> Sparse:
    return damped(powered(neighbours(block, vectors), 4), rows=1)


@per_block
def _like_taggers(block: Block) -> Sparse:
    """The tags of the image's other posts, by how alike their authors and the user tag."""
    posts, vectors = _posts(block.context), evidence.user_tags(block.context)
    others = comparing.subjects(block) @ _posts_by_image(block.context)
    authors = transposed(block.context, _by_user).indices[others.indices]
    alike = product(photographers(block) @ vectors, vectors)[row_numbers(others), authors]
    return damped(with_values(others, alike**3), rows=1)


def _by_user(context: Context) -> Sparse:
    return _posts(context).by_user


@per_graph
def _posts_by_image(context: Context) -> Sparse:
    images = _posts(context).images
    return sparse(images, np.arange(len(images)), (context.graph.count(Kind.IMAGE), len(images)))


@per_block
def _adoption(block: Block) -> Sparse:
    """The image's tags, by how often the user gave each where others had given it."""
    context = block.context
    posts = _posts(context)
    tagged = with_values(
        own := photographers(block) @ posts.by_user, np.ones(own.nnz)
    ) @ transposed(context, _posts_by_image)
    offered = tagged @ eased(context, tag_counts, 1, 0)
    habits = photographers(block) @ tag_habits(context)
    return habits.multiply(powered(offered, -1)).multiply(_given(block)).tocsr()


@per_graph
def _found_with(context: Context, trait: Links) -> Sparse:
    """Tags by the values of a trait: the share of the owners at a value who gave the tag."""
    series = scaled(
        traits.tags(context),
        (1 + evidence.owners(context) @ evidence.uploads(context).sum(axis=1)) ** -0.5,
    )
    return damped((series.T @ trait(context)).tocsr(), columns=1)


def _own(compare: Comparison, power: float, like: str) -> Signal:
    through = partial(_own_posts, compare=compare, power=power)
    return Signal(
        "your like photos",
        through,
        _by_post,
        f"you gave it to photos {like}",
        nominates=15 * (power > 1),
        prior=0.3,
    )


def _common(name: str, trait: Links, reason: str) -> Signal:
    return Signal(
        name,
        partial(of_subjects, vectors=trait),
        partial(_found_with, trait=trait),
        reason,
        nominates=15,
        prior=0.3,
    )


@per_block
def _titled(block: Block) -> Sparse:
    graph = block.graph
    subjects = comparing.subjects(block)
    words = (
        graph.table(Kind.IMAGE)[subjects.indices]
        .select(
            pl.Series("row", row_numbers(subjects)),
            clean_tag(pl.col("title")).str.extract_all(r"\w+"),
        )
        .explode("title")
    )
    tags = graph.numbers(Kind.TAG, words["title"].fill_null(""))
    return sparse(
        words["row"].to_numpy()[tags >= 0],
        tags[tags >= 0],
        (len(block.queries), graph.count(Kind.TAG)),
    )


SIGNALS = (
    Signal("your tags", _habits, None, "you often use it", nominates=40, prior=1),
    Signal("its tags", _given, None, "others gave it to this photo", nominates=30, prior=1),
    Signal("its tags", _agreed, None, "others gave it to this photo"),
    Signal("its tags", _like_taggers, _by_post, "people who tag like you gave it to this photo"),
    Signal("its tags", _adoption, None, "others gave it to this photo"),
    Signal(
        "related tags",
        _given,
        _company,
        "goes with the photo's tags",
        "goes with {names}",
        Kind.TAG,
        nominates=30,
        prior=2,
    ),
    Signal(
        "related tags",
        _habits,
        _company,
        "goes with your tags",
        "goes with your tags {names}",
        Kind.TAG,
        nominates=15,
    ),
    _own(comparing.in_tags, 1, "with like tags"),
    _own(comparing.in_tags, 3, "with like tags"),
    _own(comparing.in_tags, 10, "with like tags"),
    _own(comparing.in_audience, 2, "that the same people like"),
    _own(comparing.in_audience, 6, "that the same people like"),
    _own(comparing.in_time, 1, "taken around then"),
    _own(comparing.in_time, 2, "taken around then"),
    _own(comparing.in_space, 1, "taken around there"),
    _own(comparing.in_space, 2, "taken around there"),
    Signal(
        "like photos",
        partial(_like_images, vectors=image_tags),
        _carriers,
        "given to photos with like tags",
        nominates=20,
        prior=1,
    ),
    Signal(
        "like photos",
        partial(_like_images, vectors=comparing.audiences),
        _carriers,
        "given to photos that the same people like",
        nominates=20,
        prior=0.3,
    ),
    Signal(
        "looks",
        partial(of_subjects, vectors=comparing.looks),
        _carriers,
        "given to photos that look like it",
        "given to the look-alikes {names}",
        Kind.IMAGE,
        nominates=20,
        prior=1,
    ),
    _common("place", evidence.locations, "common at the photo's place"),
    _common("place", traits.STREET, "common where the photo was taken"),
    _common("time", traits.WEEK, "common when the photo was taken"),
    Signal("title", _titled, None, "is in the title", nominates=10, prior=1),
    Signal(
        "contacts",
        circles.contacts,
        partial(transposed, links=evidence.user_tags),
        "your contacts use it",
        nominates=10,
        prior=0.3,
    ),
    constant(
        "popularity", lambda context: binary(tag_habits(context)).sum(axis=0), "many people use it"
    ),
    constant("popularity", lambda context: tag_counts(context).sum(axis=0), "often used"),
)


def _adds_to_post(graph: Hypergraph, query: Query) -> bool:
    return bool(given_tags(graph, query))


def _hide_some(graph: Hypergraph, seed: int) -> Split:
    """A fifth of each image's tags, whoever gave them."""
    pairs = graph.links(Relation.TAGGING, Kind.IMAGE, Kind.TAG)
    hidden = np.random.default_rng(seed).random(pairs.nnz) < 0.2
    images, tags = row_numbers(pairs)[hidden], pairs.indices[hidden]
    edges, _ = hiding.holding(
        graph, graph.of_kind(Relation.TAGGING), (Kind.IMAGE, images), (Kind.TAG, tags)
    )
    return Split.of(Task.TAGS, hiding.without_edges(graph, edges), {Kind.IMAGE: images}, tags)


def _history(block: Block) -> Floats:
    return photographers(block) @ np.diff(_posts(block.context).by_user.indptr)


RECIPES = (
    Recipe(
        "tags",
        SIGNALS,
        lambda graph, query: not _adds_to_post(graph, query),
        PROTOCOLS["tags"],
        history=_history,
    ),
    Recipe("further-tags", SIGNALS, _adds_to_post, _hide_some, history=_history),
)
