"""Every command at the size of NUS-WIDE, and at a tenth of it.

The generated collection has 269,648 images, 50,000 users and 2 million taggings, one owner with a
quarter of the photos and one place with 50,000. Each step runs once as a command, in a new process
with the server up, and once as a call in one long-lived Python process on a home of its own. Memory
is the peak of the Python side; for a call it includes what earlier calls keep. A query is timed
after a first one of its kind. `train` and `evaluate` run only as commands, and the Python
process uses the models that the command trained.

Ten times the data may cost 13 times the time for a load, a training or a single query.
"""

import csv
import multiprocessing
import shutil
import sys
import tempfile
import threading
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

import psutil

import hyperlens
from benchmarks import generated
from benchmarks.harness import HYPERLENS, Page, run, scratch_home, seconds, verdict
from graph.home import Home

LINEAR, MOST_GB = 13, 4


@dataclass(frozen=True)
class Step:
    """A verb with its arguments, which is both a command and a call."""

    verb: str
    arguments: tuple = ()
    options: dict = field(default_factory=dict)
    note: str = ""
    is_query: bool = False
    in_python: bool = True

    @property
    def title(self):
        method = f" --method {self.options['method']}" if "method" in self.options else ""
        return f"`{self.verb}{method}` {self.note}".strip()

    def command(self, home):
        options = [
            f"--{name}={value}"
            for name, given in self.options.items()
            for value in (given if isinstance(given, list) else [given])
        ]
        sure = ["--yes"] if self.verb == "forget" else []
        return run(HYPERLENS, *self.verb.split(), *self.arguments, *options, *sure, "--home", home)

    def call(self, collection):
        verb = getattr(collection, self.verb.replace(" ", "_"))
        with Peak() as peak:
            return seconds(partial(verb, *self.arguments, **self.options)), peak.gigabytes()


class Peak(threading.Thread):
    """Watches this process's memory."""

    def __enter__(self):
        self.most, self.stop = 0, threading.Event()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop.set()

    def run(self):
        while not self.stop.wait(0.02):
            self.gigabytes()

    def gigabytes(self):
        self.most = max(self.most, psutil.Process().memory_info().rss)
        return self.most / 2**30


def steps(source, folder):
    with (source / "taggings.csv").open() as lines:
        taggings = [row for row in islice(csv.reader(lines), 1, 20_000) if row[0] != "u0"]
    (user, image, tag), taggers = taggings[0], (row[0] for row in taggings)
    rows = "".join(f"new{i},{user},48.{i:03},11.5,{tag}\n" for i in range(100))
    (more := folder / "images.csv").write_text("image,owner,lat,lon,tags\n" + rows)
    query, asker = partial(Step, is_query=True), {"user": user}
    return [
        Step("load", (source,)),
        Step("load", (source,), note="again"),
        Step("train", in_python=False),
        *(query("recommend", (), asker | {"method": m}) for m in ("blend", "irh", "qgso")),
        query("recommend", (), {"user": "u0"}, "for the largest owner"),
        query("recommend", (), {"near": "37.9715,23.7257"}, "for the largest place"),
        *(query("search", (tag,), asker | {"method": m}) for m in ("blend", "hosvd", "rmtf")),
        query("suggest tags", (), asker | {"image": image}),
        query("suggest friends", (), asker),
        query("suggest groups", (), asker),
        query("suggest place", (), {"image": image}),
        query("similar", (image,)),
        query("topics", (), asker),
        query("cypher", ("MATCH (i:Image) RETURN count(i)",)),
        Step("info"),
        Step("export", (folder / "export",)),
        Step("rank", (), {"user": list(dict.fromkeys(taggers))[:1000]}, "for 1,000 users"),
        Step(
            "evaluate", (), {"protocol": "favorites", "queries": 500}, "one protocol", False, False
        ),
        Step("load", (more,), note="100 more photos"),
        Step("recommend", (), asker, "after that"),
        Step("forget", (), {"image": image}),
    ]


def as_commands(source, models):
    with scratch_home() as home, tempfile.TemporaryDirectory() as folder:
        for step in steps(source, Path(folder)):
            measured = [step.command(home) for _ in range(1 + step.is_query)][-1]
            if step.verb == "train":
                shutil.copytree(Home.at(home).models, models)
            yield step, measured


def as_calls(source, models):
    found = {}
    with (
        scratch_home() as home,
        tempfile.TemporaryDirectory() as folder,
        hyperlens.open(home) as it,
    ):
        for step in steps(source, Path(folder)):
            if step.verb == "train":
                shutil.copytree(models, Home.at(home).models, dirs_exist_ok=True)
            if step.in_python:
                found[step.title] = [step.call(it) for _ in range(1 + step.is_query)][-1]
    return found


def measure(share):
    """For each step's title: the step, its figures as a command, and as a call."""
    # Large work stays out of this process, whose memory a child's peak would start from.
    spawn = multiprocessing.get_context("spawn")
    with (
        ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as apart,
        tempfile.TemporaryDirectory() as folder,
    ):
        source, models = apart.submit(generated.nus_wide, share).result(), Path(folder, "models")
        commands = list(as_commands(source, models))
        calls = apart.submit(as_calls, source, models).result()
    return {step.title: (step, both, calls.get(step.title, ("", ""))) for step, both in commands}


def main(quick):
    small, large = (measure(share) for share in ((0.002, 0.004) if quick else (0.1, 1.0)))
    rows = []
    for title, (step, command, call) in large.items():
        _, (tenth, _), (tenth_call, _) = small[title]
        is_bound = step.is_query or step.verb in ("load", "train")
        growth = partial(verdict, target=LINEAR, at_most=True) if is_bound else float
        by_call = (
            [tenth_call, call[0], growth(call[0] / tenth_call)] if step.in_python else [""] * 3
        )
        rows.append([title, tenth, command[0], growth(command[0] / tenth), command[1]])
        rows[-1] += [*by_call, call[1]]
    page, columns = Page("scale", __doc__), ["a tenth, s", "whole, s", "ratio", "GB"]
    header = [f"{way}: {column}" for way in ("command", "Python") for column in columns]
    page.table("Time and peak memory", ["step", *header], rows)

    took = {title: command[0] for title, (_, command, _) in large.items()}
    update = took["`load` 100 more photos"] + took["`recommend` after that"]
    peak = max(way[1] or 0 for _, *ways in large.values() for way in ways)
    page.table(
        "Memory, and an update",
        ["largest peak, GB", "adding 100 photos and asking for a list, over a full load"],
        [[verdict(peak, MOST_GB, True), verdict(update / took["`load`"], 0.1, True)]],
    )
    if not quick:
        page.write()


if __name__ == "__main__":
    main("--quick" in sys.argv)
