"""Nothing lost: SIGKILL at random points of `load`, `rank` and `train`.

Each job first runs cleanly on a small generated collection. Then it is killed again and again
from the same start: the command itself, or, one time in four, the home's Neo4j under it. Half of
the moments are drawn from the whole run, and half from between its first and last write. A draw
that comes after the command's end is not counted. The draws are seeded, but what a moment hits
depends on the machine. `sync` is a `load --sync` of nine tenths of the collection over another
nine tenths, and `rank` replaces the lists of another method.

After each kill the whole database is read with plain Cypher, and these must hold:

- No hyperedge lacks members. Each is whole, as it was before the job or as it is after it.
- Each stored list, and each user's set of topics, is the old one or the new one.
- Every model file is whole.
- If a load has left the graph between its two states, a query says that it is unfinished.
- A command that loses its server ends without a traceback.
- Running the job again gives the graph of the clean run, and the same cached export.
"""

import argparse
import json
import os
import random
import signal
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import hyperlens
from benchmarks import generated
from benchmarks.harness import HYPERLENS, Page, scratch_home
from graph import server
from graph.artifacts import ArtifactStore
from graph.home import Home
from graph.store import Store, address
from graph.store.connection import Connection

# Enough users that their lists, and their topics, take several transactions.
SIZE = generated.Size(images=1200, users=700, tags=200, taggings=5000)
PATIENCE = 120  # seconds, for any one command
STATES = ("not begun", "part written", "all written")

# Each row is something that is written all at once or not at all.
WHOLES = {
    "vertex": "MATCH (v:Vertex) RETURN labels(v), v {.*, stamp: null}",
    "spelling": "MATCH (variant)-[:VARIANT_OF]->(main) RETURN variant.id, main.id",
    "hyperedge": """MATCH (e:Hyperedge) RETURN labels(e), properties(e), COLLECT {
        MATCH (e)-[link:HAS_MEMBER]->(v) RETURN [v.key, link.source] ORDER BY v.key}""",
    "list": """MATCH (v:Vertex) WHERE EXISTS {(v)-[:RECOMMENDED]->()} RETURN v.key, COLLECT {
        MATCH (v)-[r:RECOMMENDED]->(i) RETURN r {.*, at: null, image: i.id} ORDER BY r.rank}""",
    "set of topics": """MATCH (t:Topic) OPTIONAL MATCH (v)-[:HAS_TOPIC]->(t)
        WITH v, t ORDER BY t.rank RETURN v.key, collect(properties(t))""",
    "mark": "MATCH (h:Hyperlens {unfinished: true}) RETURN h.unfinished",
}


@dataclass(frozen=True)
class Job:
    name: str
    words: list
    reset: Callable[[], None]  # back to the state before the job


@dataclass(frozen=True)
class CleanRun:
    before: dict
    after: dict
    fingerprint: str
    spans: dict  # seconds: of the whole run, and from its first write to its last


def jobs(home, scratch, size):
    tables = generated.generate(size)
    old, new = (most_of(tables, scratch / str(seed), seed) for seed in (1, 2))

    def reset(wipe, load=None, rank=False):
        ArtifactStore(home.models).clear()
        with hyperlens.open(home.path) as collection:
            collection.cypher(f"MATCH ({wipe}) DETACH DELETE n", write=True)
            if load:
                collection.load(load)
            if rank:
                collection.rank(method="irh", k=5)

    return [
        Job("load", ["load", new], lambda: reset("n")),
        Job("sync", ["load", new, "--sync", "--yes"], lambda: reset("n", old)),
        Job("rank", ["rank"], lambda: reset("n:Topic", new, rank=True)),
        Job("train", ["train"], lambda: reset("n:Topic", new)),
    ]


def most_of(tables, folder, seed):
    folder.mkdir()
    for name, rows in tables.items():
        rows.sample(fraction=0.9, seed=seed).write_csv(folder / f"{name}.csv")
    return folder


def launch(home, *words):
    command = [HYPERLENS, *map(str, words), "--home", str(home.path)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def finish(process):
    """What the process said on standard error, once it has ended."""
    try:
        return process.communicate(timeout=PATIENCE)[1]
    finally:
        process.kill()


def writes(home, process):
    """The time of each write to the database, as it happens, until the process ends."""
    with closing(Connection(address(home))) as connection:
        last = connection.bookmark()
        while process.poll() is None:
            time.sleep(0.01)
            if (now := connection.bookmark()) != last:
                last = now
                yield time.monotonic()


def contents(home):
    """All that is stored, read again if a dead command's last commit lands meanwhile."""
    with closing(Connection(address(home))) as connection:
        while True:
            bookmark = connection.bookmark()
            found = {name: Counter(map(_text, connection.read(q))) for name, q in WHOLES.items()}
            if connection.bookmark() == bookmark:
                return found


def _text(record):
    return json.dumps(record.values(), sort_keys=True, default=str)


def fingerprint(home):
    with Store(home) as store:
        return store.snapshot().fingerprint


def run_cleanly(home, job):
    job.reset()
    before, start = contents(home), time.monotonic()
    process = launch(home, *job.words)
    times = list(writes(home, process))
    seconds, said = time.monotonic() - start, finish(process)
    if process.returncode:
        raise SystemExit(f"{job.name} failed with no fault: {said}")
    spans = {"run": seconds, "writes": times[-1] - times[0]}
    return CleanRun(before, contents(home), fingerprint(home), spans)


def kill(home, job, clean, victim, rng):
    """Kill the victim while the job runs, and give what the command said."""
    while True:
        job.reset()
        neo4j = server.status(home).pid
        process = launch(home, *job.words)
        span = rng.choice(list(clean.spans))
        if span == "writes":
            next(writes(home, process), None)
        start = time.monotonic()
        try:
            process.communicate(timeout=rng.uniform(0, clean.spans[span]))
        except subprocess.TimeoutExpired:
            os.kill(neo4j if victim == "server" else process.pid, signal.SIGKILL)
            return finish(process)
        clean.spans[span] = time.monotonic() - start  # a warm server is quicker than it was


def faults(home, job, clean, left, said):
    """Each promise that is broken, given what the kill has `left`."""
    if "Traceback" in said:
        yield "a traceback"
    for name in ("hyperedge", "list", "set of topics"):
        if halves := left[name].keys() - clean.before[name].keys() - clean.after[name].keys():
            yield f"a {name} is neither old nor new: {min(halves)[:200]}"
    if left["list"].total() < clean.before["list"].total():
        yield "a list is gone"
    for path in home.models.glob("*.zip"):
        if ArtifactStore(home.models).get(path.stem) is None:
            yield f"{path.name} is damaged"
    if "load" in job.words and left not in (clean.before, clean.after):
        answer = finish(launch(home, "recommend", "--user", "u0", "--method", "irh"))
        if "unfinished" not in answer:
            yield "a query does not say that the load is unfinished"
    again = launch(home, *job.words)
    if (said := finish(again)) and again.returncode:
        yield f"running it again fails: {said.strip()}"
    if differing := [name for name, rows in contents(home).items() if rows != clean.after[name]]:
        yield f"running it again differs from a clean run in: {', '.join(differing)}"
    elif fingerprint(home) != clean.fingerprint:
        yield "the cached export differs from a clean run's"


def trial(home, job, victims, rng):
    """A row of the table for each sort of victim."""
    clean, counts = run_cleanly(home, job), {victim: Counter() for victim in sorted(set(victims))}
    for victim in victims:
        said = kill(home, job, clean, victim, rng)
        left = contents(home)
        state = STATES[0 if left == clean.before else 2 if left == clean.after else 1]
        found = list(faults(home, job, clean, left, said))
        print(f"{job.name}, {victim} killed, {state}: {'; '.join(found) or 'ok'}", flush=True)
        counts[victim].update({"kills": 1, state: 1, "faults": len(found)})
    columns = ("kills", *STATES, "faults")
    return [[job.name, victim, *(of[c] for c in columns)] for victim, of in counts.items()]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("jobs", nargs="*", metavar="JOB", help="load, sync, rank or train")
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--quick", action="store_true", help="eight kills at most, and no page")
    options = parser.parse_args()
    rng, rows = random.Random(options.seed), []
    kills = min(options.kills, 8) if options.quick else options.kills
    with scratch_home() as folder, tempfile.TemporaryDirectory() as scratch:
        home = Home.at(folder)
        todo = jobs(home, Path(scratch), SIZE)
        todo = [job for job in todo if job.name in options.jobs or not options.jobs]
        for i, job in enumerate(todo):
            turns = range(len(range(i, kills, len(todo))))
            rows += trial(home, job, ["server" if n % 4 == 1 else "command" for n in turns], rng)
    page = Page("faults", __doc__)
    page.table("Kills", ["job", "killed", "kills", *STATES, "faults"], rows)
    if not (options.quick or options.jobs):
        page.write()
    if any(row[-1] for row in rows):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
