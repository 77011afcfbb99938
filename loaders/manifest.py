"""What an export holds beside its tables: settings, hashes, and what fits no table."""

import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

import polars as pl

from graph.errors import InputError
from graph.model import FORMAT, Settings
from graph.snapshot import HYPEREDGES, VERTICES, Snapshot
from loaders.tables import conform

FILE, VERTICES_FILE = "hyperlens.json", "vertices.parquet"
UNFINISHED = ".export-unfinished"  # in the folder while its files are being replaced
_HYPEREDGES = pl.Schema({**HYPEREDGES, "at": pl.Int64()})  # JSON has no times


def write(folder: Path, saved: Snapshot) -> None:
    saved.vertices.drop("picture_key").write_parquet(folder / VERTICES_FILE)
    contents = {
        "format": FORMAT,
        "settings": asdict(saved.settings),
        "private": sorted(saved.private),
        "forgotten": sorted(saved.forgotten),
        "undated": {kind: at.isoformat() for kind, at in sorted(saved.undated.items())},
        "hyperedges": saved.hyperedges.cast(_HYPEREDGES).to_dicts(),
    }
    (folder / FILE).write_text(json.dumps(contents, indent=2) + "\n", "utf-8")


def has_format_1(folder: Path) -> bool:
    """Whether a source that has been read is an export of the first release."""
    return (folder / FILE).is_file() and json.loads((folder / FILE).read_bytes())["format"] == 1


def read(folder: Path) -> Snapshot | None:
    """What was saved, if `folder` is an export. One of format 1 lacks the last two entries."""
    path = folder / FILE
    if (folder / UNFINISHED).is_file():
        raise InputError(f"The export to {folder} was cut short. Export again.")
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
            pl.DataFrame(contents.get("hyperedges"), _HYPEREDGES).cast(HYPEREDGES),
            undated={k: datetime.fromisoformat(t) for k, t in contents.get("undated", {}).items()},
            settings=Settings(**contents["settings"]),
            private=frozenset(contents["private"]),
            forgotten=frozenset(contents["forgotten"]),
        )
    except (ValueError, TypeError, KeyError, pl.exceptions.PolarsError) as error:
        raise InputError(f"The export in {folder} is damaged ({error!r}). Export again.") from None
