"""The text embeddings of a collection's tags. They are kept, as they take longer than training."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from graph.artifacts import Artifact
from graph.errors import HyperlensError
from graph.model import Kind
from graph.progress import note, step
from loaders.vision.models import installed
from ranking.data.arrays import Floats
from ranking.data.id_tables import vectors_of

NAME = "tag-embeddings"
_BATCH = 32


def unpacked(artifact: Artifact | None, model: str) -> dict[str, Floats]:
    """The stored embeddings by tag, if this model made them."""
    if not artifact or str(artifact["model"]) != model:
        return {}
    table = artifact[Kind.TAG.value]
    return dict(zip(table[Kind.TAG.value], vectors_of(table), strict=True))


def packed(embeddings: dict[str, Floats], model: str) -> Artifact:
    table = pl.DataFrame(
        {Kind.TAG.value: [*embeddings], "vector": np.stack([*embeddings.values()])}
    )
    return {"model": np.array(model), Kind.TAG.value: table}


def embedded(model: str, words: Sequence[str]) -> dict[str, Floats]:
    """Empty without the extra or the model: the tagger then learns from the pictures alone."""
    if not words or not installed():
        return {}
    from loaders.vision.encoder import open_encoder  # ONNX Runtime is slow to import

    try:
        encoder = open_encoder(model)
    except HyperlensError as error:
        note(f"Tags are learned from the pictures alone, and not from their words too. {error}")
        return {}
    embeddings: dict[str, Floats] = {}
    with step("Embedding tags", len(words)) as advance:
        for start in range(0, len(words), _BATCH):
            batch = words[start : start + _BATCH]
            embeddings.update(zip(batch, encoder.texts(batch), strict=True))
            advance(len(batch))
    return embeddings
