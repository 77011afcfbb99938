"""A Tucker model of the user-image-tag tensor: a core, and a factor for each of its modes."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from graph.model import Kind
from ranking.data.arrays import Floats, Ints, Sparse, row_numbers, sparse

MODES = (Kind.USER, Kind.IMAGE, Kind.TAG)
NOISE = 1e-6  # what rounding can leave in a cell that is 0
CHUNK = 2**15  # cells at a time, so that their vectors stay in the processor's cache

Cells = tuple[Ints, Ints, Ints]  # a user, an image and a tag for each cell that is 1
Shape = tuple[int, int, int]


@dataclass(frozen=True, eq=False)
class Tucker:
    """Ŷ = core ×₁ users ×₂ images ×₃ tags, of which only the cells asked for are computed."""

    core: Floats
    users: Floats
    images: Floats
    tags: Floats

    @property
    def factors(self) -> tuple[Floats, Floats, Floats]:
        return self.users, self.images, self.tags

    def of_user(self, user: Floats) -> Floats:
        """The matrix between image and tag vectors, for the user with this vector, or for each."""
        return np.tensordot(user, self.core, 1)

    def of_posts(self, users: Ints, images: Ints, tags: Sparse) -> Floats:
        """Ŷ at the stored cells of `tags`, whose rows are (user, image) posts in order of user."""
        posts = np.empty((len(users), self.tags.shape[1]), np.float32)
        for numbers, spans in runs(users):
            for matrix, span in zip(self.of_user(self.users[numbers]), spans, strict=True):
                posts[span] = self.images[images[span]] @ matrix
        rows, values = row_numbers(tags), np.empty(tags.nnz, np.float32)
        for start in range(0, tags.nnz, CHUNK):
            part = slice(start, start + CHUNK)
            values[part] = np.vecdot(posts[rows[part]], self.tags[tags.indices[part]])
        return values


def runs(numbers: Ints, block: int = 128) -> Iterator[tuple[Ints, list[slice]]]:
    """The distinct values of the sorted `numbers` and where each repeats, a block at a time."""
    distinct, starts = np.unique(numbers, return_index=True)
    spans = [slice(*ends) for ends in pairwise([*starts.tolist(), len(numbers)])]
    for first in range(0, len(spans), block):
        yield distinct[first : first + block], spans[first : first + block]


def posts_of(cells: Cells, shape: Shape) -> tuple[Ints, Ints, Sparse]:
    """The (user, image) pairs that have cells, in order, and a row of tags for each."""
    pairs, post = np.unique(cells[0].astype(np.int64) * shape[1] + cells[1], return_inverse=True)
    users, images = np.divmod(pairs, max(shape[1], 1))
    return users, images, sparse(post, cells[2], (len(pairs), shape[2]))
