"""Photo recommendation and personalised image search on a Neo4j hypergraph."""

import os
from typing import TYPE_CHECKING

from graph.errors import HyperlensError, InputError

if TYPE_CHECKING:
    from hyperlens.api.collection import Collection

__all__ = ["HyperlensError", "InputError", "open"]


def open(home: str | os.PathLike[str] | None = None) -> "Collection":
    """The collection in `home`, by default HYPERLENS_HOME or the platform's data folder."""
    from graph.home import Home
    from hyperlens.api.collection import Collection
    from hyperlens.api.workspace import Workspace

    return Collection(Workspace(Home.at(home)))
