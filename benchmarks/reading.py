"""Reading, cleaning and clustering.

A generated collection of a million taggings on 200,000 positioned images, as CSV files, becomes a
snapshot: every table is read and checked, tags are cleaned and merged, and the positions are
clustered and named. No database is involved. The yardstick is a loop over the same files with
Python's `csv.DictReader` that does nothing with the rows.

Each time is the shortest of three, after a run on a tiny collection has imported the libraries and
compiled the kernels. The memory is the peak of a new process that does the job once.
"""

import csv
import sys
from pathlib import Path

import polars as pl

from benchmarks import generated
from benchmarks.harness import Page, run, seconds, verdict
from graph.snapshot import Snapshot
from loaders.merge import merge
from loaders.sources import read
from loaders.tables import Tables


def loop(folder):
    for path in folder.glob("*.csv"):
        with path.open(newline="", encoding="utf-8") as file:
            for _ in csv.DictReader(file):
                pass


def ours(folder):
    return merge(Snapshot(), read([Path(folder)]))


def main(quick):
    folder = generated.million(0.002 if quick else 1.0)
    # First, as a child's peak memory starts from its parent's.
    job = "import sys; from benchmarks.reading import ours; ours(sys.argv[1])"
    _, memory = run(sys.executable, "-c", job, folder)
    ours(generated.million(0.002))
    yardstick, whole = seconds(lambda: loop(folder), 3), seconds(lambda: ours(folder), 3)
    page = Page("reading", __doc__)
    page.table(
        "From files to a snapshot",
        ["csv.DictReader, s", "Hyperlens, s", "ratio", "peak memory, GB"],
        [[yardstick, whole, verdict(whole / yardstick, 3, True), verdict(memory, 2, True)]],
    )
    tables = read([folder])
    snapshot = merge(Snapshot(), tables)
    more = Tables({"images": tables.frames["images"].head(100).with_columns(pl.col("image") + "+")})
    steps = {
        "read and check": lambda: read([folder]),
        "merge into an empty collection": lambda: merge(Snapshot(), tables),
        "merge the same tables again": lambda: merge(snapshot, tables),
        "merge 100 more photos": lambda: merge(snapshot, more),
    }
    page.table("The steps", ["step", "s"], [[name, seconds(job, 3)] for name, job in steps.items()])
    if not quick:
        page.write()


if __name__ == "__main__":
    main("--quick" in sys.argv)
