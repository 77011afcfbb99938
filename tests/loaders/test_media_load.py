import shutil

from benchmarks.visual import SMALL, photos
from loaders.load import load

LINKS = "MATCH (e:Similarity {origin: $origin}) RETURN count(e)"


def test_a_folder_that_moved_is_not_loaded_twice(store, home, tmp_path):
    photos(tmp_path / "first", 5, SMALL)
    load(store, home, [tmp_path / "first"])
    assert not load(store, home, [tmp_path / "first"]).changes
    shutil.move(tmp_path / "first", tmp_path / "second")
    load(store, home, [tmp_path / "second"])
    paths = store.snapshot().vertices["path"].to_list()
    assert paths == sorted(map(str, (tmp_path / "second").iterdir()))
    assert store.cypher(LINKS, {"origin": "sift"}).rows[0][0] == 12


def test_embeddings_of_an_earlier_load_come_back_from_the_graph(store, home, tmp_path):
    table = tmp_path / "embeddings.jsonl"
    for image, vector in {"a": [1, 0.1], "b": [1, 0.2]}.items():
        shutil.rmtree(home.pictures, ignore_errors=True)
        table.write_text(f'{{"image": "{image}", "vector": {vector}}}')
        load(store, home, [table])
    assert store.cypher(LINKS, {"origin": "embeddings"}).rows[0][0] == 2
