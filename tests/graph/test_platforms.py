"""Windows and read-only folders, as nearly as they can be tried on any system."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from graph.errors import HyperlensError
from graph.home import Home
from graph.server import config, process
from graph.server.process import Ports


@pytest.fixture
def classpath_on_windows(tmp_path, monkeypatch):
    """The @file that Windows would get, for a code page and a jar's path."""

    def written(code_page, jar):
        home = Home.at(tmp_path)
        (home.server / "data" / "databases" / "system").mkdir(parents=True)
        monkeypatch.setattr(config, "sys", SimpleNamespace(platform="win32"))
        monkeypatch.setattr(config, "locale", SimpleNamespace(getencoding=lambda: code_page))
        monkeypatch.setattr(config, "fetch", lambda *_: [jar])
        config.prepare(home, Ports(1, 2), config.Release())
        return (home.server / "conf" / "classpath").read_bytes()

    return written


@pytest.mark.parametrize(
    ("code_page", "name", "expected"),
    [
        ("cp1252", "José", b"Jos\xe9"),
        ("cp932", "表", b"\x95\\\\"),
    ],  # its second byte is a backslash
)
def test_javas_arguments_are_in_the_code_page(classpath_on_windows, code_page, name, expected):
    written = classpath_on_windows(code_page, rf"C:\Users\{name}\a.jar")
    assert written == b'"-cp"\n"C:\\\\Users\\\\' + expected + b'\\\\a.jar"\n'


def test_a_path_outside_the_code_page_is_explained(classpath_on_windows):
    with pytest.raises(HyperlensError, match=r"東京.*cp1252.*HYPERLENS_JARS"):
        classpath_on_windows("cp1252", r"C:\Users\東京\a.jar")


def test_the_server_leaves_the_console_on_windows(monkeypatch):
    monkeypatch.setattr(process, "sys", SimpleNamespace(platform="win32"))
    assert process.detached() == {"creationflags": 0x208}


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    # Nobody, not even root, can make a folder where a file is in the way.
    (blocked := tmp_path / "__pycache__").touch()
    (tmp_path / "doubling.py").write_text(
        "from graph.jit import kernel\n@kernel()\ndef double(x):\n    return 2 * x\n"
    )
    folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked / "home"))
    command = [sys.executable, "-c", "import doubling; print(doubling.double(21))"]
    assert int(subprocess.check_output(command, cwd=tmp_path, env=os.environ | folders)) == 42
