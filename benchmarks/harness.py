"""Timing, scratch homes, the public collections, and the page that a benchmark writes."""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from platformdirs import user_cache_path

from graph.model import FORMAT
from ranking.training.staleness import LAYOUT

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("HYPERLENS_DATA", ROOT.parent / "shared" / "data"))
os.environ.pop("NEO4J_URI", None)  # benchmarks fill and empty databases, so only their own
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command would compile its modules again
os.environ["HYPERLENS_VISION_MODEL"] = "none"  # a benchmark that embeds pictures names its model
HYPERLENS = str(Path(sys.executable).with_name("hyperlens"))


def seconds(job: Callable[[], object], repeat: int = 1) -> float:
    """The shortest wall time of `repeat` runs."""
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def run(*command: object) -> tuple[float, float]:
    """Run a program to its end, and give its seconds and its peak memory in GB."""
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


@contextmanager
def scratch_home(copy_of: Path | None = None) -> Iterator[Path]:
    """A new home with its server running, which is stopped and removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="hyperlens-") as folder:
        if copy_of:
            shutil.copytree(copy_of, folder, dirs_exist_ok=True)
        try:
            run(HYPERLENS, "db", "start", "--home", folder)
            yield Path(folder)
        finally:
            run(HYPERLENS, "db", "stop", "--home", folder)


@contextmanager
def trained_home(source: Path) -> Iterator[Path]:
    """A scratch home with the tables in `source` loaded and trained, and its server running.

    It is a copy of one that is kept in the user's cache folder, so a benchmark may write to it.
    That one is made again when the tables or the stored formats change.
    """
    files = [(file.name, file.stat().st_size) for file in sorted(source.iterdir())]
    version = hashlib.sha256(repr([files, FORMAT, LAYOUT]).encode()).hexdigest()[:8]
    kept = user_cache_path("hyperlens") / "homes" / f"{source.name}-{version}"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        with scratch_home() as home, tempfile.TemporaryDirectory(dir=kept.parent) as draft:
            for verb in (["load", source], ["train"], ["db", "stop"]):
                run(HYPERLENS, *verb, "--home", home)
            shutil.copytree(home, Path(draft, "home"))
            Path(draft, "home").rename(kept)
    with scratch_home(copy_of=kept) as home:
        run(HYPERLENS, "info", "--home", home)  # which exports the graph and caches it
        yield home


@dataclass(frozen=True)
class Verdict:
    """A figure beside its target. The output says whether it is met; a page gives the figure."""

    value: float
    target: float
    at_most: bool

    def __str__(self) -> str:
        met = self.value <= self.target if self.at_most else self.value >= self.target
        bound = f"{'≤' if self.at_most else '≥'} {self.target:g}"
        return f"{self.value:.3g} ({bound}: {'met' if met else 'MISSED'})"


def verdict(value: float, target: float, at_most: bool = False) -> Verdict:
    return Verdict(float(value), target, at_most)


@dataclass
class Page:
    """docs/benchmarks/NAME.md: the module's docstring as the method, then its tables."""

    name: str
    method: str | None
    sections: list[str] = field(default_factory=list)

    def table(self, title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        figures = [[c.value if isinstance(c, Verdict) else c for c in row] for row in rows]
        self.sections.append(_markdown(title, header, figures))
        print(_markdown(title, header, rows), end="\n\n", flush=True)

    def write(self) -> None:
        title, _, method = (self.method or self.name).partition("\n")
        machine = (
            f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores, "
            f"{psutil.virtual_memory().total / 2**30:.0f} GB, Python {platform.python_version()}"
        )
        source = f"Measured by `uv run --group peers python -m benchmarks.{self.name}`: {machine}."
        parts = [f"# {title.rstrip('.')}", method.strip(), source, *self.sections]
        page = ROOT / "docs" / "benchmarks" / f"{self.name}.md"
        page.write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def _markdown(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return f"## {title}\n\n" + "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return str(value)
