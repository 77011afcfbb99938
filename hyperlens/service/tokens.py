"""Who may call the service: the application's tokens, and those that may only read."""

import hashlib
import hmac
import os
import re
import secrets
from collections.abc import Iterable
from enum import IntEnum
from pathlib import Path

from graph.artifacts import replacing
from graph.errors import InputError
from graph.home import Home

API_VARIABLE, READ_VARIABLE = "HYPERLENS_API_TOKEN", "HYPERLENS_READ_TOKEN"


class Access(IntEnum):
    """What a caller may do. Each level includes those below it."""

    NONE = 0
    READ = 1
    APP = 2  # the web app, with the feedback that it can store
    WRITE = 3
    FORGET = 4


class Tokens:
    """Keeps only hashes, which are all of one length, so a comparison's time tells nothing."""

    def __init__(self, full: Iterable[str], read: Iterable[str], source: str) -> None:
        self.source = source  # where an operator finds the application's token
        self._known = [
            (hashlib.sha256(os.fsencode(token)).digest(), access)
            for tokens, access in ((full, Access.FORGET), (read, Access.READ))
            for token in tokens
        ]

    def access(self, authorization: bytes) -> Access:
        """What the value of an Authorization header allows."""
        scheme, _, token = authorization.partition(b" ")
        if scheme.lower() != b"bearer":
            return Access.NONE
        given = hashlib.sha256(token.strip()).digest()
        matches = [access for known, access in self._known if hmac.compare_digest(known, given)]
        return max(matches, default=Access.NONE)


def tokens_of(home: Home) -> Tokens:
    """The tokens in the environment, or else in the home's file, which is made if it is missing."""
    full, read = (_listed(os.environ.get(name, "")) for name in (API_VARIABLE, READ_VARIABLE))
    source = API_VARIABLE
    if not full:
        file = home.path / "api-token"
        with home.locked():  # two services that start together must agree
            full, source = _stored(file), str(file)
    if set(full) & set(read):
        raise InputError(f"A token of {READ_VARIABLE} is also in {source}. Give each its own.")
    return Tokens(full, read, source)


def _stored(file: Path) -> list[str]:
    if file.exists() and (tokens := _listed(file.read_text("utf-8-sig"))):
        if file.stat().st_mode & 0o077:
            file.chmod(0o600)
        return tokens
    token = secrets.token_urlsafe(32)
    with replacing(file) as draft:
        draft.write(f"{token}\n".encode())
    return [token]


def _listed(text: str) -> list[str]:
    return re.findall(r"[^,\s]+", text)
