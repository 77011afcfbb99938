"""What pictures add to a search's score. No hidden post tells what an untagged picture shows, so
these weights are fixed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from propcache.api import cached_property

from ranking.blend import picture_terms
from ranking.blend.features import Feature, FeatureSet, QueryContext
from ranking.blend.terms import Computed, Term
from ranking.data.arrays import Floats, Ints, Mask
from ranking.data.vectors import SparseVector
from ranking.models.reranker import LOG, TRANSFORMS, Reranker
from ranking.search.content import Content
from ranking.search.explanation import MATCHES, PICTURED

LogOdds = Callable[[Content, Ints], Floats]


@dataclass(slots=True, eq=False)
class _Pictured(Computed):
    """It retrieves among the pictures that are nearest to what is looked for."""

    content: Content

    def retrieve(self, allowed: Mask, share: float, effort: float) -> SparseVector:
        images = self.content.candidates(allowed)
        return SparseVector(images, self.score(images))


class _Additive(FeatureSet):
    """Each feature adds its prior times `log1p` of its value, whatever other candidates have."""

    @cached_property
    def priors(self) -> Reranker:
        weights = np.zeros((TRANSFORMS, len(self.features)), np.float32)
        weights[LOG] = [feature.prior for feature in self.features]
        return Reranker.linear(np.ones(len(self.features), np.float32), weights.ravel())


def _from_content(log_odds: LogOdds, q: QueryContext) -> Term:
    content = q.search.found.content
    assert content is not None
    return _Pictured(lambda images: np.expm1(log_odds(content, images)), content)


def _picture(log_odds: LogOdds, prior: float, candidates: int = 0) -> Feature:
    term = partial(_from_content, log_odds)
    return Feature("picture", term, PICTURED, candidates=candidates, prior=prior)


def _beside_picture(log_odds: LogOdds, prior: float) -> Feature:
    return Feature("words", partial(_from_content, log_odds), MATCHES, prior=prior)


def sees(q: QueryContext) -> bool:
    """Whether the pictures have a say in this search."""
    return q.search.found.content is not None and q.search.found.content.is_scored


PICTURES = _Additive(
    "search-pictures",
    (
        _picture(Content.by_picture, 3, candidates=200),
        _beside_picture(Content.for_no_picture, 3),
        _beside_picture(Content.by_words, 3),
    ),
    lambda q: q.history.is_empty and sees(q),
)
PICTURES_FOR_A_USER = _Additive(
    "search-pictures-personal",
    (
        _picture(Content.by_picture, 1, candidates=200),
        _beside_picture(Content.for_no_picture, 1),
        _picture(Content.for_no_words, 5),
    ),
    lambda q: not q.history.is_empty and sees(q),
)
LOOKS = FeatureSet(
    "search-looks",
    (picture_terms.near(picture_terms.liked, prior=12), picture_terms.OF_A_USER[-1]),
    lambda q: bool(q.state.pictures and q.history.liked_pictures),
)
BY_PICTURES = (PICTURES, PICTURES_FOR_A_USER, LOOKS)
