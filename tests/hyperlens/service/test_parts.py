"""The parts of the service that need no database."""

import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graph.errors import InputError
from graph.home import Home
from hyperlens.api.collection import Collection
from hyperlens.api.options import ListOptions
from hyperlens.service import limits
from hyperlens.service.lanes import Lane
from hyperlens.service.parameters import Parameters
from hyperlens.service.refusals import Refusal
from hyperlens.service.tokens import Access, tokens_of
from ranking.data.query import Task

RECOMMEND = Parameters(Collection.recommend, Task.IMAGES)


def test_every_option_of_python_is_a_parameter():
    search = Parameters(Collection.search, Task.SEARCH)
    assert ListOptions.__annotations__.keys() - search.defaults.keys() == {"compare"}


@given(st.lists(st.text(max_size=20), min_size=1, max_size=4), st.integers(1, limits.RESULTS))
def test_an_address_and_a_body_give_the_same(ids, k):
    given = {"user": ids, "exclude": ids, "k": k}
    query = urlencode(given, doseq=True).encode()
    assert RECOMMEND.read(query, {}) == RECOMMEND.read(b"", given) == given


def test_a_lone_value_is_a_list_and_never_a_file():
    body = {"among": "ids.txt", "image": 7, "near": [37.9, 23.7], "tag": None}
    assert RECOMMEND.read(b"", body) == {"among": ["ids.txt"], "image": [7], "near": [(37.9, 23.7)]}


def test_a_full_queue_refuses_until_there_is_room():
    lane = Lane("queries", 1, most=2)
    with lane.place():
        with lane.place(), pytest.raises(Refusal) as refused, lane.place():
            pass
        with lane.place():
            assert lane.requests == 2
    assert (refused.value.status, refused.value.response().headers["retry-after"]) == (429, "1")


def test_the_token_file_is_private_and_stays(tmp_path, monkeypatch):
    monkeypatch.setenv("HYPERLENS_API_TOKEN", " , ")
    home, file = Home(tmp_path), tmp_path / "api-token"
    first, token = tokens_of(home), file.read_bytes().strip()
    assert len(token) >= 40 and file.stat().st_mode & 0o777 == 0o600
    file.chmod(0o644)
    for tokens in (first, tokens_of(home)):
        assert tokens.access(b"bearer " + token) is Access.FORGET
        for wrong in (b"", b"Bearer ", token, b"Basic " + token, b"Bearer " + token[:-1]):
            assert tokens.access(wrong) is Access.NONE
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_read_token_cannot_also_be_the_full_one(tmp_path, monkeypatch):
    monkeypatch.setenv("HYPERLENS_API_TOKEN", "one,two")
    monkeypatch.setenv("HYPERLENS_READ_TOKEN", "two")
    with pytest.raises(InputError, match="its own"):
        tokens_of(Home(tmp_path))


def test_other_commands_do_not_import_the_service():
    code = "import sys, hyperlens.cli, hyperlens.api.collection; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "typer" in modules
    assert not {"starlette", "uvicorn", "pydantic", "hyperlens.service"} & set(modules)


def test_the_manual_states_each_limit():
    manual = (Path(__file__).parents[3] / "docs" / "serving.md").read_text("utf-8")
    stated = {int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", manual)}
    sizes = {limits.HEAD_BYTES // 2**10, limits.BODY_BYTES // 2**20, limits.PICTURE_BYTES // 2**20}
    counts = {limits.ROWS, limits.RESULTS, limits.TEXT_LENGTH, limits.VALUES, limits.WAITING}
    assert stated >= sizes | counts | {limits.BODY_SECONDS, *limits.MORE_VALUES.values()}
