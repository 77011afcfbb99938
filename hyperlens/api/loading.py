"""`load`: sorts its options by the stage that takes them."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from graph.errors import InputError
from graph.pictures import NO_MODEL
from graph.snapshot import Snapshot
from hyperlens.api import values
from hyperlens.api.embedding import embed_pictures
from hyperlens.api.options import LoadOptions, check_keywords
from hyperlens.api.withholding import settle_load
from hyperlens.api.workspace import Workspace
from loaders import load as loader
from loaders.merge import MergeOptions, merge
from loaders.sources import read
from loaders.tables import ReadOptions
from loaders.vision import models


def load(
    workspace: Workspace, sources: Sequence[values.Source], given: LoadOptions
) -> loader.LoadReport:
    check_keywords(given, LoadOptions)
    options: dict[str, Any] = dict(given)
    if not sources:
        raise InputError("Name a source to load: a folder or a file.")
    if options.get("bbox") is not None:
        options["bbox"] = values.box(options["bbox"])
    visual = options.pop("visual", True)
    if vision_model := options.pop("vision_model", None):
        vision_model = models.chosen(vision_model) or NO_MODEL
    paths = [Path(source) for source in sources]
    reading = {f.name: options.pop(f.name) for f in fields(ReadOptions) if f.name in options}
    report = loader.load(
        workspace.store,
        workspace.home,
        paths,
        ReadOptions(**reading),
        MergeOptions(**options),
        visual,
    )
    settle_load(workspace, report.bad_rows_file)
    return embed_pictures(workspace, report, paths, vision_model)


def read_snapshot(source: Path) -> Snapshot:
    """What loading a source into an empty collection would give. Nothing is stored."""
    return merge(Snapshot(), read([source]))
