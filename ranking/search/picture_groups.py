"""Headings for results that nobody has described: a predicted tag, or a photo like them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from graph.model import Kind
from ranking.data.arrays import Ints, Mask
from ranking.data.state import State
from ranking.data.tagger import is_no_praise, predicted_tags
from ranking.data.text_index import words_of
from ranking.lists.answers import Result
from ranking.search.labels import Label, readability, restates
from ranking.search.matching import Match

SURE = 0.6  # the probability from which a predicted tag may head a photo
PREDICTED = 0.6  # the quality of such a label, which is too little to head one photo alone
ALIKE, FEWEST = 0.8, 3  # the least cosine with the photo that names a group, and its least size


def with_predicted(
    state: State, found: Match, labels: list[Label], images: Ints, results: Sequence[Result]
) -> list[Label]:
    """A label is also true of the images that show its tag. Awards head nothing."""
    tags, sure = state.vertices(Kind.TAG), (predicted_tags(state, images) >= SURE).tocsc()
    praise = set(tags.ids(np.flatnonzero(~is_no_praise(state)).tolist()))
    words = {label.term: label for label in labels if label.word and label.word not in praise}
    numbers = np.flatnonzero(np.diff(sure.indptr)).tolist()
    for number, tag in zip(numbers, tags.ids(numbers), strict=True):
        if restates(term := "".join(words_of(tag)), found):
            continue
        tagged = np.array([tag in result.tags for result in results])
        label = words.get(term) or Label(term, tag, tag, tagged, 0)
        having = label.having | sure[:, [number]].toarray().ravel()
        quality = max(label.quality, PREDICTED * readability(label.text))
        words[term] = replace(label, having=having, quality=quality)
    return [*(label for label in labels if not label.word), *words.values()]


def look_alike_groups(
    state: State, images: Ints, results: Sequence[Result], left: Mask
) -> Iterator[tuple[Label, Mask]]:
    """Groups of the results that are `left`, each around the photo with most look-alikes."""
    rows, left = state.pictures.rows(images), left.copy()
    alike = rows @ rows.T >= ALIKE
    while (sizes := alike[:, left].sum(axis=1) * left).max() >= FEWEST:
        centre = results[int(sizes.argmax())]
        members = alike[sizes.argmax()] & left
        if members.all():  # it would set nothing apart
            return
        left &= ~members
        title = f"Like “{centre.title}”" if centre.title else f"Like image {centre.id}"
        yield Label("", title, None, members, 0), members
