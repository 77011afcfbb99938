"""Photo recommendation and personalised image search on a Neo4j hypergraph."""

import os
from typing import TYPE_CHECKING, Literal, overload

from graph.errors import HyperlensError, InputError
from graph.outage import UnavailableError

if TYPE_CHECKING:
    from hyperlens.api.collection import Collection
    from hyperlens.api.live.collection import LiveCollection

__all__ = ["HyperlensError", "InputError", "UnavailableError", "open"]

_Folder = str | os.PathLike[str] | None


@overload
def open(home: _Folder = None, *, live: Literal[True]) -> "LiveCollection": ...
@overload
def open(home: _Folder = None, *, live: bool = False) -> "Collection": ...
def open(home: _Folder = None, *, live: bool = False) -> "Collection":
    """The collection in `home`, by default HYPERLENS_HOME or the platform's data folder.

    Any write by anyone counts in the next call. A `live` one instead answers from memory and never
    waits for an export or for training. It follows the graph in the background until it is closed.
    """
    from graph.home import Home
    from hyperlens.api.collection import Collection
    from hyperlens.api.workspace import Workspace

    if live:
        from hyperlens.api.live.collection import LiveCollection

        return LiveCollection(Home.at(home))
    return Collection(Workspace(Home.at(home)))
