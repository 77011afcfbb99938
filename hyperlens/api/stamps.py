"""The stamp of a stored list, which tells whether the list is up to date.

It has three words: a digest of the owner's own data, a digest of the options and of the new
uploads that fit the owner, and the run that made the list.
"""

import hashlib

import polars as pl

from ranking.data.state import State
from ranking.engine import Ranker
from ranking.precompute import new_upload_digests

# For a table with the `stored` stamps and the owners' present `digest`.
HAS_SAME_DATA = pl.col("stored").str.starts_with(pl.col("digest") + " ")


def starts(owners: pl.DataFrame, ranker: Ranker, state: State) -> pl.Series:
    """For each owner and its `digest`, the stamp of an up-to-date list, without the run."""
    options = options_digest(ranker) + new_upload_digests(ranker, owners, state)
    return owners["digest"] + " " + options + " "


def options_digest(ranker: Ranker) -> str:
    selection = ranker.selection
    among = b"" if selection.among is None else selection.among.tobytes()
    others = (ranker.method.name, ranker.parameters, vars(selection) | {"among": None, "now": None})
    return hashlib.blake2b(repr(others).encode() + among, digest_size=6).hexdigest()


def options_in(stamp: str) -> str | None:
    """The `options_digest` in a stamp."""
    parts = stamp.split()
    return parts[1].partition("+")[0] if len(parts) == 3 else None
