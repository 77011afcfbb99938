"""A collection in Neo4j: reading it whole, writing differences, and storing results."""

from graph.store.address import Address, address
from graph.store.difference import Changes
from graph.store.store import Store

__all__ = ["Address", "Changes", "Store", "address"]
