"""The cached export beside other threads, a forget, a restart and a restored backup."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psutil

from graph import server
from graph.home import Home
from graph.store import Store, export
from graph.store.connection import Connection
from tests.graph.planted import SMALL, contents, exported, named, rows, snapshot_of
from tests.graph.test_results import block


def test_a_restored_backup_is_read_again_though_its_bookmark_repeats(small, tmp_path, monkeypatch):
    home, backup = small.home, tmp_path / "backup"
    shutil.copytree(home.server / "data", backup)  # whole, as nothing is being written
    rows(small, "MATCH (i:Image {id: '1'}) SET i.hidden = false")
    bookmark = small._connect().bookmark()
    assert not small.snapshot().vertices["hidden"].any()

    with monkeypatch.context() as patch, Store(Home.at(tmp_path)) as guest:
        patch.setenv("NEO4J_URI", server.status(home).uri.replace("bolt", "neo4j"))
        patch.setenv("NEO4J_PASSWORD", home.password())
        guest.snapshot()
        server.stop(home, patience=0)
        shutil.rmtree(home.server / "data")
        shutil.copytree(backup, home.server / "data")
        server.start(home)
        guest.describe()  # its sockets have died, as they do when a cluster's leader does
        rows(guest, "MATCH (i:Image {id: '1'}) SET i.hidden = true")
        assert guest._connect().bookmark() == bookmark
        assert guest.snapshot().vertices["hidden"].any()
    with Store(home) as other:
        assert other.snapshot().vertices["hidden"].any()
    assert small.snapshot().vertices["hidden"].any()


def test_threads_that_share_a_store_read_once_and_lose_no_write(small, exports):
    rows(small, "MATCH (u:User {id: 'ana'}) SET u.name = 'Ana'")

    def work(n):
        favorite = ("favorite", f"user:{n}", "image:1")
        small.update(lambda stored: snapshot_of([*named(stored), favorite]))
        assert ("favorite", "image:1", f"user:{n}") in named(small.snapshot())
        small.write_lists([block(ana="23")], "irh")

    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(lambda _: small.snapshot(), range(12)))) == len(exports) == 1
        list(pool.map(work, range(6)))
    assert contents(small.snapshot()) == contents(exported(small.home))


def test_another_threads_update_does_not_pass_for_ones_own_write(small):
    def blocks():
        update = threading.Thread(target=small.update, args=[lambda _: snapshot_of(SMALL[:3])])
        update.start()
        update.join()
        yield block(ana="23")

    small.write_lists(blocks(), "irh")
    assert len(small.snapshot().hyperedges) == 3


def test_an_export_that_a_forget_overtakes_is_not_saved(small, monkeypatch):
    def slowly(*arguments):
        found = export.export(*arguments)
        monkeypatch.setattr("graph.store.mirror.export", export.export)
        with Store(small.home) as other:
            other.update(lambda _: replace(snapshot_of(SMALL[1:3]), forgotten=frozenset("a")))
        return found

    rows(small, "MATCH (u:User {id: 'ana'}) SET u.name = 'Anastasia'")
    monkeypatch.setattr("graph.store.mirror.export", slowly)
    assert "Anastasia" in small.snapshot().vertices["name"]
    assert not [path for path in small.home.cache.iterdir() if b"Anastasia" in path.read_bytes()]


def test_saving_excludes_other_savers_and_sees_what_changed_while_it_waited(small):
    def save():
        with Store(small.home) as other, other.saving() as snapshot:
            return len(snapshot.hyperedges)

    with ThreadPoolExecutor(1) as pool:
        with small.saving():
            waiting = pool.submit(save)
            small.update(lambda _: snapshot_of(SMALL[:3]))
        assert waiting.result() == 3


def test_every_read_of_an_export_carries_its_bookmark(small, monkeypatch):
    rows(small, "MATCH (u:User {id: 'ana'}) SET u.name = 'Ana'")
    carried, read = set(), Connection.read

    def spy(self, query, **parameters):
        carried.add(self._after)
        return read(self, query, **parameters)

    monkeypatch.setattr(Connection, "read", spy)
    small.snapshot()
    assert carried == {small._connect().bookmark()}


def test_connecting_again_does_not_search_for_the_server(small, monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: 0)
    connection = small._connect()
    monkeypatch.delattr(psutil.Process, "cmdline")
    assert small._connect() is connection
