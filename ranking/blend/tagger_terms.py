"""Terms for an image's tags from what its picture shows."""

import numpy as np

from ranking.blend.features import QueryContext
from ranking.blend.image_profile import LOOKS_ALIKE, ImageProfile, sharpened
from ranking.blend.neighbour_terms import NeighbourVote, Worded, photographer
from ranking.blend.terms import Direct, Term
from ranking.data.tagger import TAGGER, is_no_praise, tagger_of
from ranking.data.vectors import SparseVector

UNLIKELY = 0.003  # a tag with less probability is no candidate
MATCHING = 2.0  # standard deviations, from which a reader would agree that a word fits a picture


def predicted(q: QueryContext) -> Term:
    """The tagger's probabilities. Its words say which of its two scores speak for a tag."""
    if not len(q.image.pictures) or not (tagger := tagger_of(q.state)):
        return Term()
    chances = SparseVector.of(tagger.tags, tagger.probabilities(q.image.pictures).mean(axis=0))

    def say(tag: int) -> str:
        matches = tagger.matches(q.image.pictures)[:, tagger.tags == tag]
        fits = "the word fits the picture" if matches.max() >= MATCHING else ""
        return "; ".join(filter(None, [fits, on_look_alikes(q).words(tag)[0]]))

    return Worded(chances.where(chances.values >= UNLIKELY), say)


def on_look_alikes(q: QueryContext) -> NeighbourVote:
    alike, phrase = q.image.tagged_look_alikes, "on {count} similar-looking photo{s}"
    return NeighbourVote(sharpened(alike), q.items.tags, alike, LOOKS_ALIKE, phrase)


def on_own_look_alikes(q: QueryContext) -> Term:
    posts = q.image.similar_posts(ImageProfile.in_looks)
    phrase = f"{photographer(q)} gave it to {{count}} similar-looking photo{{s}}"
    return NeighbourVote(sharpened(posts), q.base.tags.posts.tags, posts, LOOKS_ALIKE, phrase)


def praise(q: QueryContext) -> Term:
    """The blend passes over the awards that the tagger knows. Until it is trained, they trail."""
    is_trained = TAGGER in q.state.models
    awards = np.flatnonzero(~is_no_praise(q.state)) if is_trained else q.base.tags.likely_praise
    return Direct(SparseVector.of(awards) * 1e6)
