"""Which server holds a home's collection, and what to tell a person when it fails."""

import os
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import unquote

import psutil
from neo4j.exceptions import AuthError, DriverError, Neo4jError

from graph import server
from graph.errors import HyperlensError, InputError
from graph.home import Home
from graph.outage import UnavailableError

NEARLY_FULL = 16 * 2**20  # bytes free
RECHECK = 1.0  # seconds for which a server that is alive is taken to be the home's
_ENDED = (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)


@dataclass(frozen=True)
class Address:
    uri: str
    username: str
    password: str = field(repr=False)
    database: str | None  # None is the server's default
    home: Home | None = None  # if it is that home's own server
    pid: int | None = None


class Locator:
    """Gives `address(home)` in microseconds, for as long as the home's server stays alive."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._last: tuple[Address, psutil.Process, float] | None = None

    def address(self, start: bool = True) -> Address:
        if self._last and not _given_uri(self._home):
            found, process, checked = self._last
            with suppress(psutil.Error):
                if time.monotonic() < checked + RECHECK and process.status() not in _ENDED:
                    return found
        found, self._last = address(self._home, start), None
        if found.pid:
            with suppress(psutil.Error):
                self._last = found, psutil.Process(found.pid), time.monotonic()
        return found


def _given_uri(home: Home) -> str:
    return "" if home.ignores_uri else os.environ.get("NEO4J_URI", "").strip()


def address(home: Home, start: bool = True) -> Address:
    """The server that NEO4J_URI names, or else the home's own, which `start` brings up."""
    uri = _given_uri(home)
    if not uri:
        local = server.start(home) if start else server.status(home)
        if local is None:
            raise UnavailableError(f"The Neo4j of {home.path} is not running. Try again shortly.")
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
        raised = UnavailableError if error.is_retryable() else HyperlensError
        if isinstance(error, DriverError):
            fix = "Check NEO4J_URI, and that the server is running"
            return raised(f"Cannot connect to Neo4j at {to.uri}: {cause}. {fix}.")
        return raised(f"Neo4j at {to.uri} failed: {cause}. See its log.")
    is_full = to.home.path.exists() and shutil.disk_usage(to.home.path).free < NEARLY_FULL
    # After one write that failed, Neo4j refuses everything until it is restarted.
    if code.endswith(("TransactionLogError", "TransactionStartFailed", "DatabaseUnavailable")):
        server.stop(to.home, patience=0)
    if is_full:
        return HyperlensError(f"The disk of {to.home.path} is full. Free some space and run again.")
    return HyperlensError(f"Neo4j failed: {cause}. Run the command again.")


def is_outage(error: HyperlensError) -> bool:
    """Whether what `failure` gave says that the server is away, and not that it refused."""
    cause = error.__cause__
    if isinstance(cause, Neo4jError):
        return cause.is_retryable() or str(cause.code).endswith(".Terminated")
    return isinstance(cause, DriverError)
