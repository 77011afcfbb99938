"""What a sync reaches, and how a photo is known."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

from graph.errors import InputError
from graph.snapshot import Snapshot
from graph.store import deleting, writer
from graph.store.address import address
from graph.store.connection import Connection
from loaders.export import export
from loaders.forget import forget
from loaders.load import load
from loaders.merge import MergeOptions, merge
from loaders.sources import read
from loaders.tables import ReadOptions, Scope, Tables, table
from tests.graph.planted import rows
from tests.loaders.plain import clusters, contents, edges, folder_of, loaded, vertices

CASES = Path(__file__).parents[1] / "cases" / "sync"
SYNC = {"sync": True, "confirm": lambda _: True}
PIER = "IMG_0007-e37ae3df3893"


@pytest.fixture
def cases(tmp_path):
    for case in CASES.iterdir():
        shutil.copytree(case, tmp_path, dirs_exist_ok=True)
    return tmp_path


def with_photos(snapshot, *sources, owner="kim", **options):
    return merge(snapshot, read(sources, ReadOptions(owner=owner)), MergeOptions(**options))


def names(snapshot):
    return sorted(id_.rpartition("-")[0] or id_ for id_ in vertices(snapshot, "image"))


def test_a_folder_speaks_only_for_its_own_photos(cases):
    snapshot = loaded(images="image,owner,tags / row,kim,own")
    snapshot = with_photos(snapshot, cases / "2022", cases / "2023")
    synced = with_photos(snapshot, cases / "2023-edited", sync=True)
    assert names(synced) == names(snapshot)
    assert set(vertices(snapshot, "tag")) - set(vertices(synced, "tag")) == {"wrong"}
    assert set(names(snapshot)) - set(names(loaded(synced, SYNC, images="image"))) == {"row"}


def test_a_missing_photo_goes_and_an_unreadable_one_stays(cases):
    snapshot = with_photos(Snapshot(), cases / "2023", cases / "2022")
    (cases / "2023" / "a.jpg").write_bytes(b"half copied")
    assert contents(with_photos(snapshot, cases / "2023", sync=True)) == contents(snapshot)
    (cases / "2023" / "b0.jpg").unlink()
    (cases / "2023" / "b1.jpg").unlink()
    with pytest.raises(InputError, match="2 of the 6 photos"):
        with_photos(snapshot, cases / "2023", sync=True)
    assert names(with_photos(snapshot, cases / "2023", **SYNC)) == ["a", "b2", "b3", "b4", "c"]


def test_a_photo_that_was_loaded_from_a_recycle_bin_goes(cases):
    binned = (cases / "2022").rename(cases / "2023" / "#recycle")
    snapshot = with_photos(Snapshot(), cases / "2023", binned)
    synced = with_photos(snapshot, cases / "2023", **SYNC)
    assert set(names(snapshot)) - set(names(synced)) == {"c"}


def flickr(account, photos, favorites, groups):
    frames = {
        "images": {"image": list(photos), "owner": account},
        "favorites": {"image": list(favorites), "user": account},
        "memberships": {"group": list(groups), "user": account},
        "users": {"user": [account]},
    }
    tables = {name: table(name, pl.DataFrame(columns)) for name, columns in frames.items()}
    return Tables(tables, scopes=(Scope(account=account),))


def test_a_flickr_export_speaks_only_for_its_account():
    snapshot = loaded(favorites="user,image / ana,9")
    for account in flickr("ana", "12", "34", "gh"), flickr("bo", "34", "1", "g"):
        snapshot = merge(snapshot, account)
    synced = merge(snapshot, flickr("ana", "1", "3", "h"), MergeOptions(**SYNC))
    assert names(synced) == ["1", "3", "4", "9"]
    assert edges(synced, "favorite") == ["1 bo", "3 ana", "9 ana"]
    assert edges(synced, "membership") == ["ana h", "bo g"]
    emptied = loaded(synced, SYNC, favorites="user,image", images="image")
    assert (names(emptied), len(edges(emptied, "favorite"))) == (["1", "3", "4"], 2)


def test_a_dropped_image_that_is_still_named_is_hidden_and_keeps_its_owner():
    images = "image,owner,title,hidden / 1,ana,Pier, / 2,ana,Mine,1"
    snapshot = loaded(images=images, favorites="user,image / bo,1 / bo,2")
    dropped = loaded(loaded(snapshot, SYNC, images="image"), SYNC, images="image")
    assert dropped.vertices.filter(kind="image")["title", "hidden"].rows() == [(None, True)] * 2
    assert forget(dropped, users=["ana"]).images == ["1", "2"]
    back = loaded(dropped, images="image,title / 1,Pier / 2,Mine")
    assert contents(back) == contents(snapshot)
    assert loaded(dropped, SYNC, favorites="user,image").vertices.is_empty()


def test_ignoring_the_place_column_takes_back_its_places(tmp_path):
    snapshot = loaded(images="image,lat,lon,place / 1,51,13,V1cy / 2,52,13,V1cy")
    tables = read([folder_of(tmp_path, images="image,lat,lon / 1,51,13 / 2,52,13")])
    assert set(clusters(merge(snapshot, tables))) == {"V1cy"}
    cleared = merge(snapshot, replace(tables, cleared=frozenset({"place"})))
    assert set(clusters(cleared)) == {"51.000N13.000E", "52.000N13.000E"}


@pytest.mark.parametrize("options", [{}, {"sync": True}])
def test_a_renamed_file_keeps_its_id_and_its_favorites(cases, options):
    snapshot = with_photos(Snapshot(), cases / "before", cases / "favorites.csv")
    renamed = with_photos(snapshot, cases / "after", **options)
    assert set(vertices(renamed, "image")) == set(vertices(snapshot, "image"))
    assert vertices(renamed, "image")[PIER]["path"].endswith("2019-07-14 pier.jpg")
    assert edges(renamed, "favorite") == [f"{PIER} lee"]
    export(renamed, cases / "out")
    assert contents(merge(Snapshot(), read([cases / "out"]))) == contents(renamed)


def test_the_same_picture_under_another_owner_is_another_image(cases):
    snapshot = with_photos(Snapshot(), cases / "before")
    both = with_photos(snapshot, cases / "after", owner="lee")
    assert len(vertices(both, "image")) == 4
    assert set(edges(snapshot, "ownership")) < set(edges(both, "ownership"))
    assert contents(with_photos(both, cases / "after", owner="lee")) == contents(both)
    assert len(vertices(with_photos(snapshot, cases / "before", owner="kym"), "image")) == 2


def test_a_forgotten_photo_stays_forgotten_under_any_name(cases):
    snapshot = with_photos(Snapshot(), cases / "before")
    snapshot = forget(snapshot, images=list(vertices(snapshot, "image"))).snapshot
    for folder, owner in ("after", "kim"), ("after", None), ("before", "kym"):
        assert not names(with_photos(snapshot, cases / folder, owner=owner))
    assert len(names(with_photos(snapshot, cases / "after", owner="lee"))) == 2


FAVORITE = """
    MATCH (u:User {id: 'bo'}), (i:Image {id: '2'})
    CREATE (u)<-[:HAS_MEMBER]-(:Hyperedge:Favorite)-[:HAS_MEMBER]->(i)"""


@pytest.mark.parametrize("commits", ["while sync asks", "while sync deletes"])
def test_sync_never_undoes_what_an_application_writes(store, home, tmp_path, commits):
    old = {"images": "image,owner / 1,ana / 2,cy", "favorites": "user,image / bo,1 / di,1 / ed,1"}
    load(store, home, [folder_of(tmp_path / "old", **old)])
    new = folder_of(tmp_path / "new", images="image,owner / 1,ana", favorites="user,image")
    application = Connection(address(home))
    with application.session(write=True) as session, ThreadPoolExecutor() as pool:
        writing = session.begin_transaction()

        def commit_once_sync_waits():
            blocked = "SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked'"
            for _ in range(600):
                if application.read(blocked):
                    break
                time.sleep(0.05)
            writing.commit()

        def confirm(_):
            rows(store, "MATCH (e:Favorite)-->(:User {id: 'di'}) SET e.at = datetime()")
            writing.run(FAVORITE).consume()
            writing.commit() if commits == "while sync asks" else pool.submit(
                commit_once_sync_waits
            )
            return True

        load(store, home, [new], merging=MergeOptions(sync=True, confirm=confirm))
    application.close()
    snapshot = store.snapshot()
    assert edges(snapshot, "favorite") == ["1 di", "2 bo"]
    assert set(vertices(snapshot, "user")) == {"ana", "bo", "cy", "di"}
    assert vertices(snapshot, "image")["2"]["hidden"]
    assert forget(snapshot, users=["cy"]).images == ["2"]


@pytest.mark.parametrize("allowed", [1, 3, 6, 8])
def test_a_load_after_a_killed_forget_leaves_nobody_stored(
    store, home, tmp_path, monkeypatch, allowed
):
    images = "image,owner,tags,lat,lon / 1,ana,secret,1,1 / 2,ana,,2,2 / 3,bo,sea,3,3"
    load(store, home, [folder_of(tmp_path, images=images, favorites="user,image / ana,3 / bo,1")])
    expected = forget(store.snapshot(), users=["ana"]).snapshot
    write, left = Connection.write, iter(range(allowed))

    def dying(self, job):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return write(self, job)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(writer, "AT_ONCE", 0)
        patch.setattr(deleting, "VERTICES_AT_ONCE", 1)
        patch.setattr(Connection, "write", dying)
        store.update(lambda _: expected)
    load(store, home, Tables())
    assert contents(store.snapshot()) == contents(expected)


def test_a_sync_deletes_in_bounded_transactions(store, home, tmp_path, monkeypatch):
    images = " / ".join(["image", *map(str, range(10))])
    load(store, home, [folder_of(tmp_path, images=images)], visual=False)
    write, counts = Connection.write, [10]

    def counting(self, job):
        result = write(self, job)
        counts.append(self.read("MATCH (i:Image) RETURN count(i)")[0][0])
        return result

    monkeypatch.setattr(deleting, "VERTICES_AT_ONCE", 4)
    monkeypatch.setattr(Connection, "write", counting)
    emptied = folder_of(tmp_path, images="image")
    load(store, home, [emptied], merging=MergeOptions(**SYNC), visual=False)
    assert sorted(set(counts)) == [0, 2, 6, 10]
