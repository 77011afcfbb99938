"""The record that a whole collection may be shown never stands for another collection."""

from dataclasses import replace

import polars as pl

from graph.home import Home
from graph.snapshot import Snapshot, digests
from hyperlens.api.shown import shown_part
from loaders.merge import merge
from loaders.sources import read


def test_what_is_hidden_or_half_loaded_is_left_out_whatever_was_recorded(tmp_path):
    (file := tmp_path / "images.csv").write_text("image,owner\n1,ana\n2,ana\n")
    home = Home.at(tmp_path / "home")
    whole = replace(
        merge(Snapshot(), read([file])), fingerprint="a", private=frozenset(digests("image", "1"))
    )
    hidden = replace(
        whole, vertices=whole.vertices.with_columns(hidden=pl.col("id") == "2"), fingerprint="b"
    )

    def images(snapshot):
        return shown_part(snapshot, home).vertices.filter(kind="image")["id"].to_list()

    for _ in range(2):
        assert images(whole) == ["1", "2"]
        assert images(hidden) == ["1"]
        assert images(replace(whole, unfinished=True)) == ["2"]
