"""Terms for what a photo is about, read from its tags or, where it has few, from its caption."""

from dataclasses import dataclass

import numpy as np

from ranking.blend.features import QueryContext
from ranking.blend.terms import Dot, Term
from ranking.data.arrays import Floats, Ints, Mask, lookup
from ranking.data.vectors import SparseVector

IMPLIED = 0.7  # what the tags that a caption implies count for, beside those that were given


@dataclass(slots=True, eq=False)
class _SameSubject(Term):
    given: Dot
    implied: Dot

    def score(self, targets: Ints) -> Floats:
        return self.given.score(targets) + self.implied.score(targets)

    def retrieve(self, allowed: Mask, share: float, effort: float) -> SparseVector:
        given, implied = (t.retrieve(allowed, share, effort) for t in (self.given, self.implied))
        return given + implied

    def evidence(self, target: int) -> SparseVector:
        """Only the tags that the target has, so that a reason may call it tagged so."""
        return self.given.evidence(target)


def same_subject(q: QueryContext, tags: SparseVector) -> Term:
    """The cosine of some tags with an image's own and with those that its caption implies."""
    if not len(tags):
        return Term()
    return _SameSubject(Dot(tags, q.items.tfidf), Dot(tags * IMPLIED, q.items.implied_tags))


def worded(q: QueryContext, tags: SparseVector) -> SparseVector:
    """Without machine tags, equipment and codes, which make no two photos alike to a viewer."""
    return tags.where(np.asarray(lookup(q.base.graph.worded_tags, tags.indices, True)))
