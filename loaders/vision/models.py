"""Which image-text model is meant, and where it is kept. Nothing here loads one."""

import hashlib
import os
import re
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_cache_path

from graph.errors import InputError

DEFAULT_MODEL = "google/siglip2-base-patch16-224"
VARIABLE = "HYPERLENS_VISION_MODEL"
LAYOUT = 1  # of a converted model's folder. Raise it to have every model converted again.
_PACKAGES = ["onnxruntime", "onnx", "sentencepiece", "safetensors", "huggingface_hub"]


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
    """The name of the model to use, or None for no model. A folder's name is its absolute path."""
    name = os.fspath(vision_model or os.environ.get(VARIABLE, "")).strip()
    if not name:
        return DEFAULT_MODEL if installed() else None
    if name.lower() == "none":
        return None
    require_extra()
    path = Path(name).expanduser()
    is_on_hub = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) and not path.exists()
    return name if is_on_hub else str(path.resolve())


def is_folder(model: str) -> bool:
    return Path(model).is_absolute()


def is_ready(model: str) -> bool:
    """Whether the model has been converted, and so opens without the network."""
    return converted_folder(model).exists()


def converted_folder(model: str) -> Path:
    """Where the model is kept in the form that runs. All homes share it."""
    digest = hashlib.sha256(model.encode()).hexdigest()[:8]
    return user_cache_path("hyperlens") / "vision" / f"{Path(model).name}-{digest}-{LAYOUT}"
