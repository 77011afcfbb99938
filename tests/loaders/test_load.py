import csv

import pytest

from graph.errors import InputError
from graph.snapshot import Snapshot
from loaders.export import export
from loaders.load import load
from loaders.merge import MergeOptions
from loaders.tables import ReadOptions
from tests.conftest import empty
from tests.loaders.plain import contents, edges, folder_of, vertices
from tests.loaders.test_leaving import COLLECTION


def test_a_second_load_changes_nothing_and_an_export_restores_it(store, home, tmp_path):
    source = folder_of(tmp_path / "in", **COLLECTION, embeddings="image,vector / 2,1 0 / 5,1 1")
    report = load(store, home, [source])
    assert (report.rows["images"], report.withheld, report.changes.created["image"]) == (6, 1, 6)
    assert not load(store, home, [source]).changes
    store.cypher("CREATE (:Vertex:Image {id: 'mine', title: 'By hand'})", write=True)
    before = store.snapshot_with_vectors()
    assert "2 5" in edges(before, "similarity")
    export(before, tmp_path / "out")
    empty(home)
    load(store, home, [tmp_path / "out"])
    assert contents(store.snapshot_with_vectors()) == contents(before)

    dump = folder_of(tmp_path / "dump", images="image / 1", embeddings="image,vector")
    load(store, home, [dump], merging=MergeOptions(sync=True, confirm=lambda _: True))
    assert vertices(store.snapshot(), "image")["mine"]["title"] == "By hand"
    assert "2 5" not in edges(store.snapshot(), "similarity")


def test_a_bad_row_writes_nothing_unless_it_is_skipped_into_a_file(store, home, tmp_path):
    folder_of(tmp_path, favorites="user,image / a,1", images="image,views / 1,2 / =2,many")
    with pytest.raises(InputError, match=r"images\.csv, line 3"):
        load(store, home, [tmp_path])
    assert contents(store.snapshot()) == contents(Snapshot())
    with pytest.raises(InputError, match="skipped rows"):
        load(store, home, [tmp_path], ReadOptions(skip_bad_rows=True), MergeOptions(sync=True))
    report = load(store, home, [tmp_path], ReadOptions(skip_bad_rows=True))
    assert set(vertices(store.snapshot(), "image")) == {"1"}
    (row,) = csv.DictReader(report.bad_rows_file.read_text().splitlines())
    assert (row["line"], row["text"]) == ("3", "'=2,many")
