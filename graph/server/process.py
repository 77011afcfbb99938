"""A home's server as a process: detaching it, and recognising it among the machine's others."""

import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from graph.home import Home

LOOPBACK = "127.0.0.1"
POLL = 0.05  # seconds
_PORTS = "-Dhyperlens.ports="
_DETACHED_PROCESS, _CREATE_NEW_PROCESS_GROUP = 0x8, 0x200  # `subprocess` has these only on Windows


class Ports(NamedTuple):
    bolt: int = 0
    http: int = 0

    @property
    def argument(self) -> str:
        """Marks the command line of a server, which can then be found with no file to go by."""
        return f"{_PORTS}{self.bolt},{self.http}"


@dataclass(frozen=True)
class Server:
    process: psutil.Process
    ports: Ports
    moved: bool  # its home is no longer where it was at the start

    def is_alive(self) -> bool:
        with suppress(psutil.Error):
            return self.ports.argument in self.process.cmdline()
        return False

    def is_listening(self) -> bool:
        with suppress(psutil.Error):
            sockets = self.process.net_connections("tcp")
            return {*self.ports} <= {s.laddr.port for s in sockets if s.status == "LISTEN"}
        return False

    def end(self, patience: float) -> None:
        """Ask it to stop, and kill it after `patience` seconds. Neo4j loses no commit by that."""
        deadline = time.monotonic() + patience
        with suppress(psutil.NoSuchProcess):
            if patience:
                self.process.terminate()
            while self.is_alive():
                if time.monotonic() >= deadline:
                    self.process.kill()
                time.sleep(POLL)
            # It has lost its command line by now, but holds its ports until its last thread ends.
            while self.process.is_running() and (
                self.process.status() != psutil.STATUS_ZOMBIE or self.process.num_threads() > 1
            ):
                time.sleep(POLL)


def detached() -> dict[str, Any]:
    """The arguments of `Popen` for a process that outlives its console and Ctrl-C."""
    if sys.platform == "win32":
        return {"creationflags": _DETACHED_PROCESS | _CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


def recognise(home: Home, pid: int) -> Server | None:
    """The process `pid`, if it is this home's server.

    A server is known by its working directory, which follows a home that is moved and stays
    behind when one is copied. A pid that has passed to another process fails the same test.
    """
    with suppress(psutil.Error, OSError, ValueError):
        process = psutil.Process(pid)
        words = process.cmdline()
        for word in words:
            if word.startswith(_PORTS) and Path(process.cwd()).samefile(home.server):
                ports = Ports(*map(int, word.removeprefix(_PORTS).split(",")))
                return Server(process, ports, moved=f"--home-dir={home.server}" not in words)
    return None


def search(home: Home) -> Server | None:
    return next(filter(None, (recognise(home, pid) for pid in psutil.pids())), None)
