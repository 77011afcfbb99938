"""Brings a collection's derived Similarity hyperedges up to date."""

from pathlib import Path

import polars as pl

from graph.errors import InputError
from graph.home import Home
from graph.model import Kind, Relation
from graph.snapshot import Snapshot
from loaders.edits import VISUAL, from_origins, put_hyperedges, rows_of, span
from loaders.photos.files import stamp
from loaders.visibility import public
from loaders.visual import cache, local
from loaders.visual.embeddings import links as embedding_links
from loaders.visual.embeddings import with_vectors
from loaders.visual.neighbours import LINKS_EACH

SIFT, EMBEDDINGS = VISUAL
_PAIR = ["image", "other"]


def link(snapshot: Snapshot, home: Home, embeddings: pl.DataFrame | None, visual: bool) -> Snapshot:
    """Store `embeddings`, and link the images by their vectors and, if `visual`, their files.

    A pair has one link: one that was given or made by hand, else SIFT's, else the vectors'.
    """
    if embeddings is not None:
        snapshot = with_vectors(snapshot, embeddings)
    stored = _stored_links(snapshot)
    by_vectors = embedding_links(snapshot, home)
    by_sift = stored.filter(origin=SIFT).drop("origin")
    if visual:
        by_sift = _sift_links(snapshot, home, by_sift)
    is_derived = pl.col("origin").is_in(VISUAL).fill_null(False)
    derived = (
        pl.concat(
            links.with_columns(origin=pl.lit(origin))
            for origin, links in {SIFT: by_sift, EMBEDDINGS: by_vectors}.items()
        )
        .unique(_PAIR, keep="first")
        .join(stored.filter(~is_derived), _PAIR, "anti")
        .sort(_PAIR)
    )
    if derived.equals(stored.filter(is_derived).sort(_PAIR)):
        return snapshot
    members = pl.concat_list([rows_of(snapshot, Kind.IMAGE, derived[end]) for end in _PAIR])
    given = derived.with_columns(kind=pl.lit(Relation.SIMILARITY.value), members=members)
    return put_hyperedges(snapshot, given, stale=from_origins(snapshot, *VISUAL))


def look_alikes(source: Path | bytes, snapshot: Snapshot, home: Home) -> dict[str, float]:
    """The shown images that match the picture in `source`, each with its weight."""

    def search(descriptors: cache.DescriptorCache) -> dict[str, float]:
        if not (keys := _keys(public(snapshot), home, descriptors)):
            raise InputError(
                "No image of this collection has a picture to compare with. "
                "Load a folder of photos, or an images table with a `path` column."
            )
        return local.matches_of(source, descriptors, keys)

    return cache.using(home, search)


def purge(home: Home, snapshot: Snapshot) -> None:
    """Remove the thumbnails and descriptors that belong to no image of `snapshot`."""
    from loaders.visual import pictures

    with_files = _paths(snapshot)
    pictures.keep_only(home, with_files, _image_ids(snapshot))
    cache.link_store(home).clear()
    if cache.location(home).exists():
        cache.using(home, lambda stored: stored.keep_only(with_files, _uploads(snapshot, stored)))


def _sift_links(snapshot: Snapshot, home: Home, earlier: pl.DataFrame) -> pl.DataFrame:
    paths = _paths(snapshot)
    if not (cache.location(home).exists() or any(stamp(Path(path)) for path in paths.values())):
        return earlier

    def renew(descriptors: cache.DescriptorCache) -> pl.DataFrame:
        keys = _keys(snapshot, home, descriptors)
        # A link that cannot be checked again, for want of a picture, stands.
        can_check = pl.all_horizontal(pl.col(_PAIR).is_in(list(keys)))
        return pl.concat([local.links(home, descriptors, keys), earlier.filter(~can_check)])

    found = cache.using(home, renew).sort(-pl.col("weight"), "other")
    return found.group_by("image").head(LINKS_EACH)


def _keys(snapshot: Snapshot, home: Home, descriptors: cache.DescriptorCache) -> dict[str, int]:
    """The key of each image that has a picture, in a file or uploaded."""
    return local.content_keys(home, descriptors, _paths(snapshot)) | _uploads(snapshot, descriptors)


def _uploads(snapshot: Snapshot, descriptors: cache.DescriptorCache) -> dict[str, int]:
    keys, images = descriptors.uploads(), _image_ids(snapshot)
    return {image: keys[image] for image in images.filter(images.is_in(list(keys)))}


def _image_ids(snapshot: Snapshot) -> pl.Series:
    return snapshot.vertices["id"][span(snapshot, Kind.IMAGE)]


def _paths(snapshot: Snapshot) -> dict[str, str]:
    images = snapshot.vertices[span(snapshot, Kind.IMAGE)]
    return dict(images.select("id", "path").drop_nulls().iter_rows())


def _stored_links(snapshot: Snapshot) -> pl.DataFrame:
    links = snapshot.hyperedges.filter(kind=Relation.SIMILARITY.value)
    links = links.filter(pl.col("members").list.len() == 2)
    ids, members = snapshot.vertices["id"], links["members"].list
    return pl.DataFrame({"image": ids[members.first()], "other": ids[members.last()]}).hstack(
        links.select("weight", "origin")
    )
