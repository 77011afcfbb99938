"""Signing in from a browser: one-time links, the sessions that they open, and their cookie.

Each link and session is an empty file in the home, named by the hash of its secret. So a command
can make a link for a running service, a session outlasts a restart, and deleting a file ends it.
"""

import hashlib
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

from graph.errors import InputError
from graph.home import Home

SIGN_IN_PATH = "/sign-in"
LINK_SECONDS, SESSION_SECONDS = 3600, 30 * 86_400


@dataclass(frozen=True)
class _Secrets:
    """Secrets of one kind, which expire."""

    folder: Path
    seconds: int

    def issue(self) -> str:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for file in self.folder.iterdir():
            if not self._is_fresh(file):
                file.unlink(missing_ok=True)
        secret = secrets.token_urlsafe(24)
        self._file(secret).touch(0o600)
        return secret

    def __contains__(self, secret: str) -> bool:
        return self._is_fresh(self._file(secret))

    def withdraw(self, secret: str) -> bool:
        """Whether it was valid. Of several who try at once, only one is told so."""
        with suppress(FileNotFoundError):
            was_valid = secret in self
            self._file(secret).unlink()
            return was_valid
        return False

    def _is_fresh(self, file: Path) -> bool:
        with suppress(FileNotFoundError):
            return time.time() < file.stat().st_mtime + self.seconds
        return False

    def _file(self, secret: str) -> Path:
        return self.folder / hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Sessions:
    def __init__(self, home: Home) -> None:
        self._home, folder = home, home.path / "sign-ins"
        self._links = _Secrets(folder / "links", LINK_SECONDS)
        self._sessions = _Secrets(folder / "sessions", SESSION_SECONDS)
        self._addresses = folder / "addresses"

    @contextmanager
    def offered_at(self, address: str) -> Iterator[None]:
        """Note where a service listens, for `link`."""
        self._addresses.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = self._addresses / str(urlsplit(address).port)
        file.write_text(address, "utf-8")
        try:
            yield
        finally:
            file.unlink(missing_ok=True)

    def link(self, address: str | None = None) -> str:
        """A link that signs in once, by default at the home's service that was started last."""
        if address is None:
            if not (files := list(self._addresses.glob("*"))):
                raise InputError(
                    f"No service is running on {self._home.path}. Start one with `hyperlens serve`."
                )
            address = max(files, key=lambda file: file.stat().st_mtime).read_text("utf-8")
        return f"{address}{SIGN_IN_PATH}?code={self._links.issue()}"

    def open(self, code: str) -> str | None:
        """Use up a link's code, for the secret of a new session."""
        return self._sessions.issue() if self._links.withdraw(code) else None

    def close(self, session: str) -> None:
        self._sessions.withdraw(session)

    def of(self, request: HTTPConnection) -> str | None:
        """The session that a request may act in."""
        session = request.cookies.get(cookie_name(request))
        return session if session and _is_own(request) and session in self._sessions else None


def cookie_name(request: HTTPConnection) -> str:
    """A browser has one jar for all the ports of a host, so the name tells services apart."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"hyperlens-{port}" if port.isascii() and port.isdecimal() else "hyperlens"


def _is_own(request: HTTPConnection) -> bool:
    """Whether one of the service's own pages sent it, or a person typed its address.

    SameSite does not settle that, since another port of the same host is the same site.
    """
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        return site in ("same-origin", "none")
    # Over plain HTTP, browsers send that header to loopback alone.
    if sender := headers.get("origin") or headers.get("referer"):
        return sender.split("/")[2:3] == [headers.get("host")]
    return request.scope["method"] in ("GET", "HEAD")
