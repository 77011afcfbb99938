"""What the blend knows of a search: its words, and what they mean to the user who asks."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from graph.model import Kind
from ranking.arrays import Floats, Ints, Mask, Sparse, sparse
from ranking.blend import circles, comparing, evidence
from ranking.blend.matrices import best, from_rows, inverse, powered, scaled, thinned, unit
from ranking.blend.recipe import Block, asked, per_block
from ranking.hypergraph import Hypergraph
from ranking.scoring import Context, Query
from ranking.search.models import model
from ranking.search.words.retrieval import Found, find, with_related
from ranking.search.words.tags import tags_of

OWN_WORDS = 10  # tags that count as related because the user's images with the word have them
SAMPLE = 2_000  # of a user's images, which show a taste as well as more would


def tiers(graph: Hypergraph, query: Query) -> Ints:
    """In a crowd, a word is also related to the other tags of the user's images with the word.

    Those tags must be usual with the word: one cat on a bridge makes no cat a bridge.
    """
    found, own = find(graph, query), with_related(graph, query)
    if found.is_open and len(images := _tagged_so(graph, query)):
        tags = tags_of(graph)
        weights = tags.profiles[images].sum(axis=0)[found.usual_tags]
        closest = best(weights, OWN_WORDS)
        own[tags.by_tag[found.usual_tags[closest[weights[closest] > 0]]].indices] = found.top_tier
    return own


@per_block
def admitted(block: Block) -> Mask:
    return np.stack([tiers(block.graph, query) > 0 for query in block.queries])


@per_block
def relevance(block: Block) -> Sparse:
    return _by_image(block, lambda found: (found.match.images, found.match.relevance))


@per_block
def carried(block: Block) -> Sparse:
    """Queries by images: how many of the words each carries."""
    return _by_image(
        block, lambda found: (found.match.images, np.bitwise_count(found.match.carries))
    )


@per_block
def plain_relevance(block: Block) -> Sparse:
    return _by_image(block, lambda found: found.plain)


@per_block
def related(block: Block) -> Sparse:
    return _by_image(block, lambda found: found.related)


@per_block
def named(block: Block) -> Sparse:
    """Queries by the tags that their words name."""
    tags = [find(block.graph, query).match.tags for query in block.queries]
    return from_rows([(own, np.ones(len(own))) for own in tags], block.graph.count(Kind.TAG))


@per_block
def tagged_so(block: Block) -> Sparse:
    """Queries by the images that the user gave the search's tags."""
    images = [_tagged_so(block.graph, query) for query in block.queries]
    return from_rows([(own, np.ones(len(own))) for own in images], block.graph.count(Kind.IMAGE))


def experience(block: Block) -> Floats:
    """One image with this very word says as much about the user as a few others would."""
    return np.asarray(3.0 * np.diff(tagged_so(block).indptr))


@per_block
def meaning(block: Block) -> Sparse:
    """Queries by tags: what the images are like that the user gave these words."""
    return unit(tagged_so(block) @ profiles(block.context))


@per_block
def audience(block: Block) -> Sparse:
    """Queries by the other users who care for the images that the user gave these words."""
    people = tagged_so(block) @ comparing.audiences(block.context)
    people = people - people.multiply(asked(block, Kind.USER))
    breadth = np.diff(evidence.interests(block.context).indptr)
    return unit(scaled(powered(people, 2), columns=inverse(breadth)))


@per_block
def taste(block: Block) -> Sparse:
    """Queries by tags: what the images are like that the user cares for."""
    return unit(thinned(circles.mine(block, evidence.interests), SAMPLE) @ profiles(block.context))


@per_block
def query_words(block: Block) -> Sparse:
    topics = model(block.context).topics
    return csr_array(_by_query(block, topics.query_words))


@per_block
def wanted(block: Block) -> Floats:
    """Queries by the tensor's image factors."""
    return _by_query(block, model(block.context).wanted)


def image_factors(context: Context) -> Floats:
    return model(context).tucker.images


def profiles(context: Context) -> Sparse:
    return tags_of(context.graph).profiles


def _by_image(block: Block, cells: Callable[[Found], tuple[Ints, Floats]]) -> Sparse:
    rows = [cells(find(block.graph, query)) for query in block.queries]
    return from_rows(rows, block.graph.count(Kind.IMAGE))


def _by_query(block: Block, vector: Callable[[tuple[int, ...], Ints], Floats]) -> Floats:
    graph = block.graph
    return np.array([vector(q.of(Kind.USER), find(graph, q).match.tags) for q in block.queries])


def _tagged_so(graph: Hypergraph, query: Query) -> Ints:
    users, images, tags = graph.taggings

    def by_tag() -> Sparse:
        return sparse(tags, np.arange(len(tags)), (graph.count(Kind.TAG), len(tags)))

    given = graph.memo("taggings by tag", by_tag)[find(graph, query).match.tags].indices
    return np.unique(images[given[np.isin(users[given], query.of(Kind.USER))]])
