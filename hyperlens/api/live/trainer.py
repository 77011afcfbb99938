"""The child process that trains models for a live collection, and stores them in its home."""

import os
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from graph.home import Home
from hyperlens.api.workspace import Workspace
from ranking.blend.latent_factors import COARSE, FINE, SPECTRAL
from ranking.blend.method import FEATURE_SETS
from ranking.blend.sequence_embedding import SEQUENCES
from ranking.data.models import ModelSpec
from ranking.data.tagger import TAGGER
from ranking.search.tensor_model import HOSVD, RMTF

OWN_SERVER = "own"

_SETS = [each for sets in FEATURE_SETS.values() for each in sets]
_SETS += [each.instead for each in _SETS if each.instead]
_SETS += [each.with_pictures for each in _SETS]
_SPECS: list[ModelSpec[Any]] = [TAGGER, SPECTRAL, FINE, COARSE, SEQUENCES, *_SETS, RMTF, HOSVD]
LEARNED = {str(spec.name): spec for spec in _SPECS}


def train(home: Home, names: Sequence[str]) -> None:
    """Train those of these models that are missing or stale."""
    workspace = Workspace(home)
    workspace.store.is_patient = False
    with workspace.store:
        snapshot = workspace.snapshot()
        if snapshot.vertices.is_empty():
            return
        version = workspace.version(snapshot)
        for name, spec in LEARNED.items():
            if name in names:
                version.provide(spec)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # it returns when the pipe closes, even if the parent is killed
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    path, server, *wanted = sys.argv[1:]
    train(Home(Path(path), ignores_uri=server == OWN_SERVER), wanted)
