"""NEO4J_URI: the suite's server, used as someone else's from a home that has none."""

import socket
import subprocess
import sys

import polars as pl
import pytest

from graph import server
from graph.doctor import checks
from graph.errors import HyperlensError, InputError
from graph.home import Home
from graph.snapshot import Snapshot
from graph.store import Store
from tests.graph.planted import SMALL, contents, exported, rows, snapshot_of

FOREIGN = """
    CREATE (a:User {id: 'ana', theirs: 1}), (:User {id: 'ana', theirs: 2}),
        (a)-[:RECOMMENDED]->(i:Image {id: '1', hidden: true, theirs: 3}),
        (a)-[:HAS_TOPIC]->(:Topic {theirs: 4}), (:Vertex {id: '1', theirs: 5}),
        (:Hyperedge {origin: 'them', theirs: 6})-[:HAS_MEMBER]->(i),
        (:Tag {id: 'sea', theirs: 7})-[:VARIANT_OF]->(:Tag {id: 'see', theirs: 8})"""
THEIRS = "MATCH (n) WHERE n.theirs > 0 RETURN n, [(n)-[r]-() | r] ORDER BY n.theirs"
HOLD = """from graph import home, store
store.Store(home.Home.at()).update(lambda _: input('locked\\n'))"""


@pytest.fixture
def guest(home, tmp_path, monkeypatch):
    monkeypatch.setenv("NEO4J_URI", server.status(home).uri)
    monkeypatch.setenv("NEO4J_PASSWORD", home.password())
    with Store(Home.at(tmp_path)) as store:
        yield store


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_another_applications_nodes_stay_as_they_were(home, guest, monkeypatch, scheme):
    monkeypatch.setenv("NEO4J_URI", server.status(home).uri.replace("bolt", scheme))
    rows(guest, FOREIGN)
    before = rows(guest, THEIRS)
    guest.update(lambda _: snapshot_of(SMALL))
    lists = {"kind": ["user"], "id": ["ana"], "image": [["1"]], "score": [[1.0]], "stamp": [""]}
    guest.write_lists([pl.DataFrame(lists)], "irh")
    guest.write_topics(pl.DataFrame({"user": ["ana"], "name": ["sea"]}))
    assert contents(exported(guest.home)) == contents(snapshot_of(SMALL))
    assert rows(guest, THEIRS) == before
    guest.update(lambda _: Snapshot())
    assert rows(guest, THEIRS) == before
    assert not guest.home.server.exists()


def test_a_load_that_was_killed_on_another_machine_frees_the_lock(guest):
    with subprocess.Popen([sys.executable, "-c", HOLD], stdin=-1, stdout=-1) as load:
        assert load.stdout.readline().strip() == b"locked"
        load.kill()
    assert guest.update(lambda _: snapshot_of(SMALL))


def test_credentials_may_be_in_the_uri(home, guest, monkeypatch):
    monkeypatch.delenv("NEO4J_PASSWORD")
    uri = server.status(home).uri
    monkeypatch.setenv("NEO4J_URI", uri.replace("//", f"//neo4j:{home.password()}@"))
    assert guest.describe().endswith(f" at {uri}")


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("NEO4J_PASSWORD", "s3cret", "refused the password"),
        ("NEO4J_DATABASE", "absent", "no database absent"),
        ("NEO4J_URI", "http://neo4j:s3cret@127.0.0.1", "must look like"),
        ("NEO4J_URI", "neo4j:s3cret@127.0.0.1", "must look like"),
    ],
)
def test_a_wrong_setting_is_named(guest, monkeypatch, name, value, cause):
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=cause) as caught:
        guest.snapshot()
    assert "s3cret" not in str(caught.value)
    [check] = checks(guest.home)
    assert not check.ok
    assert "NEO4J_" in check.detail + check.fix


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_a_dead_address_is_named_without_its_password(guest, monkeypatch, scheme):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{dead.getsockname()[1]}"
        monkeypatch.setenv("NEO4J_URI", f"{scheme}://neo4j:s3/c#r@t@{host}")
        with pytest.raises(HyperlensError, match=f"Cannot connect to Neo4j at {scheme}://{host}"):
            guest.update(lambda stored: stored)
