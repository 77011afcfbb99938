"""Choosing, fetching and converting an image-text model, with a tiny one."""

import json
import os
import platform
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from PIL import Image

from graph.errors import InputError
from loaders.vision import models
from loaders.vision.encoder import open_encoder
from tests.loaders import tiny_model

pytestmark = pytest.mark.skipif(not models.installed(), reason="needs the extra `vision`")
opened = open_encoder.__wrapped__  # as a new process opens it
EMBED = """
import sys
from loaders.vision.encoder import open_encoder
print(open_encoder(sys.argv[1]).texts(["a fox"])[0].tolist())
"""


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    """A new user's home folder."""
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user" / "cache"))
    return tmp_path / "user"


@pytest.fixture
def folder(tmp_path):
    return tiny_model.write(tmp_path / "my model", tiny_model.weights())


def python(code, model, under=(), **variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "ORT_"))}
    command = [*under, sys.executable, "-c", code, model]
    return subprocess.run(command, env=inherited | variables, capture_output=True, text=True)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_the_converted_model_agrees_with_plain_numpy(tmp_path, dtype):
    import ml_dtypes  # noqa: F401
    from sentencepiece import SentencePieceProcessor

    tensors = tiny_model.weights()
    folder = tiny_model.write(tmp_path / "model", tensors, dtype)
    encoder = opened(models.chosen(folder))
    assert (encoder.scale, encoder.bias) == pytest.approx((100, -10), rel=0.02)
    noise = np.random.default_rng(0).integers(256, size=(3, 20, 30, 3), dtype=np.uint8)
    pictures = [Image.fromarray(pixels) for pixels in noise]
    plain = [tiny_model.Plain(tensors, "vision").picture(picture) for picture in pictures]
    assert np.vecdot(encoder.pictures(pictures), plain).min() > 0.999

    pieces = SentencePieceProcessor(model_file=str(folder / "spiece.model"))
    ids = [*pieces.encode("a dog"), *[pieces.eos_id()] * 6]
    assert encoder.texts(["A  Dog!"])[0] @ tiny_model.Plain(tensors, "text").text(ids) > 0.999


def test_the_keyword_comes_before_the_variable_and_that_before_the_default(monkeypatch):
    assert models.chosen() is None
    assert models.chosen("some/model") == "some/model"
    monkeypatch.setenv(models.VARIABLE, "")
    assert models.chosen() == models.DEFAULT_MODEL
    assert models.chosen("None") is None


def test_without_the_extra_only_a_named_model_is_an_error(monkeypatch):
    monkeypatch.delenv(models.VARIABLE)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert models.chosen() is None
    with pytest.raises(InputError, match="--extra vision"):
        models.chosen(models.DEFAULT_MODEL)


def test_other_weights_in_the_same_folder_are_another_model(folder):
    first = models.chosen(folder)
    assert models.chosen(first) == first
    tiny_model.write(folder, tiny_model.weights(seed=1))
    assert models.chosen(folder) != first
    with pytest.raises(InputError, match="no longer holds"):
        opened(first)


def without_a_tensor(folder):
    tensors = tiny_model.weights()
    del tensors["text_model.head.bias"]
    tiny_model.write(folder, tensors)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (shutil.rmtree, "is not a folder"),
        (lambda folder: (folder / "model.safetensors").unlink(), "has no model.safetensors"),
        (lambda folder: (folder / "spiece.model").unlink(), "has no tokenizer.model or spiece"),
        (lambda folder: (folder / "config.json").write_text('{"model_type": "clip"}'), "type clip"),
        (lambda folder: (folder / "config.json").write_text("{"), "damaged"),
        (lambda folder: os.truncate(folder / "model.safetensors", 50_000), "damaged"),
        (lambda folder: (folder / "spiece.model").write_text("version https://git-lfs"), "damaged"),
        (without_a_tensor, "lacks 'text_model.head.bias'"),
    ],
)
def test_a_wrong_folder_is_named_and_leaves_nothing(folder, user, spoil, message):
    spoil(folder)
    with pytest.raises(InputError, match=message) as raised:
        opened(models.chosen(folder))
    assert str(folder) in str(raised.value)
    assert not list(user.rglob("*.onnx"))


def test_a_failed_download_names_the_model_and_the_ways_out():
    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Refusing) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        done = python(EMBED, "some/model", HF_ENDPOINT=f"http://127.0.0.1:{hub.server_port}")
        hub.shutdown()
    error = done.stderr.splitlines()[-1]
    assert "HyperlensError: Could not download the model some/model" in error
    assert "`vision_model=`" in error
    assert not models.is_ready("some/model")


def test_after_a_kill_two_processes_convert_it_side_by_side(folder):
    model = models.chosen(folder)
    killed = "import os\nos.fsync = lambda _: os._exit(9)" + EMBED
    assert python(killed, model).returncode == 9
    assert not models.is_ready(model)
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(python, [EMBED] * 2, [model] * 2)
    assert json.loads(first.stdout) == json.loads(second.stdout)
    assert not list(models.converted_folder(model).parent.glob("*.draft"))


def test_a_damaged_conversion_is_made_again(folder):
    model = models.chosen(folder)
    before = opened(model).texts(["a fox"])
    os.truncate(models.converted_folder(model) / "text.weights", 100)
    assert not models.is_ready(model)
    assert (opened(model).texts(["a fox"]) == before).all()


def test_once_converted_it_needs_no_source_and_tells_nobody(folder, user):
    model = models.chosen(folder)
    expected = opened(model).texts(["a fox"])[0].tolist()
    shutil.rmtree(folder)
    files = set(user.rglob("*"))
    light = EMBED + "assert not {'huggingface_hub', 'onnx', 'torch'} & set(sys.modules)"
    done = python(light, model)
    assert (done.stderr, json.loads(done.stdout)) == ("", expected)
    assert set(user.rglob("*")) == files  # ONNX Runtime's telemetry would have kept a device id


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs qemu-user"
)
def test_a_processor_without_vnni_gives_the_same_vectors(folder):
    model = models.chosen(folder)
    expected = opened(model).texts(["a fox"])[0]
    done = python(EMBED, model, under=["qemu-x86_64", "-cpu", "Haswell"])
    assert json.loads(done.stdout) @ expected > 0.9999
