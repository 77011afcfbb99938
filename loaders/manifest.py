"""What an export holds beside its tables: settings, hashes and the vertices of no table."""

import json
from dataclasses import asdict
from pathlib import Path

import polars as pl

from graph.errors import InputError
from graph.model import FORMAT, Settings
from graph.snapshot import VERTICES, Snapshot
from loaders.tables import conform

FILE, VERTICES_FILE = "hyperlens.json", "vertices.parquet"


def write(folder: Path, saved: Snapshot) -> None:
    saved.vertices.write_parquet(folder / VERTICES_FILE)
    contents = {
        "format": FORMAT,
        "settings": asdict(saved.settings),
        "private": sorted(saved.private),
        "forgotten": sorted(saved.forgotten),
    }
    (folder / FILE).write_text(json.dumps(contents, indent=2) + "\n", "utf-8")


def read(folder: Path) -> Snapshot | None:
    """What was saved, if `folder` is an export."""
    path = folder / FILE
    if not path.is_file():
        return None
    try:
        contents = json.loads(path.read_bytes())
        if contents["format"] > FORMAT:
            raise InputError(
                f"{folder} has the newer format {contents['format']}. Upgrade Hyperlens."
            )
        return Snapshot(
            conform(pl.read_parquet(folder / VERTICES_FILE, glob=False), VERTICES),
            settings=Settings(**contents["settings"]),
            private=frozenset(contents["private"]),
            forgotten=frozenset(contents["forgotten"]),
        )
    except (ValueError, TypeError, KeyError, pl.exceptions.PolarsError) as error:
        raise InputError(f"The export in {folder} is damaged ({error!r}). Export again.") from None
