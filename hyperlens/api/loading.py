"""`load`: sorts its options by the stage that takes them."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from graph.errors import InputError
from hyperlens.api import values
from hyperlens.api.workspace import Workspace
from loaders import load as loader
from loaders.merge import MergeOptions
from loaders.tables import ReadOptions


def load(
    workspace: Workspace, sources: Sequence[values.Source], options: dict[str, Any]
) -> loader.LoadReport:
    if not sources:
        raise InputError("Name a source to load: a folder or a file.")
    if options.get("bbox") is not None:
        options["bbox"] = values.box(options["bbox"])
    visual = options.pop("visual", True)
    reading = {f.name: options.pop(f.name) for f in fields(ReadOptions) if f.name in options}
    return loader.load(
        workspace.store,
        workspace.home,
        [Path(source) for source in sources],
        ReadOptions(**reading),
        MergeOptions(**options),
        visual,
    )
