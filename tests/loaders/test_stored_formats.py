"""What the first release stored opens whole, and so does an export of whatever Cypher has set.

In cases/format-1, the first release wrote `export`, and `graph.cypher` recreates its database.
"""

import stat
from pathlib import Path

import pytest

from graph.errors import InputError
from graph.snapshot import Snapshot
from loaders import manifest
from loaders.export import export
from loaders.load import load
from loaders.merge import MergeOptions, merge
from loaders.sources import read
from loaders.tables import ReadOptions
from tests.graph.planted import named, rows
from tests.loaders.plain import contents, edges, folder_of, loaded, vertices
from tests.loaders.test_sync import CASES, PIER, SYNC

FORMAT_1 = Path(__file__).parents[1] / "cases" / "format-1"


def test_a_home_and_an_export_of_format_1_open_whole(store, home, tmp_path):
    rows(store, (FORMAT_1 / "graph.cypher").read_text())
    old, restored = store.snapshot(), merge(Snapshot(), read([FORMAT_1 / "export"]))
    assert rows(store, "MATCH (h:Hyperlens) RETURN h.format") == [[1]]
    assert rows(store, "MATCH (e:Hyperedge) RETURN count(e)") == [[old.hyperedges.height]]
    assert named(restored) == named(old)
    assert restored.vertices.drop("origin").equals(old.vertices.drop("origin"))
    assert (restored.settings, restored.forgotten) == (old.settings, old.forgotten)
    assert (old.settings.min_tag_count, len(old.forgotten), len(old.private)) == (1, 1, 1)

    table = folder_of(tmp_path, images="image / 1")
    load(store, home, [table], merging=MergeOptions(**SYNC), visual=False)
    load(store, home, [CASES / "renamed-file" / "after"], ReadOptions(owner="kim"), visual=False)
    new = store.snapshot()
    assert set(vertices(old, "image")) - set(vertices(new, "image")) == {"2"}
    assert vertices(new, "image")[PIER]["path"].endswith("pier.jpg")
    assert f"{PIER} lee" in edges(new, "favorite")
    assert rows(store, "MATCH (h:Hyperlens) RETURN h.format") == [[2]]


def test_only_a_clear_no_shows_an_image(store):
    shown, hidden = [False, 0, 0.0, "false", " No "], [True, "yes", 1.0, 2, "private", "", [False]]
    images = [{"id": 10 + at, "hidden": value} for at, value in enumerate(shown + hidden)]
    rows(store, "UNWIND $images AS image CREATE (v:Vertex:Image) SET v = image", images=images)
    assert store.snapshot().vertices["hidden"].to_list() == [False] * 5 + [True] * 7


def test_load_accepts_an_export_of_whatever_cypher_has_set(store, home, tmp_path):
    images = "image,owner,tags / 1,ana,a;b;c;d / 2,bo,e / 3,cy, / 4,di,"
    load(store, home, [folder_of(tmp_path, images=images, favorites="user,image / bo,1 / ana,3")])
    for change in (
        "(v:Image {id: '1'}) SET v.views = -1, v.taken = date('0001-01-01'), v.hidden = 'yes'",
        "(v:Image {id: '2'}) SET v.uploaded = datetime('9999-12-31T00:00Z'), v.title = 7",
        "(v:Image {id: '3'}) SET v.id = ''",
        "(v:User {id: 'cy'}) SET v.id = ' '",
        "(v:User {id: 'di'}) SET v.id = $long",
        "(v:Tag {id: 'a'}) SET v.id = ''",
        "(v:Tag {id: 'b'}) SET v.id = '?!'",
        "(v:Tag {id: 'c'}) SET v.id = $long",
        "(v:Tag {id: 'd'}) SET v.id = 'null'",
        "(e:Favorite) SET e.weight = 1e39, e.at = datetime('2020-01-01T00:00Z')",
    ):
        rows(store, f"MATCH {change}", long="x" * 2500)
    snapshot = store.snapshot()
    assert snapshot.hyperedges["weight"].max() == 1e30
    export(snapshot, tmp_path / "out")
    assert contents(merge(Snapshot(), read([tmp_path / "out"]))) == contents(snapshot)


def test_an_export_is_private_and_clears_what_a_killed_one_left(tmp_path):
    snapshot, folder = loaded(favorites="user,image / ana,1"), tmp_path / "out"
    export(snapshot, folder)
    files = set(folder.iterdir())
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (folder, *files)} == {0}
    folder_of(folder / ".export-killed", favorites="user,image / secret,1")
    (folder / manifest.FILE).rename(folder / manifest.UNFINISHED)
    with pytest.raises(InputError, match="cut short"):
        read([folder])
    export(snapshot, folder)
    assert set(folder.iterdir()) == files
