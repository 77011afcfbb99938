"""A SigLIP model as its publisher gives it: settings, safetensors and a SentencePiece model."""

import json
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (which teaches NumPy bfloat16)
import numpy as np
from huggingface_hub import snapshot_download
from huggingface_hub.utils import disable_progress_bars
from numpy.typing import NDArray
from safetensors import safe_open

from graph.errors import HyperlensError, InputError
from graph.progress import note
from loaders.vision.models import DEFAULT_MODEL, WEIGHTS, name_of, source_folder

Floats = NDArray[np.float32]
_SETTINGS = ["config.json", "preprocessor_config.json", "tokenizer_config.json"]
_TOKENIZERS = ["tokenizer.model", "spiece.model"]
# Embeddings made on different days and machines must agree, whatever the publisher changes.
_REVISIONS = {DEFAULT_MODEL: "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"}
_TOWER_DEFAULTS = {
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "layer_norm_eps": 1e-6,
    "hidden_act": "gelu_pytorch_tanh",
}


@dataclass(frozen=True)
class Checkpoint:
    config: dict[str, Any]
    preprocessor: dict[str, Any]
    tokenizer: dict[str, Any]
    sentencepiece: Path
    files: dict[str, Any]  # the open file of each tensor

    def tower(self, name: str) -> dict[str, Any]:
        """The settings of the tower "text" or "vision"."""
        return {**_TOWER_DEFAULTS, **self.config.get(f"{name}_config", {})}

    def __getitem__(self, tensor: str) -> Floats:
        return np.asarray(self.files[tensor].get_tensor(tensor), np.float32)

    def in_parts(self, tensor: str, rows: int = 8192) -> Iterator[Floats]:
        """A large tensor, some rows at a time."""
        whole = self.files[tensor].get_slice(tensor)
        length = whole.get_shape()[0]
        for start in range(0, length, rows):
            yield np.asarray(whole[start : min(start + rows, length)], np.float32)


def read(model: str) -> Checkpoint:
    """The model in a folder, or by its name on Hugging Face. Its settings are checked first."""
    source = source_folder(model)
    if source and name_of(source) != model:
        raise InputError(
            f"{source} no longer holds the model {model}. Put that back, "
            "or load again with `vision_model=` to embed the pictures anew."
        )
    folder = source or _download(model, _SETTINGS)
    config = _settings(model, folder / _SETTINGS[0])
    _check_architecture(model, config)
    preprocessor, tokenizer = (_settings(model, folder / name) for name in _SETTINGS[1:])
    if not source:
        note(f"Fetching the model {model}, once. No picture leaves this machine.")
        folder = _download(model, [*_TOKENIZERS, WEIGHTS], progress=sys.stderr.isatty())
    sentencepiece = _found(model, folder, _TOKENIZERS)[0]
    opened: list[Any] = [safe_open(file, "numpy") for file in _found(model, folder, [WEIGHTS])]
    files = {tensor: file for file in opened for tensor in file.keys()}  # noqa: SIM118
    return Checkpoint(config, preprocessor, tokenizer, sentencepiece, files)


def _download(model: str, patterns: list[str], progress: bool = False) -> Path:
    try:
        with nullcontext() if progress else disable_progress_bars():
            revision = _REVISIONS.get(model)
            return Path(snapshot_download(model, revision=revision, allow_patterns=patterns))
    except Exception as error:  # the hub, its HTTP client and its file transfer each have their own
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise HyperlensError(
            f"Could not download the model {model}: {cause}. Check the name and the connection, "
            "or give `vision_model=` the folder of a model, or none to go without."
        ) from error


def _found(model: str, folder: Path, patterns: list[str]) -> list[Path]:
    if files := [file for pattern in patterns for file in sorted(folder.glob(pattern))]:
        return files
    names = " or ".join(patterns).replace("*", "")
    raise InputError(f"{model} has no {names}. It must be a SigLIP model as Hugging Face has it.")


def _settings(model: str, file: Path) -> dict[str, Any]:
    _found(model, file.parent, [file.name])
    return dict(json.loads(file.read_bytes()))


def _check_architecture(model: str, config: dict[str, Any]) -> None:
    if (kind := config.get("model_type", "unknown")) != "siglip":
        raise InputError(
            f"{model} is a model of the type {kind}. Only SigLIP and SigLIP 2 at a fixed "
            f"resolution are supported, such as {DEFAULT_MODEL}."
        )
    for tower in ("text_config", "vision_config"):
        usual = _TOWER_DEFAULTS["hidden_act"]
        if (activation := config.get(tower, {}).get("hidden_act", usual)) != usual:
            raise InputError(f"{model} has the activation {activation}, not SigLIP's {usual}.")
