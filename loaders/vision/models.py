"""Which image-text model is meant, and where it is kept. Nothing here loads one."""

import hashlib
import json
import os
import re
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_cache_path

from graph.errors import InputError

DEFAULT_MODEL = "google/siglip2-base-patch16-224"
VARIABLE = "HYPERLENS_VISION_MODEL"
WEIGHTS = "model*.safetensors"
LAYOUT = 2  # of a converted model's folder. Raise it to have every model converted again.
_PACKAGES = ["onnxruntime", "onnx", "sentencepiece", "safetensors", "huggingface_hub"]
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_FINGERPRINT = re.compile(r"@[0-9a-f]{12}$")


def installed() -> bool:
    """Whether the extra `vision` is."""
    return all(map(find_spec, _PACKAGES))


def require_extra() -> None:
    if not installed():
        raise InputError(
            "The image-text model needs the extra `vision`, which is not installed. "
            "`uv sync --extra vision` installs it."
        )


def chosen(vision_model: str | os.PathLike[str] | None = None) -> str | None:
    """The name of the model to use, or None for no model."""
    name = os.fspath(vision_model or os.environ.get(VARIABLE, "")).strip()
    if not name:
        return DEFAULT_MODEL if installed() else None
    if name.lower() == "none":
        return None
    require_extra()
    path = Path(name).expanduser()
    if _FINGERPRINT.search(name) or (_HUB_NAME.fullmatch(name) and not path.is_dir()):
        return name
    return name_of(path.resolve())


def name_of(folder: Path) -> str:
    """The path and a fingerprint of the weights, since other weights there are another model."""
    if not (files := sorted(folder.glob(WEIGHTS))):
        fault = "has no model.safetensors" if folder.is_dir() else "is not a folder"
        raise InputError(
            f"{folder} {fault}. Give `vision_model=` the folder of a SigLIP model, "
            f"a name such as {DEFAULT_MODEL}, or none."
        )
    samples = hashlib.sha256()
    for path in files:
        with path.open("rb", buffering=0) as file:
            for part in range(512):
                file.seek(os.fstat(file.fileno()).st_size * part // 512)
                samples.update(file.read(256))
    return f"{folder}@{samples.hexdigest()[:12]}"


def source_folder(model: str) -> Path | None:
    """The folder that a model is named after. None for a name on Hugging Face."""
    return None if _HUB_NAME.fullmatch(model) else Path(_FINGERPRINT.sub("", model))


def converted_folder(model: str) -> Path:
    """Where the model is kept in the form that runs. All homes share it."""
    digest = hashlib.sha256(model.encode()).hexdigest()[:8]
    return user_cache_path("hyperlens") / "vision" / f"{Path(model).name}-{digest}-{LAYOUT}"


def is_ready(model: str) -> bool:
    """Whether the model is converted and whole, and so opens without the network."""
    folder = converted_folder(model)
    try:
        sizes = json.loads((folder / "settings.json").read_bytes())["sizes"]
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError):
        return False
