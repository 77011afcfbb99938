"""What geoclusters are called, and which of them a name means."""

from dataclasses import replace
from itertools import chain

import polars as pl
import pytest

from graph.errors import InputError
from graph.model import Kind
from graph.text import at_place
from loaders.forget import forget
from loaders.visibility import public, settled
from ranking.data.hypergraph import Hypergraph
from ranking.data.state import State
from ranking.lists.questions import find_all
from tests.loaders.plain import clusters, loaded, vertices

FALLS, CAMP, RIDGE = (58.5548, -155.7915), (58.5900, -155.7000), (58.3500, -155.2000)
ZWINGER, BESIDE, BRIDGE = (51.0530, 13.7340), (51.0530, 13.7262), (51.0536, 13.8107)


def photos(name, spot, people, tags="", title=""):
    return [f"{name}{n},{who},{spot[0]},{spot[1]},{tags},{title}" for n, who in enumerate(people)]


def collection(*rows):
    return loaded(images=" / ".join(["image,owner,lat,lon,tags,title", *chain(*rows)]))


def names(snapshot):
    """The name of each image's place."""
    places = vertices(snapshot, "geocluster")
    return {image: places[id]["name"] for id, some in clusters(snapshot).items() for image in some}


@pytest.fixture(scope="module")
def world():
    return collection(
        photos("falls", FALLS, "abcde", "katmai;alaska;bear;brooksfalls;nikon"),
        photos("titled", FALLS, "a", "brooksfalls", "A bear at Brooks Falls"),
        photos("weasel", CAMP, "f" * 9, "shorttailedweasel;katmai"),
        photos("camp", CAMP, "abc", "bear;katmai;by;duplicate"),
        photos("ridge", RIDGE, "abd", "bear;katmai"),
        photos("zwinger", ZWINGER, "ghij", "dresden;dresde;germany;zwinger;2019"),
        photos("beside", BESIDE, "gh", "dresden;bagels", "Fresh bagels"),
        photos("bridge", BRIDGE, "ghi", "dresden;blaueswunder;blaues;wunder"),
        photos("arezzo", (43.4628, 11.8807), "k"),
        photos("hills", (43.4790, 11.8807), "k"),
        photos("ocean", (-40, -120), "k"),
    )


def test_names_rest_on_several_photographers_or_on_the_closest_named_thing(world):
    found = {image[:-1]: name for image, name in names(world).items()}
    assert found == {
        "falls": "Brooks Falls",
        "titled": "Brooks Falls",
        "weasel": "6.6 km NE of Brooks Falls",
        "camp": "6.6 km NE of Brooks Falls",
        "ridge": "41 km SE of Brooks Falls",
        "zwinger": "Zwinger, Dresden",
        "beside": "near Zwinger, Dresden",
        "bridge": "Blaues Wunder, Loschwitz",
        "arezzo": "Arezzo",
        "hills": "1.8 km N of central Arezzo",
        "ocean": "40.000S120.000W",
    }


@pytest.mark.parametrize(
    ("tags", "title", "name"),
    [
        ("wonderlake", "", "Wonder Lake"),
        ("mountgriggs", "", "Mount Griggs"),
        ("", "Sunrise at McNeil River", "McNeil River"),
        ("stpaulschapel", "ST. PAUL'S CHAPEL", "St. Paul's Chapel"),
        ("valleyofsmokes;valley of smokes", "", "Valley of Smokes"),
        ("piazzadelduomo", "", "Piazza del Duomo"),
        ("清水寺", "", "清水寺"),
    ],
)
def test_a_name_is_written_as_a_person_would(tags, title, name):
    assert names(collection(photos("p", FALLS, "abc", tags, title)))["p0"] == name


def test_places_around_one_landmark_can_be_told_apart():
    grid = [(FALLS[0] + 0.4 + i / 200, FALLS[1] + j / 100) for i in range(6) for j in range(6)]
    others = [photos(f"p{n}-", spot, "a") for n, spot in enumerate(grid)]
    snapshot = collection(photos("falls", FALLS, "abc", "brooksfalls"), *others)
    assert len(set(names(snapshot).values())) == len(clusters(snapshot)) == 37


def test_one_name_in_two_spellings_names_one_place():
    snapshot = collection(
        photos("a", ZWINGER, "abc", "hauptbahnhof"),
        photos("b", BESIDE, "de", "dresdenhauptbahnhof"),
    )
    assert set(names(snapshot).values()) == {"Hauptbahnhof, Dresden", "near Hauptbahnhof, Dresden"}


def test_a_subject_that_lone_photographers_also_find_elsewhere_is_no_name():
    alone = [
        photos(f"p{n}-", (FALLS[0] + n / 10, FALLS[1]), who, "moose")
        for n, who in enumerate("defg", 1)
    ]
    assert "Moose" not in names(collection(photos("met", FALLS, "abc", "moose"), *alone))["met0"]


def test_a_place_that_was_given_outright_names_its_neighbour_while_it_is_shown():
    snapshot = loaded(images="image,lat,lon,place / 1,58.55,-155.79,Base / 2,58.56,-155.79,")
    assert names(snapshot) == {"1": "Base", "2": "near Base"}
    assert "Base" not in names(loaded(snapshot, images="image,hidden / 1,1"))["2"]


def test_a_district_has_its_city_after_it_and_a_neighbouring_town_does_not():
    found = names(
        collection(photos("a", (51.0405, 13.6950), "a"), photos("b", (50.9850, 13.8540), "a"))
    )
    assert found["a0"].endswith("Löbtau, Dresden") and found["b0"].endswith("of Heidenau")


def test_names_follow_forget(world):
    after = names(forget(world, users=[*"bcde"]).snapshot)
    assert not [name for name in after.values() if "Brooks" in name or "58." in name]


def test_the_names_of_the_first_release_are_replaced(world):
    is_place = pl.col("kind") == Kind.PLACE.value
    name = pl.when(is_place).then(pl.lit("Bagels")).otherwise("name")
    old = replace(world, vertices=world.vertices.with_columns(name=name, description=None))
    old = replace(old, vertices=old.vertices.cast({"description": pl.String}))
    assert names(public(old)) == names(stored := settled(old)) == names(world)
    assert settled(stored) is stored


@pytest.mark.parametrize(
    ("text", "images"),
    [
        ("Zwinger, Dresden", "zwinger"),
        ("51.053N13.734E", "zwinger"),
        ("zwinger", "zwinger beside"),
        ("DRESDEN", "zwinger beside bridge"),
        ("Dresde", "zwinger beside bridge"),
        ("wunder blaues", "bridge"),
        ("Brooks Falls", "falls"),
        ("brooksfalls", "falls"),
        ("Katmai", "falls camp ridge"),
        ("Katmai National Park", "falls camp ridge"),
        ("Arezzo", "arezzo hills"),
        ("1.8 km N of central Arezzo", "hills"),
    ],
)
def test_what_a_place_means(world, text, images):
    state = State.of(Hypergraph.of(world))
    places = state.vertices(Kind.PLACE)
    meant = {places.name(number) for number in find_all(state, Kind.PLACE, text)}
    assert meant == {names(world)[f"{image}0"] for image in images.split()}


@pytest.mark.parametrize("text", ["Zwingr", "(", "", "Paris", "x" * 5000])
def test_an_unknown_place_is_an_error_that_offers_names(world, text):
    with pytest.raises(InputError, match="Zwinger" if text == "Zwingr" else "The nearest are"):
        find_all(State.of(Hypergraph.of(world)), Kind.PLACE, text)


def test_a_name_in_a_sentence():
    assert at_place("Zwinger, Dresden") == "at Zwinger, Dresden"
    for name in ("near Zwinger, Dresden", "400 m NNE of Arezzo"):
        assert at_place(name, "in") == name
