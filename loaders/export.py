"""Writes a snapshot as a collection folder that `load` restores in full.

The files are Parquet, which keeps text, numbers and times exactly and runs no formulas.
"""

import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from graph.errors import InputError
from graph.model import ADDED, FLICKR, PHOTOS, Kind, Relation
from graph.pictures import Embedded
from graph.snapshot import Snapshot, members_as
from graph.text import clean_tag
from loaders import edits, manifest
from loaders.checks import LONGEST_ID, LONGEST_TAG
from loaders.derived.geoclusters import NAMED, places_of
from loaders.merging.hyperedges import FEEDBACK, RELATIONS
from loaders.merging.rows import REMOVES, as_rows
from loaders.merging.vertices import DESCRIPTIONS
from loaders.tables import COLUMNS, KINDS, MENTIONED, REQUIRED, table
from loaders.tabular.reader import table_files
from loaders.vision import backup
from loaders.visual import embeddings

_PLAIN = pl.col("weight").is_null() & pl.col("at").is_null()

_SOURCES = (PHOTOS, FLICKR, ADDED)  # besides the tables, these describe vertices
_DRAFT = ".export-"


def export(snapshot: Snapshot, folder: Path, pictures: Iterable[Embedded] = ()) -> dict[str, int]:
    """Write the folder, or renew an earlier export in it, and count the rows of each table."""
    frames, saved = to_tables(snapshot), _unsaid(snapshot)
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        is_ours = any((folder / name).exists() for name in (manifest.FILE, manifest.UNFINISHED))
        if table_files(folder) and not is_ours:
            raise InputError(f"{folder} holds other tables. Export to a new or empty folder.")
        for left in filter(Path.is_dir, folder.glob(f"{_DRAFT}*")):  # by an export that was killed
            shutil.rmtree(left)
        with tempfile.TemporaryDirectory(dir=folder, prefix=_DRAFT) as draft:
            for name, frame in frames.items():
                frame.write_parquet(Path(draft, f"{name}.parquet"))
            manifest.write(Path(draft), saved)
            backup.write(Path(draft), pictures)
            (folder / manifest.UNFINISHED).touch(0o600)
            if (folder / backup.FOLDER).is_dir():
                shutil.rmtree(folder / backup.FOLDER)
            for file in sorted(Path(draft).iterdir()):
                file.chmod(0o700 if file.is_dir() else 0o600)
                file.replace(folder / file.name)
        (folder / manifest.UNFINISHED).unlink()
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot export to the folder {folder}: {error.strerror}.") from error
    return {name: frame.height for name, frame in frames.items()}


def _odd(snapshot: Snapshot) -> edits.Mask:
    """The vertices whose ids no table accepts. Cypher can make such."""
    longest = pl.when(kind=Kind.TAG.value).then(LONGEST_TAG).otherwise(LONGEST_ID)
    is_odd = (pl.col("id").str.strip_chars() == "") | (pl.col("id").str.len_bytes() > longest)
    return snapshot.vertices.select(is_odd).to_series().to_numpy()


def _unsaid(snapshot: Snapshot) -> Snapshot:
    """The vertices and hyperedges that the tables would not bring back as they are."""
    odd = _odd(snapshot)
    hyperedges = snapshot.hyperedges.filter(edits.holding(snapshot.hyperedges, odd))
    properties = pl.exclude("kind", "id", "origin", "variant_of", "picture_key")
    is_bare = (pl.col("origin") == MENTIONED) & pl.all_horizontal(properties.is_null())
    is_used = pl.Series(edits.in_use(snapshot, snapshot.hyperedges))
    is_said = pl.col("origin").is_in(list(DESCRIPTIONS)) | (is_bare & is_used)
    kept = ~snapshot.vertices.select(is_said.fill_null(False)).to_series().to_numpy()
    kept |= odd | edits.in_use(snapshot, hyperedges)
    rows = pl.Series(np.cumsum(kept) - 1).cast(pl.UInt32, strict=False)
    return replace(
        snapshot,
        vertices=snapshot.vertices.filter(kept),
        hyperedges=hyperedges.with_columns(members_as(rows)),
    )


def to_tables(snapshot: Snapshot) -> dict[str, pl.DataFrame]:
    """Each hyperedge in the table that it came from if it still fits, and else in `hyperedges`."""
    if (odd := _odd(snapshot)).any():
        whole = snapshot.hyperedges.filter(~edits.holding(snapshot.hyperedges, odd))
        snapshot = edits.drop_vertices(replace(snapshot, hyperedges=whole), odd)
    frames = {
        name: snapshot.vertices.filter(
            pl.col("origin").fill_null(name).is_in([name, *_SOURCES]), kind=KINDS[key].value
        ).rename({"id": key})
        for name, (key, _) in DESCRIPTIONS.items()
    }
    frames |= {name: _fitting(snapshot, name, *shape) for name, shape in RELATIONS.items()}
    frames["similar"] = frames["similar"].filter(pl.col("at").is_null()).drop_nulls("weight")
    frames["memberships"] = _memberships(snapshot)
    frames["events"] = _events(snapshot)
    frames["images"], said = _with_relations(snapshot, frames["images"])
    said += [frames[name]["edge"] for name in (*RELATIONS, "memberships", "events")]
    rest = snapshot.hyperedges.filter(
        ~pl.int_range(pl.len()).is_in(pl.concat(said).drop_nulls().implode())
    )
    frames["hyperedges"] = as_rows(snapshot, rest)
    frames["embeddings"] = embeddings.stored(snapshot)
    tables = {name: table(name, frames[name]) for name in COLUMNS if name in frames}
    tables["images"] = tables["images"].drop("public", "geo_is_public")
    return tables


def _fitting(
    snapshot: Snapshot, origin: str, relation: Relation, columns: tuple[str, ...]
) -> pl.DataFrame:
    """The hyperedges of one origin whose members are what `columns` hold, with their `edge`."""
    edges = snapshot.hyperedges.with_row_index("edge").filter(kind=relation.value, origin=origin)
    size, members = pl.col("members").list.len(), pl.col("members").list
    places = {columns[0]: members.first(), columns[-1]: members.last()}
    if relation is Relation.TAGGING:
        places["user"] = pl.when(size == 3).then(members.get(1, null_on_oob=True))
    edges = edges.filter(size.is_between(2, len(columns))).with_columns(**places)
    for column in columns:
        vertices = snapshot.vertices.select("kind", "id")[edges[column]]
        fits = (vertices["kind"] == KINDS[column].value).fill_null(True)
        edges = edges.with_columns(vertices["id"].alias(column)).filter(fits)
    if relation is Relation.TAGGING:
        return edges.filter(clean_tag(pl.col("tag")) == pl.col("tag"))
    return edges


def _events(snapshot: Snapshot) -> pl.DataFrame:
    """What the table `events` gave, and every removal."""
    shapes = [RELATIONS["favorites"], RELATIONS["follows"], *FEEDBACK.values()]
    events = pl.concat([_fitting(snapshot, "events", *shape) for shape in shapes], how="diagonal")
    types = {kind: event_type for event_type, kind in REMOVES.items()}
    removals = snapshot.removals.with_columns(pl.col("kind").replace(types))
    return pl.concat([events.rename({"followed": "other"}), removals], how="diagonal").rename(
        {"kind": "type"}
    )


def _memberships(snapshot: Snapshot) -> pl.DataFrame:
    edges = snapshot.hyperedges.with_row_index("edge").filter(
        _PLAIN, kind=Relation.MEMBERSHIP.value, origin="memberships"
    )
    links = edges.select("edge", group=pl.col("members").list.last(), user="members").explode(
        "user"
    )
    links = links.filter(pl.col("user") != pl.col("group"))
    kinds, ids = snapshot.vertices["kind"], snapshot.vertices["id"]
    columns = REQUIRED["memberships"]
    fits = pl.all_horizontal(pl.lit(kinds[links[c]] == KINDS[c].value) for c in columns)
    return links.with_columns(ids[links[c]].alias(c) for c in columns).filter(
        fits.all().over("edge")
    )


def _with_relations(
    snapshot: Snapshot, images: pl.DataFrame
) -> tuple[pl.DataFrame, list[pl.Series]]:
    """`images` with their owners, tags and places, and the hyperedges that these columns say."""
    # Loaded again, an image's owner and tags get the origin of the image.
    images = images.with_columns(pl.col("origin").fill_null("images"))
    owners, tags = (
        pl.concat(_fitting(snapshot, origin, *shape) for origin in ("images", *_SOURCES))
        .filter(_PLAIN)
        .join(images, ["image", "origin"], "semi")
        for shape in ((Relation.OWNERSHIP, ("image", "owner")), RELATIONS["taggings"])
    )
    owners = owners.unique("image", keep="first")
    images = images.join(owners.select("image", "owner"), "image", "left", maintain_order="left")
    tags = tags.join(
        images.select("image", user="owner"), ["image", "user"], "semi", nulls_equal=True
    )
    lists = tags.sort("edge").group_by("image").agg(tags="tag")
    named = edits.of_relation(snapshot, Relation.LOCATION) & edits.from_origins(snapshot, NAMED)
    places = places_of(snapshot, named)[
        np.asarray(edits.rows_of(snapshot, Kind.IMAGE, images["image"]))
    ]
    images = images.with_columns(place=edits.ids_at(snapshot, places))
    return images.join(lists, "image", "left", maintain_order="left"), [
        owners["edge"],
        tags["edge"],
    ]
