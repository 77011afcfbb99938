"""`suggest tags` with the real model: words are embedded once, and forgotten with their tags."""

import hyperlens
from hyperlens.api import word_embeddings
from tests.hyperlens.test_embedding import paint, soon, table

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
        assert "tagger" in photos.train()
        texts = photos.workspace.models.artifacts.get("tagger")["tag"]["text"].to_numpy()
        assert len(texts) == 2 and texts.any(axis=1).all()

    with hyperlens.open(home.path, live=True) as live:
        upload = {"image": "new", "owner": "me", "path": str(paint(tmp_path / "new.png", "blue"))}
        live.add(images=[upload])
        soon(lambda: [result.id for result in live.suggest_tags("new", k=1)] == ["blue"])
