"""What may be shown, after a load, a forget, or a change by hand that no load has seen."""

from dataclasses import replace

import polars as pl
import pytest

from graph.model import Kind
from graph.snapshot import digests
from loaders import edits
from loaders.derived.geoclusters import update_geoclusters
from loaders.forget import forget
from loaders.visibility import public, settled
from tests.loaders.plain import clusters, contents, edges, loaded, vertices

HEAD = "image,owner,lat,lon,tags,place / "
FIRST = HEAD + "s,sue,51.0531,13.7342,hideout;sunset,"
OTHERS = HEAD + "a,al,51.0552,13.7361,sunsets, / b,al,51.0554,13.7383,, / far,al,40,20,sea,"


def by_hand(snapshot, image, **values):
    columns = (pl.when(id=image).then(v).otherwise(c).alias(c) for c, v in values.items())
    return replace(snapshot, vertices=snapshot.vertices.with_columns(columns))


def deleted(snapshot):
    return edits.drop_vertices(snapshot, (snapshot.vertices["id"] == "s").to_numpy())


def half_forgotten(snapshot):
    return replace(snapshot, forgotten=frozenset(digests(Kind.IMAGE, "s")), unfinished=True)


IMAGE_GOES = {
    "private": lambda s: loaded(s, images="image,public / s,0"),
    "hidden": lambda s: loaded(s, images="image,hidden / s,1"),
    "forgotten": lambda s: forget(s, images=["s"]).snapshot,
    "owner forgotten": lambda s: forget(s, users=["sue"]).snapshot,
    "half forgotten": half_forgotten,
    "hidden by hand": lambda s: by_hand(s, "s", hidden=True),
    "deleted by hand": deleted,
    "deleted, then a load": lambda s: loaded(deleted(s), users="user / new"),
}
POSITION_GOES = {
    "position private": lambda s: loaded(s, images="image,geo_is_public / s,0"),
    "position removed by hand": lambda s: by_hand(s, "s", lat=None, lon=None),
}
WAYS = IMAGE_GOES | POSITION_GOES


def places(snapshot):
    found = vertices(snapshot, "geocluster")
    return {id: (place["name"], place["lat"], place["lon"]) for id, place in found.items()}


@pytest.fixture(scope="module")
def founded():
    """A geocluster whose id and name came from the image `s`."""
    snapshot = loaded(loaded(images=FIRST), images=OTHERS)
    snapshot = by_hand(snapshot, "51.053N13.734E", name=pl.lit("Hideout, Dresden"))
    assert clusters(snapshot)["51.053N13.734E"] == {"s", "a", "b"}
    return snapshot


def test_a_collection_with_nothing_private_is_not_touched(founded):
    assert public(founded) is founded
    assert settled(founded) is founded


@pytest.mark.parametrize("way", WAYS)
def test_a_geocluster_is_as_if_the_private_position_had_never_been_loaded(founded, way):
    changed, never = WAYS[way](founded), loaded(images=OTHERS)
    for snapshot in [public(changed)] + [settled(changed)] * (not changed.unfinished):
        assert places(snapshot) == places(never)
        assert edges(snapshot, "location") == edges(never, "location")
        assert settled(snapshot) is snapshot


@pytest.mark.parametrize("way", IMAGE_GOES)
def test_tags_and_spellings_come_from_shown_images(way):
    snapshot = loaded(images=OTHERS + FIRST.removeprefix(HEAD[:-3]))
    assert vertices(snapshot, "tag")["sunsets"]["variant_of"] == "sunset"
    changed = IMAGE_GOES[way](snapshot)
    shown = public(changed)
    assert {tag: row["variant_of"] for tag, row in vertices(shown, "tag").items()} == {
        "sea": None,
        "sunsets": None,
    }
    assert "s" not in vertices(shown, "image")
    assert changed.unfinished or contents(public(settled(changed))) == contents(shown)


@pytest.mark.parametrize("way", WAYS)
def test_a_geocluster_goes_with_its_only_position(way):
    changed = WAYS[way](loaded(images=FIRST))
    assert places(public(changed)) == {}
    assert changed.unfinished or places(settled(changed)) == {}


@pytest.mark.parametrize("way", WAYS)
def test_a_named_place_loses_its_centre_with_its_only_position(way):
    changed = WAYS[way](loaded(images=FIRST + "Home / t,al,,,,Home"))
    assert places(public(changed)) == {"Home": ("Home", None, None)}
    assert changed.unfinished or places(settled(changed)) == places(public(changed))


@pytest.mark.parametrize("way", IMAGE_GOES)
def test_a_name_goes_with_a_photographer_even_if_the_centre_stays(way):
    """So does the name of the place next to it."""
    rows = " / a,al,51.0531,13.7342,hideout, / next,al,51.0531,13.7262,,"
    snapshot = loaded(images=FIRST + rows + " / far,al,40,20,sea;sun;sand;sunset,")
    assert str(places(snapshot)).count("Hideout") == 2
    assert "Hideout" not in str(places(public(IMAGE_GOES[way](snapshot))))


def test_an_id_stays_while_a_shown_image_accounts_for_it(founded):
    snapshot = loaded(founded, images=HEAD + "twin,al,51.0532,13.7341,,")
    assert "51.053N13.734E" in places(forget(snapshot, images=["s"]).snapshot)
    assert "51.053N13.734E" in places(forget(founded, images=["a", "far"]).snapshot)


@pytest.mark.parametrize("way", ["moved", "deleted"])
def test_the_earlier_snapshot_tells_a_small_move_from_a_deletion(founded, way):
    changed = by_hand(founded, "s", lat=51.0545) if way == "moved" else deleted(founded)
    updated = update_geoclusters(changed, None, afresh=False, before=founded)
    assert ("51.053N13.734E" in places(updated)) == (way == "moved")


@pytest.mark.parametrize("place", ["", "Home"])
@pytest.mark.parametrize(("column", "off", "on"), [("public", 0, 1), ("hidden", 1, 0)])
def test_an_image_that_is_shown_again_has_its_place_again(place, column, off, on):
    first = loaded(images=FIRST + place)
    away = loaded(first, images=f"image,{column} / s,{off}")
    assert places(public(away)) == {}
    back = loaded(loaded(away, users="user / al"), images=f"image,{column} / s,{on}")
    assert (places(back), edges(back, "location")) == (places(first), edges(first, "location"))


def test_an_image_that_is_shown_again_by_hand_is_placed_by_the_next_write(founded):
    away = settled(by_hand(founded, "s", hidden=True))
    assert {"s", "a", "b"} in clusters(settled(by_hand(away, "s", hidden=False))).values()
