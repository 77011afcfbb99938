"""Turns a published model into the folder that an encoder runs from."""

import json
import math
import os
import shutil
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout
from safetensors import SafetensorError
from sentencepiece import SentencePieceProcessor

from graph.errors import InputError
from graph.progress import note, step
from graph.threads import one_blas_thread
from loaders.vision.checkpoint import Checkpoint, read
from loaders.vision.models import converted_folder, is_ready
from loaders.vision.towers import write_mean, write_text_tower, write_vision_tower


def convert(model: str) -> None:
    """Make its folder, which appears whole or not at all. Other processes wait and then use it."""
    folder = converted_folder(model)
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = folder.with_name(f".{folder.name}.draft")
    with _locked(folder.with_name(f".{folder.name}.lock")):
        if is_ready(model):
            return
        for damaged in (draft, folder):
            shutil.rmtree(damaged, ignore_errors=True)
        try:
            checkpoint = read(model)
            draft.mkdir()
            with step("Preparing the model"), one_blas_thread():
                _write(checkpoint, draft)
            draft.rename(folder)
        except (KeyError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{model} is damaged, or is no SigLIP model: {cause}.") from error
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _locked(file: Path) -> AbstractContextManager[object]:
    lock = FileLock(file)
    try:
        return lock.acquire(timeout=1)
    except Timeout:
        note("Waiting for another command, which is fetching the image-text model.")
        return lock.acquire()


def _write(checkpoint: Checkpoint, folder: Path) -> None:
    write_vision_tower(checkpoint, folder / "vision.onnx")
    write_text_tower(checkpoint, folder / "text.onnx")
    write_mean(folder / "mean.onnx")
    tokens = 0
    with (folder / "tokens.float16").open("wb") as file:  # mapped, since a text needs few rows
        for rows in checkpoint.in_parts("text_model.embeddings.token_embedding.weight"):
            file.write(rows.astype(np.float16).tobytes())
            tokens += len(rows)
    if len(SentencePieceProcessor(model_file=str(checkpoint.sentencepiece))) > tokens:
        raise ValueError("its tokenizer is another model's")
    shutil.copyfile(checkpoint.sentencepiece, folder / "tokenizer.model")
    settings = {
        "dimensions": len(checkpoint["text_model.head.bias"]),
        "scale": math.exp(checkpoint["logit_scale"].item()),
        "bias": checkpoint["logit_bias"].item(),
        "resolution": checkpoint.preprocessor["size"]["height"],
        "resample": checkpoint.preprocessor["resample"],
        "patch": checkpoint["vision_model.embeddings.patch_embedding.weight"].shape[-1],
        "tokens": tokens,
        "positions": len(checkpoint["text_model.embeddings.position_embedding.weight"]),
        "is_gemma": checkpoint.tokenizer["tokenizer_class"].startswith("Gemma"),
        "sizes": {path.name: path.stat().st_size for path in folder.iterdir()},
    }
    for path in folder.iterdir():
        with path.open("r+b") as written:
            os.fsync(written)
    (folder / "settings.json").write_text(json.dumps(settings), "utf-8")
