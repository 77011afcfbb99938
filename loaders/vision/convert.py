"""Turns a published model into the folder that an encoder runs from."""

import json
import math
import shutil
from pathlib import Path

import numpy as np
from filelock import FileLock
from safetensors import SafetensorError

from graph.errors import InputError
from graph.progress import step
from graph.threads import one_blas_thread
from loaders.vision.checkpoint import Checkpoint, read
from loaders.vision.towers import write_text_tower, write_vision_tower


def convert(model: str, folder: Path) -> None:
    """Make `folder`, which appears whole or not at all. Other processes wait and then use it."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = folder.with_name(f".{folder.name}.draft")
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if folder.exists():
            return
        shutil.rmtree(draft, ignore_errors=True)  # left by a process that was killed
        try:
            checkpoint = read(model)
            draft.mkdir()
            with step("Preparing the model"), one_blas_thread():
                _write(checkpoint, draft)
            draft.rename(folder)
        except (KeyError, TypeError, ValueError, SafetensorError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{model} is damaged, or is no SigLIP model: {cause}.") from error
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _write(checkpoint: Checkpoint, folder: Path) -> None:
    write_vision_tower(checkpoint, folder / "vision.onnx")
    write_text_tower(checkpoint, folder / "text.onnx")
    tokens = checkpoint["text_model.embeddings.token_embedding.weight"]
    np.save(folder / "tokens.npy", tokens.astype(np.float16))
    shutil.copyfile(checkpoint.sentencepiece, folder / "tokenizer.model")
    settings = {
        "dimensions": len(checkpoint["text_model.head.bias"]),
        "scale": math.exp(checkpoint["logit_scale"].item()),
        "bias": checkpoint["logit_bias"].item(),
        "resolution": checkpoint.preprocessor["size"]["height"],
        "resample": checkpoint.preprocessor["resample"],
        "patch": checkpoint["vision_model.embeddings.patch_embedding.weight"].shape[-1],
        "positions": len(checkpoint["text_model.embeddings.position_embedding.weight"]),
        "is_gemma": checkpoint.tokenizer["tokenizer_class"].startswith("Gemma"),
    }
    (folder / "settings.json").write_text(json.dumps(settings), "utf-8")
