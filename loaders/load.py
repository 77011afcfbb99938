"""Loads sources into the graph: everything is read and checked before anything is written."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from graph.artifacts import replacing
from graph.formulas import escape_formula
from graph.home import Home
from graph.model import Settings
from graph.snapshot import Snapshot
from graph.store import Changes, Store
from loaders import manifest
from loaders.checks import checked
from loaders.flickr.migration import migrate, with_accounts
from loaders.merge import MergeOptions, merge_and_count
from loaders.merging.sync import ask
from loaders.sources import read
from loaders.tables import BadRow, ReadOptions, Tables, table
from loaders.visibility import without_unshown_pictures
from loaders.visual.links import link

BAD_ROWS_FILE = "bad-rows.csv"


@dataclass(frozen=True)
class LoadReport:
    rows: Mapping[str, int]  # read, by table
    notes: tuple[str, ...]  # how each file and column was read
    passed_over: tuple[str, ...]
    withheld: int  # images left out as private or forgotten
    bad_rows: int
    bad_rows_file: Path | None
    settings: Settings
    changes: Changes
    embedded: int = 0  # pictures


def load(
    store: Store,
    home: Home,
    sources: Sequence[Path] | Tables,
    reading: ReadOptions | None = None,
    merging: MergeOptions | None = None,
    visual: bool = True,
) -> LoadReport:
    options = replace(merging or MergeOptions(), added_members=store.added_members)
    tables = (
        checked(sources, "the tables") if isinstance(sources, Tables) else read(sources, reading)
    )
    embeddings = table("embeddings", tables.frames.get("embeddings", pl.DataFrame()))
    bad_rows_file = _keep_bad_rows(home, tables.bad_rows)
    if options.sync and tables.bad_rows:
        ask(
            options.confirm, f"The sync would treat the skipped rows in {bad_rows_file} as removed."
        )
    outcomes = []
    is_old_export = not isinstance(sources, Tables) and any(map(manifest.has_format_1, sources))

    def change(stored: Snapshot) -> Snapshot:
        outcomes.append(merge_and_count(stored, tables, options))
        merged = without_unshown_pictures(outcomes[-1].snapshot)
        return link(with_accounts(merged) if is_old_export else merged, home, embeddings, visual)

    migrate(store)
    changes = store.update(change)
    return LoadReport(
        rows={name: frame.height for name, frame in tables.frames.items()},
        notes=tables.notes + outcomes[-1].notes,
        passed_over=tables.passed_over,
        withheld=outcomes[-1].withheld,
        bad_rows=len(tables.bad_rows),
        bad_rows_file=bad_rows_file,
        settings=outcomes[-1].snapshot.settings,
        changes=changes,
    )


def _keep_bad_rows(home: Home, rows: Sequence[BadRow]) -> Path | None:
    if not rows:
        return None
    path = home.path / BAD_ROWS_FILE
    with replacing(path) as file, io.TextIOWrapper(file, "utf-8", "replace", newline="") as text:
        writer = csv.writer(text)
        writer.writerow(BadRow._fields)
        writer.writerows(row._replace(text=escape_formula(row.text)) for row in rows)
    return path
