"""The last stage of a load: each picture gets its embedding, from an export or from the model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from graph.errors import HyperlensError
from graph.model import Kind
from graph.pictures import KEY, NO_MODEL, is_of
from graph.progress import note, step
from graph.snapshot import Snapshot
from graph.store import Store
from hyperlens.api.workspace import Workspace
from loaders import manifest
from loaders.load import LoadReport
from loaders.photos.files import stamp
from loaders.vision import backup, embedding, models
from loaders.vision.encoder import open_encoder

WITHOUT_EXTRA = (
    "With the extra `vision`, photos are also found, tagged and recommended by what they show."
)


def embed_pictures(
    workspace: Workspace, report: LoadReport, sources: Sequence[Path], given: str | None
) -> LoadReport:
    """`given` is the name that `vision_model=` means. The turn to write is not held meanwhile."""
    store = workspace.store
    restored = sum(_restore(store, source) for source in sources)
    stored = store.vision_model()
    model, embedded, notes = given or embedding.model_for(stored), 0, report.notes
    if model == NO_MODEL:
        adopt(store, NO_MODEL)
    elif model:
        embedded = _embed(store, model, stored, is_named=bool(given))
    elif stored != NO_MODEL and not models.installed() and report.rows.get("images"):
        paths = _shown_images(store)["path"].drop_nulls()
        notes += (WITHOUT_EXTRA,) if any(stamp(Path(path)) for path in paths) else ()
    snapshot = workspace.purger.snapshot()
    if restored or embedded or snapshot.settings.vision_model != stored:
        workspace.pictures.source(snapshot).read()  # so that the next query need not wait for it
        workspace.after_loading()
    return replace(report, notes=notes, settings=snapshot.settings, embedded=restored + embedded)


def adopt(store: Store, model: str, only_first: bool = False) -> None:
    """Make this the collection's model. With `only_first`, not if it has one by now."""

    def change(stored: Snapshot) -> Snapshot:
        is_settled = only_first and stored.settings.vision_model is not None
        return stored if is_settled else embedding.with_model(stored, model)

    store.update(change, finishes=False, reads_vectors=False)


def _embed(store: Store, model: str, stored: str | None, is_named: bool) -> int:
    images = _shown_images(store)
    pictures = embedding.waiting(store.home, model, images)
    others = len(images.filter(KEY.is_not_null(), ~is_of(model)))
    if not (pictures or (model == stored and others) or (model != stored and is_named)):
        return 0
    try:
        encoder = open_encoder(model)  # first, so that a mistaken name discards nothing
    except HyperlensError as error:
        stands = "The rest of the load stands. Run it again to embed the pictures."
        raise type(error)(f"{error}\n{stands}") from error
    if others:
        note(f"The {others:,} embeddings of the earlier model give way to those of {model}.")
    if others or model != stored:
        adopt(store, model)
    return embedding.embed(store, encoder, pictures)


def _restore(store: Store, source: Path) -> int:
    """Give the images that have no embedding those in an export, if it has the same model."""
    if not (source / backup.FOLDER).is_dir() or (saved := manifest.read(source)) is None:
        return 0
    model, stored = saved.settings.vision_model, store.vision_model()
    if model is None or model != stored:
        note(f"The embeddings in {source} are passed over, as this collection has another model.")
        return 0
    bare = _shown_images(store).filter(KEY.is_null())["id"]
    wanted = KEY.is_not_null() if model == NO_MODEL else is_of(model)
    with step("Restoring embeddings"):
        return store.write_embeddings(model, backup.read(source, bare, wanted))


def _shown_images(store: Store) -> pl.DataFrame:
    vertices = store.snapshot().vertices.select("kind", "id", "path", KEY, "hidden")
    return vertices.filter(pl.col("hidden").ne_missing(True), kind=Kind.IMAGE.value)
