"""`suggest tags` with the real model: words are embedded once, and forgotten with their tags."""

import hyperlens
from hyperlens.api import word_embeddings
from tests.hyperlens.test_embedding import paint, table

TAGS = {"red": ["red"], "blue": ["blue"], "green": ["green", "zzsecret"]}
UNTAGGED = {"darkred": "red", "navy": "blue"}


def test_a_library_s_first_tags_spread_to_its_other_photos(vision, home, tmp_path, monkeypatch):
    rows = [
        {
            "image": c,
            "owner": "me",
            "path": str(paint(tmp_path / f"{c}.png", c)),
            "tags": TAGS.get(c),
        }
        for c in (*TAGS, *UNTAGGED)
    ]
    with hyperlens.open(home.path) as photos:
        photos.load(table(tmp_path, "images", rows), visual=False)
        assert {c: photos.suggest_tags(c)[0].id for c in UNTAGGED} == UNTAGGED

        photos.forget(image="green")
        files = [file.read_bytes() for file in home.models.iterdir()]
        assert not any(b"zzsecret" in content or b"green" in content for content in files)

        monkeypatch.setattr(word_embeddings, "installed", lambda: False)
        assert photos.suggest_tags("navy")[0].id == "blue"
        tagger = photos.workspace.models.artifacts.get("tagger")
        texts = tagger["tag"]["text"].to_numpy()
        assert tagger["landmark_count"] == 2
        assert len(texts) == 2 and texts.any(axis=1).all()
