"""Bundles on disk: whole or absent."""

import os

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graph.artifacts import ArtifactStore

BUNDLE = {"array": np.arange(50), "table": pl.DataFrame({"id": ["007", "東京"]})}


@given(st.floats(0, 0.999), st.integers(1, 255), st.booleans())
def test_damage_never_gives_other_values(tmp_path, where, flip, cut):
    shelf = ArtifactStore(tmp_path)
    shelf.put("model", BUNDLE)
    data = bytearray((tmp_path / "model.zip").read_bytes())
    at = int(where * len(data))
    data[at] ^= flip
    (tmp_path / "model.zip").write_bytes(data[:at] if cut else data)
    if found := shelf.get("model"):
        assert found["array"].tolist() == BUNDLE["array"].tolist()
        assert found["table"].equals(BUNDLE["table"])


def test_a_failed_write_keeps_the_old_bundle_and_pickles_nothing(tmp_path):
    shelf = ArtifactStore(tmp_path)
    shelf.put("model", BUNDLE)
    with pytest.raises(ValueError, match="pickle"):
        shelf.put("model", {"array": np.array([object()])})
    assert shelf.get("model")["table"].equals(BUNDLE["table"])
    assert [path.name for path in tmp_path.iterdir()] == ["model.zip"]


def test_only_abandoned_drafts_are_swept(tmp_path):
    for draft in (".model.zip.old", ".model.zip.new"):
        (tmp_path / draft).touch()
    os.utime(tmp_path / ".model.zip.old", (0, 0))
    ArtifactStore(tmp_path).put("other", BUNDLE)
    assert sorted(path.name for path in tmp_path.iterdir()) == [".model.zip.new", "other.zip"]


@pytest.mark.parametrize("how", ["filter", "slice", "null"])
def test_a_file_holds_nothing_but_its_frames_values(tmp_path, how):
    texts = ["a text that is too long to be inlined", "a secret that is just as long"]
    whole = pl.DataFrame({"text": texts, "number": [1.0, 51.0531]}).with_columns(
        lists=pl.concat_list("text"),
        binary=pl.col("text").cast(pl.Binary),
        category=pl.col("text").cast(pl.Categorical),
    )
    is_kept = pl.col("number") < 2
    frame = {
        "filter": whole.filter(is_kept),
        "slice": whole.head(1),
        "null": whole.select(pl.when(is_kept).then(pl.all()).name.keep()),
    }[how]
    ArtifactStore(tmp_path).put("model", {"frame": frame})
    saved = (tmp_path / "model.zip").read_bytes()
    assert b"secret" not in saved
    assert np.float64(51.0531).tobytes() not in saved
    assert ArtifactStore(tmp_path).get("model")["frame"].equals(frame)
