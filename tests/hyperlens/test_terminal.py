"""How the command behaves as a process, and how it reads and writes values."""

import csv
import io
import os
import subprocess
import sys
from datetime import datetime

import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st

from graph.model import Kind
from hyperlens.api.values import moment
from hyperlens.cli.app import app
from hyperlens.output.lists import write_answers
from hyperlens.output.rows import Format, write_rows
from ranking.data.query import Task
from ranking.lists.answers import Answer, Result
from ranking.lists.questions import Question

COMMAND = [sys.executable, "-m", "hyperlens"]


def commands(group=None, path=()):
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))
        else:
            yield (*path, name), command


@pytest.mark.parametrize("words", [words for words, _ in commands()], ids=" ".join)
def test_help_has_an_example(cli, words):
    assert f"Example: hyperlens {' '.join(words)}" in cli(*words, "--help").out


def test_completion_offers_commands():
    asking = {
        "_HYPERLENS_COMPLETE": "complete_bash",
        "COMP_WORDS": "hyperlens re",
        "COMP_CWORD": "1",
    }
    done = subprocess.run(COMMAND, env=os.environ | asking, capture_output=True, text=True)
    assert done.stdout.split() == ["recommend"]


def test_a_pipe_gets_80_plain_columns(loaded):
    asked = [*COMMAND, "recommend", "--user", "ana", "--explain"]
    done = subprocess.run(asked, capture_output=True, text=True, check=True)
    assert "Windmill" in done.stdout
    assert max(map(len, done.stdout.splitlines())) <= 80
    assert "\x1b" not in done.stdout + done.stderr


@pytest.mark.parametrize("format", ["json", "table"])
def test_a_closed_pipe_is_quiet(home, format):
    asked = [*COMMAND, "cypher", "UNWIND range(1, 50) AS n RETURN n", "--format", format]
    with subprocess.Popen(asked, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_single_query_loads_no_heavy_library(loaded):
    asked = [sys.executable, "-X", "importtime", "-m", "hyperlens", "recommend", "--user", "ana"]
    imports = subprocess.run(asked, capture_output=True, text=True, check=True).stderr.split()
    assert "neo4j" in imports
    assert not {"numba", "cv2", "matplotlib", "networkx", "httpx", "jgo"} & set(imports)


@given(st.text())
def test_no_text_becomes_a_formula_or_an_escape(text):
    out = io.StringIO()
    write_rows(out, Format.CSV, ["id", "text"], [{"id": 1, "text": f"={text}"}])
    (row,) = csv.DictReader(io.StringIO(out.getvalue()))
    assert row["text"].startswith("'=")
    assert not any(ord(letter) < 32 and letter != "\n" for letter in out.getvalue())


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("2023", "2023-12-31T23:59:59.999999"),
        ("2024-02", "2024-02-29T23:59:59.999999"),
        ("2024-12-05", "2024-12-05T23:59:59.999999"),
        ("2024-12-05T10:00+02:00", "2024-12-05T08:00"),
    ],
)
def test_until_means_the_end_of_a_period(text, last):
    assert moment(text, "--until", end=True) == datetime.fromisoformat(last)


def test_an_untitled_photo_goes_by_its_descriptive_tags():
    photo = Result(1, Kind.IMAGE, "42", 1.0, tags=("2006", "30d", "canon", "elbe", "snow"))
    write_answers(
        out := io.StringIO(),
        Format.TABLE,
        [Answer(Question(), Task.IMAGES, "blend", (photo,))],
        None,
    )
    assert out.getvalue().split()[-3:] == ["1", "elbe,", "snow"]
