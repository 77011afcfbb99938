"""The error for a database that is away, which a service may answer with 503."""

from graph.errors import HyperlensError


class UnavailableError(HyperlensError):
    """Neo4j cannot be reached for now. The same call may succeed later."""
