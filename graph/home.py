"""The folder that holds one collection's server, caches and models."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from platformdirs import user_data_path

from graph.errors import HyperlensError


@dataclass(frozen=True)
class Home:
    path: Path
    ignores_uri: bool = False  # it has a server of its own even if NEO4J_URI names another

    @classmethod
    def at(cls, path: str | os.PathLike[str] | None = None) -> Self:
        """The home at `path`, else at HYPERLENS_HOME, else in the platform's data folder."""
        chosen = path or os.environ.get("HYPERLENS_HOME") or user_data_path("hyperlens")
        return cls(Path(chosen).expanduser().resolve())

    @property
    def cache(self) -> Path:
        return self.path / "cache"

    @property
    def models(self) -> Path:
        return self.path / "models"

    @property
    def pictures(self) -> Path:
        """Thumbnails and visual descriptors."""
        return self.path / "pictures"

    @property
    def evaluations(self) -> Path:
        """The scores of past evaluations."""
        return self.path / "evaluations.jsonl"

    @property
    def server(self) -> Path:
        """The local Neo4j: its `data`, and settings and logs that are made anew."""
        return self.path / "neo4j"

    @property
    def password_file(self) -> Path:
        return self.path / "password"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only thread or process that saves or purges the home's files. It may be nested."""
        from filelock import FileLock  # a query that saves nothing starts 30 ms sooner

        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.path / "files.lock", is_singleton=True):
            yield

    def password(self) -> str:
        try:
            return self.password_file.read_text("utf-8").strip()
        except OSError as error:
            raise HyperlensError(
                f"Cannot read the database's password from {self.password_file}: "
                f"{error.strerror}. Put that file back; it holds only the password."
            ) from error
