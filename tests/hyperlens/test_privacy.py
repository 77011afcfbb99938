"""Marked secrets stay out of every output, the graph and the home, through the Python API."""

import random
import struct
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import hyperlens
from graph import server
from graph.errors import InputError
from graph.store import Store, writer
from graph.store.connection import Connection

UNFILTERED = {"min_tag_count": 1, "min_group_size": 1}
HEAD = "image,owner,lat,lon,title,tags,place,public,geo_is_public,hidden"
ORDINARY = [
    f"p{n},{['ana', 'ben', 'cleo'][n % 3]},{51.0552 + n % 2 / 5000},13.7371,View,river;old,,,,"
    for n in range(6)
]
APPLICATION_READS = """
    MATCH (owner)-[link:RECOMMENDED]->(image) RETURN [owner, link, image.id] AS found
    UNION ALL MATCH (topic:Topic) RETURN topic AS found
    UNION ALL MATCH (place:GeoCluster) RETURN place AS found
    UNION ALL MATCH (:Tag {id: 'river'})-[:VARIANT_OF]->(main) RETURN main AS found"""


class Secret:
    """An image whose id, title, tag and position occur nowhere else, and neither does its owner."""

    def __init__(self, word, lat, place=""):
        self.word, self.lat, self.place = word, lat, place
        self.image, self.owner = f"{word}-photo", f"{word[::-1]}-person"
        self.flags = {"public": "", "geo_is_public": "", "hidden": ""}
        self.is_listed = True  # in the table that is loaded
        self.word_is_secret = self.position_is_secret = False
        self.forgotten = []

    @property
    def row(self):
        title, flags = f"The title of {self.word}", ",".join(self.flags.values())
        own = f"{self.image},{self.owner},{self.lat},13.7342,{title}"
        return f"{own},{self.word};river,{self.place},{flags}"

    @property
    def marks(self):
        position = [f"{self.lat:.3f}N", f"{self.lat:.4f}"]
        return [self.word] * self.word_is_secret + position * self.position_is_secret

    def withdraw(self):
        self.word_is_secret = self.position_is_secret = True


class World:
    def __init__(self, collection, folder):
        self.collection, self.folder = collection, folder
        self.secrets = [
            Secret("quokka", 51.0531),  # it founds the geocluster that the others join
            Secret("axolotl", 48.1372),  # it is alone in its geocluster
            Secret("narwhal", 47.2613, "Cottage"),  # it has the only position of a named place
        ]
        self.write(images=[HEAD, self.secrets[0].row])
        collection.load(folder, **UNFILTERED)
        self.load()

    def write(self, **tables):
        for name, lines in tables.items():
            (self.folder / f"{name}.csv").write_text("\n".join(lines) + "\n")

    def load(self, **options):
        listed = [secret for secret in self.secrets if secret.is_listed]
        self.write(
            images=[HEAD, *ORDINARY, "c,ben,,,Door,old,Cottage,,,", *(s.row for s in listed)],
            favorites=["user,image", "ana,p1", "ben,p2", *(f"cleo,{s.image}" for s in listed)],
            taggings=["user,image,tag", "ana,c,old", *(f"ana,{s.image},{s.word}" for s in listed)],
        )
        return self.collection.load(self.folder, confirm=lambda _: True, **options)

    def by_cypher(self, secret, clause):
        query = f"MATCH (image:Image {{id: $id}}) {clause}"
        self.collection.cypher(query, {"id": secret.image}, write=True)

    def outputs(self):
        collection = self.collection
        asked = [
            lambda: collection.recommend("ana", method="irh", explain=True).to_dict(),
            lambda: collection.suggest_tags("p0", method="irh").to_dict(),
            lambda: collection.suggest_place(user="ana", method="irh").to_dict(),
            lambda: collection.recommend(place="Nowhere", method="irh"),
            lambda: collection.recommend(tag="a", method="irh"),
            lambda: collection.recommend(image="x-photo", method="irh"),
            lambda: list(collection.to_networkx().nodes(data=True)),
            collection.info,
        ]
        found = []
        for ask in asked:
            try:
                found.append(ask())
            except InputError as error:
                found.append(error)
        return str(found).lower()

    def check(self, has_written):
        shown = self.outputs()
        if has_written:
            shown += str(self.collection.cypher(APPLICATION_READS)).lower()
        assert not [mark for s in self.secrets for mark in s.marks if mark.lower() in shown]
        for secret in self.secrets:
            if secret.forgotten:
                assert_no_trace(self.collection, secret)


def assert_no_trace(collection, secret):
    marks = [mark.lower().encode() for mark in secret.marks + secret.forgotten]
    stored = str(collection.cypher("MATCH (n) RETURN n, [(n)-[r]->() | r]")).encode()
    files = {path: path.read_bytes() for path in own_files(collection.home)} | {"the graph": stored}
    for where, data in files.items():
        assert struct.pack("<d", secret.lat) not in data, where
        assert not [mark for mark in marks if mark in data.lower()], where


def own_files(home):
    return [p for p in home.path.rglob("*") if p.is_file() and home.server not in p.parents]


def turn_private(world, secret):
    secret.flags["public"] = "0"
    secret.withdraw()
    world.load()


def make_position_private(world, secret):
    secret.flags["geo_is_public"], secret.position_is_secret = "0", True
    world.load()


def sync_away(world, secret):
    secret.is_listed = False
    secret.withdraw()
    world.load(sync=True)


def forget_image(world, secret):
    with suppress(InputError):  # it has been deleted already
        world.collection.forget(image=secret.image)
        secret.forgotten.append(secret.image)
    secret.withdraw()


def forget_owner(world, secret):
    with suppress(InputError):
        world.collection.forget(user=secret.owner)
        secret.forgotten.append(secret.owner)
    secret.withdraw()


def hide_by_cypher(world, secret):
    world.by_cypher(secret, "SET image.hidden = true")
    secret.withdraw()


def delete_by_cypher(world, secret):
    world.by_cypher(secret, "DETACH DELETE image")
    secret.is_listed = False
    secret.withdraw()


def remove_position_by_cypher(world, secret):
    world.by_cypher(secret, "REMOVE image.location")
    secret.flags["geo_is_public"], secret.position_is_secret = "0", True


WRITES = [turn_private, make_position_private, sync_away]
FORGETS = [forget_image, forget_owner]
BY_CYPHER = [hide_by_cypher, delete_by_cypher, remove_position_by_cypher]
COMMANDS = [
    World.load,
    lambda world: world.collection.train(),
    lambda world: world.collection.rank(method="irh", stale=True),
]


@pytest.fixture
def world(home, tmp_path):
    (tmp_path / "tables").mkdir()
    with hyperlens.open() as collection:
        yield World(collection, tmp_path / "tables")


@pytest.mark.parametrize("seed", range(2))
def test_no_sequence_of_commands_shows_a_secret(world, seed):
    chance = random.Random(seed)
    world.collection.train()
    world.collection.rank(method="irh")
    before = world.outputs(), str(world.collection.cypher(APPLICATION_READS))
    assert all("quokka" in text and "51.053n" in text.lower() for text in before)
    steps = [chance.choice(kind) for kind in (WRITES, FORGETS, BY_CYPHER, BY_CYPHER + FORGETS)]
    for n, step in enumerate(chance.sample(steps, len(steps))):
        secret = world.secrets[(n + seed) % 3]
        step(world, secret)
        world.check(has_written=step in WRITES or (step in FORGETS and bool(secret.forgotten)))
        if step in BY_CYPHER or chance.random() < 0.5:
            chance.choice(COMMANDS)(world)
            world.check(has_written=True)


@pytest.mark.parametrize(("verb", "write"), [("train", "write_topics"), ("rank", "write_lists")])
def test_a_forget_beside_a_running_command_wins(world, monkeypatch, verb, write):
    secret, original = world.secrets[0], getattr(Store, write)

    def overtaken(*arguments, **keywords):
        saved = {path: path.read_bytes() for path in world.collection.home.models.glob("*.zip")}
        with hyperlens.open() as other:
            forget_image(SimpleNamespace(collection=other), secret)
        for path, data in saved.items():  # as if training had ended only now
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(data)
        return original(*arguments, **keywords)

    monkeypatch.setattr(Store, write, overtaken)
    getattr(world.collection, verb)(**{"method": "irh"} if verb == "rank" else {})
    assert secret.forgotten
    assert_no_trace(world.collection, secret)


@pytest.mark.parametrize("when", ["after its first write", "before its last write"])
def test_the_next_command_finishes_a_forget_that_was_killed(world, monkeypatch, when):
    secret, write_header = world.secrets[0], writer.write_header
    world.collection.rank(method="irh")

    def die(*_):
        raise KeyboardInterrupt

    def dying(run, snapshot):
        if when == "after its first write":
            patch.setattr(Connection, "write", die)
        return write_header(run, snapshot) if snapshot.unfinished else die()

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(writer, "write_header", dying)
        hyperlens.open().forget(user=secret.owner)
    secret.withdraw()
    secret.forgotten.append(secret.owner)
    with hyperlens.open() as collection:
        assert not collection.info()["unfinished"]
        assert_no_trace(collection, secret)


def test_every_home_purges_its_own_files(world, home, tmp_path, monkeypatch):
    secret, photos = world.secrets[0], tmp_path / "photos"
    photos.mkdir()
    Image.effect_mandelbrot((200, 200), (-2, -1, 1, 1), 50).save(photos / "quokka.jpg")
    (photos / "images.csv").write_text(f"image,path\n{secret.image},quokka.jpg\n")
    (photos / "favorites.csv").write_text(f"user,image\nana,p3\nana,{secret.image},x,y\n")
    monkeypatch.setenv("NEO4J_URI", server.status(home).uri)
    monkeypatch.setenv("NEO4J_PASSWORD", home.password())
    with hyperlens.open(tmp_path / "second") as second:
        second.load(photos / "images.csv", photos / "favorites.csv", skip_bad_rows=True)
        answer = second.similar(photos / "quokka.jpg")
        assert (answer.question.image, answer[0].id) == (("quokka.jpg",), secret.image)
        hide_by_cypher(world, secret)
        with pytest.raises(InputError, match="has a picture"):
            second.similar(photos / "quokka.jpg")
    for draft in ("cache/.export-2.zip.12345678", ".bad-rows.csv.12345678", "cache/export-1.zip"):
        (second.home.path / draft).write_text(secret.word)
    assert list(second.home.pictures.rglob("*.jpg"))

    forget_image(world, secret)
    with hyperlens.open(second.home.path) as second:
        second.info()
        assert_no_trace(second, secret)
        assert not list(second.home.pictures.rglob("*.jpg"))
        assert second.load(photos / "favorites.csv", skip_bad_rows=True).bad_rows_file.exists()
        assert_no_trace(second, secret)


@pytest.mark.parametrize("name", ["g.gexf", "g.graphml", "g.npz"])
def test_an_export_for_other_tools_holds_only_what_may_be_shown(world, tmp_path, name):
    hide_by_cypher(world, world.secrets[1])
    draft = tmp_path / f".{name}.12345678"
    draft.touch()
    world.collection.export(path := tmp_path / name)
    text = str(np.load(path)["ids"]) if name == "g.npz" else path.read_text("utf-8")
    assert "quokka" in text
    assert not ("axolotl" in text or "48.137" in text or draft.exists())
