"""Finds a site's awards and group tags, most of which no rule could tell by their text.

They are heaped on the photos that have the awards that a rule does know, whatever those show,
and the text encoder reads them much alike.
"""

import numpy as np

from graph.descriptive import is_praise
from graph.model import Kind, Relation
from graph.pictures import unit
from ranking.data.arrays import Floats, Ints, Mask
from ranking.data.item_features import ItemFeatures

VISIBLE = 0.12  # what each unit of a tag's visibility takes off its company
DOUBT = 0.35  # and what chance could give to a tag on one photo
WORDING = 0.6  # what its cosine to the other awards' texts adds
LEAST = 0.13  # of all that
UNKNOWN = 1.5  # the visibility of a tag that has no text embedding
ROUNDS = 3  # what one finds is company in the next


def praise_tags(
    items: ItemFeatures, spreads: Floats, tags: Ints, texts: Floats, visibility: Floats
) -> Ints:
    """Those of `tags` that are awards.

    `spreads` are how widely all tags are used on the map. Each of `tags` has a text embedding or
    zeros, and its `visibility` is how well its pictures match that.
    """
    known = is_praise(items.graph.table(Kind.TAG)["id"]) & (items.tag_frequencies > 0)
    if not (known.any() and len(tags)):
        return tags[:0]
    having = items.tags.csr[items.tags.row_lengths > 0]
    carrying, counts = having[:, tags].T, items.tag_frequencies[tags]
    has_text = np.asarray(texts.any(axis=1))
    texts = unit(texts - texts.mean(axis=0)) * has_text[:, None]
    against = VISIBLE * np.where(has_text, visibility, UNKNOWN) + DOUBT / np.sqrt(counts)
    may_be, found = ~_is_personal_or_local(items, spreads, known)[tags], known.copy()
    for _ in range(ROUNDS):
        awards = having @ found.astype(np.float32)
        usual = _saturated(awards).mean()
        beside = np.where(
            found[tags], carrying @ _saturated(awards - 1), carrying @ _saturated(awards)
        )
        company = (beside - counts * usual) / (counts + 2) / (1 - usual)
        others = unit(texts[found[tags]].sum(axis=0) - texts * found[tags, None])
        evidence = company + WORDING * np.vecdot(texts, others) - against
        found[tags] = may_be & (company > 0) & (evidence > LEAST)
    return tags[found[tags]]


def _saturated(awards: Floats) -> Floats:
    return np.asarray(1 - 1 / (1 + awards.clip(0)))


def _is_personal_or_local(items: ItemFeatures, spreads: Floats, known: Mask) -> Mask:
    """A much praised photographer's own words and home town are no awards."""
    taggers = np.diff(items.graph.links(Relation.TAGGING, Kind.TAG, Kind.USER).indptr)
    return np.asarray((taggers == 1) | (spreads < np.nan_to_num(spreads[known]).max() / 4))
