"""Which server holds a home's collection, and what to tell a person when it fails."""

import os
import shutil
from dataclasses import dataclass, field
from urllib.parse import unquote

from neo4j.exceptions import AuthError, DriverError, Neo4jError

from graph import server
from graph.errors import HyperlensError, InputError
from graph.home import Home

NEARLY_FULL = 16 * 2**20  # bytes free


@dataclass(frozen=True)
class Address:
    uri: str
    username: str
    password: str = field(repr=False)
    database: str | None  # None is the server's default
    home: Home | None = None  # if it is that home's own server
    pid: int | None = None


def address(home: Home) -> Address:
    """The server that NEO4J_URI names, or else the home's own, which is started if need be."""
    uri = os.environ.get("NEO4J_URI", "").strip()
    if not uri:
        local = server.start(home)
        return Address(local.uri, local.username, home.password(), "neo4j", home, local.pid)
    # Not urlsplit: it would cut a password at "/" or "#", and show the rest as the host.
    scheme, separator, rest = uri.partition("://") if "://" in uri else ("", "", uri)
    credentials, _, host = rest.rpartition("@")
    username, _, password = credentials.partition(":")
    return Address(
        scheme + separator + host,
        os.environ.get("NEO4J_USERNAME") or unquote(username) or "neo4j",
        os.environ.get("NEO4J_PASSWORD") or unquote(password),
        os.environ.get("NEO4J_DATABASE") or None,
    )


def failure(to: Address, error: Neo4jError | DriverError) -> HyperlensError:
    """The driver's error in our words: a cause, and then a fix."""
    code = str(error.code) if isinstance(error, Neo4jError) else ""
    cause = str(error.message if isinstance(error, Neo4jError) else error).partition("\n")[0]
    cause = cause.rstrip(".") or type(error).__name__
    if isinstance(error, AuthError) or code.endswith("AuthenticationRateLimit"):
        source = to.home.password_file if to.home else "NEO4J_USERNAME and NEO4J_PASSWORD"
        return InputError(
            f"Neo4j at {to.uri} refused the password of {to.username} (authentication failed). "
            f"Check {source}."
        )
    if code.endswith("DatabaseNotFound"):
        return InputError(f"Neo4j at {to.uri} has no database {to.database}. Check NEO4J_DATABASE.")
    if to.home is None:
        if isinstance(error, DriverError):
            fix = "Check NEO4J_URI, and that the server is running"
            return HyperlensError(f"Cannot connect to Neo4j at {to.uri}: {cause}. {fix}.")
        return HyperlensError(f"Neo4j at {to.uri} failed: {cause}. See its log.")
    is_full = to.home.path.exists() and shutil.disk_usage(to.home.path).free < NEARLY_FULL
    # After one write that failed, Neo4j refuses everything until it is restarted.
    if code.endswith(("TransactionLogError", "TransactionStartFailed", "DatabaseUnavailable")):
        server.stop(to.home, patience=0)
    if is_full:
        return HyperlensError(f"The disk of {to.home.path} is full. Free some space and run again.")
    return HyperlensError(f"Neo4j failed: {cause}. Run the command again.")
