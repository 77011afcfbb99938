"""The local Neo4j server of a home."""

from graph.server.control import Status, start, status, stop

__all__ = ["Status", "start", "status", "stop"]
