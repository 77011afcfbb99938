"""Starting, stopping and asking after a home's server."""

import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from graph.errors import HyperlensError
from graph.home import Home
from graph.progress import step
from graph.server.process import LOOPBACK, POLL, Ports, Server, detached, recognise, search

if TYPE_CHECKING:
    from graph.server.config import Release

USERNAME = "neo4j"
START_PATIENCE = 600  # seconds: after a kill, a large store replays its log first
STOP_PATIENCE = 60
LAUNCHES = 3  # another program can take a port between our choosing it and Neo4j's binding it


@dataclass(frozen=True)
class Status:
    uri: str
    username: str
    password_file: str
    browser: str
    pid: int


def status(home: Home) -> Status | None:
    """Where the home's server answers, or None if it is not running."""
    server = recognise(home, _last_start(home)[0]) or search(home)
    return _status(home, server) if server else None


def start(home: Home, release: "Release | None" = None) -> Status:
    """Start the home's server unless it is running, and wait until it answers."""
    server = recognise(home, _last_start(home)[0])
    if server is None or server.moved:
        with _turn(home):
            server = _bring_up(home, release)
            _record(home).write_text(" ".join(map(str, [server.process.pid, *server.ports])))
    return _status(home, server)


def stop(home: Home, patience: float = STOP_PATIENCE) -> bool:
    """Stop the home's server, by force after `patience` seconds. Tell whether it was running."""
    if not home.server.is_dir():
        return False
    with _turn(home):
        if server := search(home):
            # Commands that arrive meanwhile must wait for their turn, not connect.
            _record(home).unlink(missing_ok=True)
            server.end(0 if server.moved else patience)
            _record(home).write_text(" ".join(map(str, [0, *server.ports])))
    return server is not None


def _bring_up(home: Home, release: "Release | None") -> Server:
    from graph.server.config import Release, free_ports, prepare

    server = search(home)
    if server and server.moved:  # it would write its next files to the old place
        server.end(0)
    elif server and _comes_up(home, server):
        return server
    for _ in range(LAUNCHES):
        command = prepare(home, free_ports(_last_start(home)[1]), release or Release())
        with _log(home).open("wb") as log:
            child = subprocess.Popen(
                command,
                cwd=home.server,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **detached(),
            )
        threading.Thread(target=child.wait, daemon=True).start()  # so that it leaves no zombie
        while not (server := recognise(home, child.pid)) and child.returncode is None:
            time.sleep(POLL)
        if server and _comes_up(home, server):
            return server
        cause = _last_words(home)
        if "already in use" not in cause:
            break
    raise HyperlensError(f"Neo4j did not start: {cause}. Its log is {_log(home)}.")


def _comes_up(home: Home, server: Server) -> bool:
    deadline = time.monotonic() + START_PATIENCE
    with step("Starting Neo4j"):
        while server.is_alive():
            if server.is_listening():
                return True
            if time.monotonic() > deadline:
                raise HyperlensError(f"Neo4j is still starting. Its log is {_log(home)}.")
            time.sleep(2 * POLL)
    return False


@contextmanager
def _turn(home: Home) -> Iterator[None]:
    """Be the only command that starts or stops this server."""
    from filelock import FileLock

    try:
        home.server.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(home.server / "lock"):
            yield
    except OSError as error:
        raise HyperlensError(f"Cannot run Neo4j in {home.path}: {error}.") from error


def _status(home: Home, server: Server) -> Status:
    bolt, http = (f"{LOOPBACK}:{port}" for port in server.ports)
    browser = f"http://{http}/browser/"
    return Status(f"bolt://{bolt}", USERNAME, str(home.password_file), browser, server.process.pid)


def _record(home: Home) -> Path:
    """Holds the pid and ports of the last server that came up."""
    return home.server / "pid"


def _last_start(home: Home) -> tuple[int, Ports]:
    try:
        pid, bolt, http = map(int, _record(home).read_text().split())
    except (OSError, ValueError):
        return 0, Ports()
    return pid, Ports(bolt, http)


def _log(home: Home) -> Path:
    return home.server / "console.log"


def _last_words(home: Home) -> str:
    """The deepest cause in the log of a server that ended."""
    lines = _log(home).read_text("utf-8", errors="replace").strip().splitlines()
    causes = [line for line in lines if line.startswith("Caused by") or " ERROR " in line]
    return (causes or lines or ["it wrote nothing, as when the disk is full"])[-1].rstrip(".")
