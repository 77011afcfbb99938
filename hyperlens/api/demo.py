"""The demo: a generated collection in a home of its own, loaded and ranked."""

import os
from dataclasses import replace
from pathlib import Path

from graph.errors import InputError
from graph.home import Home
from graph.pictures import NO_MODEL
from graph.progress import note
from hyperlens.api.collection import Collection
from hyperlens.api.embedding import embed_pictures
from hyperlens.api.training import store_topics
from hyperlens.api.workspace import Workspace
from hyperlens.demo.generate import generate
from loaders.load import load
from loaders.vision.embedding import model_for

GENERATED = "generated"  # the folder of its pictures, which marks a home as the demo's


def demo_collection(path: Path | None = None) -> Collection:
    """The demo in `path`, or else in the folder `demo` of the usual home."""
    if os.environ.get("NEO4J_URI"):
        note("The demo stays off your server: unset NEO4J_URI to explore it.")
    home = Home.at(path)
    if path is None and not (home.path / GENERATED).exists():
        home = Home.at(home.path / "demo")
    collection, generated = (
        Collection(Workspace(replace(home, ignores_uri=True))),
        home.path / GENERATED,
    )
    workspace, store = collection.workspace, collection.workspace.store
    if not generated.exists() and not store.snapshot().vertices.is_empty():
        raise InputError(f"{home.path} holds a collection. Give the demo a new `home=`, or none.")
    report = load(store, home, generate(generated))
    # Its pictures are drawn, so it fetches no model, nor does its service, unless one is named.
    is_named = store.vision_model() or model_for(NO_MODEL)
    embed_pictures(workspace, report, [], None if is_named else NO_MODEL)
    collection.rank()
    store_topics(workspace, workspace.version())
    return collection
