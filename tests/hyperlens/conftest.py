"""The command line in this process, and a small collection to point it at."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from hyperlens.cli import main

CASES = Path(__file__).parent.parent / "cases"
UNFILTERED = ("--min-tag-count", 1, "--min-group-size", 1, "--no-merge-tags")

IMAGES = """image,owner,lat,lon,title,tags,views,taken
a1,ana,37.9715,23.7257,Parthenon,temple;marble,90,2020-05-01
a2,ana,37.9716,23.7260,Caryatids,temple;statue,40,2020-05-02
b1,ben,37.9714,23.7255,Propylaea,temple;marble,70,2021-06-30T18:00:00
b2,ben,36.4618,25.3753,Oia,sunset;sea,80,2021-07-01
c1,cleo,36.4619,25.3755,Windmill,sunset;village,30,2022-08-01
c2,cleo,36.4620,25.3751,Caldera,sea;village,20,
c3,cleo,37.9713,23.7259,Columns,temple,10,2022-08-03
"""


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def ids(self):
        (answer,) = self.lines
        return [result["id"] for result in answer["results"]]


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs `hyperlens WORDS`, and checks its exit status."""

    def run(*words, status=0):
        monkeypatch.setattr(sys, "argv", ["hyperlens", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        ran = Ran(ended.value.code or 0, *capsys.readouterr())
        assert ran.status == status, ran.err
        assert "Traceback" not in ran.err
        return ran

    return run


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path / "photos"
    folder.mkdir()
    (folder / "images.csv").write_text(IMAGES)
    (folder / "favorites.csv").write_text("user,image\nana,b1\nben,c1\ncleo,b1\ndora,b2\n")
    (folder / "friends.csv").write_text("user,friend\nana,ben\nben,cleo\n")
    (folder / "memberships.csv").write_text("user,group\nana,ruins\nben,ruins\ncleo,isles\n")
    (folder / "users.csv").write_text("user,name\nana,Ana\nnew,Newcomer\n")
    return folder


@pytest.fixture
def loaded(cli, home, photos):
    cli("load", photos, *UNFILTERED)
    return home
