"""Neo4j's jars: the lock that names them, and their checked download into a shared cache."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from platformdirs import user_cache_path

from graph.artifacts import replacing
from graph.errors import HyperlensError
from graph.home import Home
from graph.progress import step
from graph.threads import overlapped

if TYPE_CHECKING:
    import httpx

LOCK = Path(__file__).with_name("jars.lock")
MIRROR = "HYPERLENS_MAVEN_MIRROR"
ATTEMPTS = 3
CONNECTIONS = 8


@dataclass(frozen=True)
class Jar:
    coordinates: str  # group:artifact:version, and :classifier if it has one
    sha256: str

    @property
    def address(self) -> str:
        """Where a Maven repository keeps it."""
        group, artifact, version, *classifier = self.coordinates.split(":")
        name = "-".join([artifact, version, *classifier])
        return f"{group.replace('.', '/')}/{artifact}/{version}/{name}.jar"

    @property
    def path(self) -> Path:
        return cache() / self.address

    def is_cached(self) -> bool:
        return self.is_at(self.path)

    def is_at(self, path: Path) -> bool:
        try:
            return checksum(path.read_bytes()) == self.sha256
        except OSError:
            return False


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def cache() -> Path:
    """The folder of jars that all homes share, laid out as a Maven repository."""
    return Path(os.environ.get("HYPERLENS_JARS") or user_cache_path("hyperlens") / "jars").resolve()


def spare_folder(home: Home) -> Path:
    """Where a home keeps the jars that a read-only cache lacks."""
    return home.server / "jars"


def repository() -> str:
    from jgo.constants import MAVEN_CENTRAL_URL

    return str(os.environ.get(MIRROR) or MAVEN_CENTRAL_URL).rstrip("/")


def locked() -> list[Jar]:
    """The jars of the server and its Browser, in class path order."""
    return [Jar(*line.split()) for line in LOCK.read_text("utf-8").splitlines()]


def fetch(jars: Sequence[Jar], spare: Path | None = None) -> list[Path]:
    """The files of these jars, after downloading those that are absent or damaged.

    They go to the folder `spare` if the shared cache is read-only, as in a container.
    """
    files = {jar: jar.path for jar in jars}
    if absent := [jar for jar in jars if not jar.is_cached()]:
        folder = spare if spare and not _is_writable(cache()) else cache()
        files |= {jar: folder / jar.address for jar in absent}
        if absent := [jar for jar in absent if not jar.is_at(files[jar])]:
            _download_all(absent, folder)
    return list(files.values())


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        return os.access(folder, os.W_OK)
    return False


def _download_all(jars: Sequence[Jar], folder: Path) -> None:
    import httpx

    folder.mkdir(parents=True, exist_ok=True)
    with (
        step("Downloading Neo4j", len(jars)) as advance,
        FileLock(folder / "lock"),
        httpx.Client(base_url=repository(), follow_redirects=True, timeout=20) as client,
    ):
        for _ in overlapped(partial(_download, client, folder), jars, CONNECTIONS):
            advance(1)


def _download(client: "httpx.Client", folder: Path, jar: Jar) -> None:
    import httpx

    path = folder / jar.address
    if jar.is_at(path):  # fetched by another command, while this one waited for the lock
        return
    for _ in range(ATTEMPTS):
        try:
            reply = client.get(jar.address)
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            continue
        if reply.is_success and checksum(reply.content) == jar.sha256:
            with replacing(path) as file:
                file.write(reply.content)
            return
        cause = "its checksum is wrong" if reply.is_success else f"HTTP {reply.status_code}"
    raise HyperlensError(
        f"Could not download {jar.coordinates}: {cause}. Check the connection, set {MIRROR} to a "
        "Maven repository that you can reach, or set NEO4J_URI to use a server of your own."
    )
