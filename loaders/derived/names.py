"""Names each geocluster after its most distinctive tag and its town."""

from collections import Counter

import numpy as np
import polars as pl

from graph.model import Kind
from graph.snapshot import Snapshot
from graph.sphere import metres, unit_vectors
from loaders import edits
from loaders.derived.locations import CLUSTERED, hidden, placement, unused
from loaders.derived.towns import towns
from loaders.edits import Ints

_FARTHEST_TOWN = 60_000  # metres
_IN_TOWN = 300
_TAGS_TRIED = 4
_LEAST_SHARE = 1 / 12  # of a tag's uses, counting a person once in each place
_LEAST_SCORE = 0.5  # that share times the people: one of a tag's two uses, or two of its eight
_LEAST_ODDS = 3  # that a use of the tag is in this place, over those for any tag
_COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
_WORD = r"^\p{L}[\p{L}\p{M} '-]{1,29}$"  # leaves out dates, camera models and machine tags


def name_geoclusters(snapshot: Snapshot, only_unnamed: bool = False) -> Snapshot:
    """Give clustered places distinct names. A place that was given outright is called by its id."""
    places = placement(snapshot, CLUSTERED)
    rows, sizes = np.unique(places[places >= 0], return_counts=True)
    rows = rows[np.argsort(-sizes, kind="stable")]  # larger places choose first
    if only_unnamed:
        rows = rows[snapshot.vertices["name"].is_null().to_numpy()[rows]]
    every = snapshot.vertices.with_row_index()[edits.span(snapshot, Kind.PLACE)]
    others = every.filter(~edits.mask(snapshot, rows)[every["index"].to_numpy()])
    names = others.select(pl.coalesce("name", "id"))
    snapshot = edits.set_properties(snapshot, others["index"], names)
    if not len(rows):
        return snapshot
    clusters, tags, taken = (
        snapshot.vertices[rows],
        _best_tags(snapshot, places),
        Counter(names["name"]),
    )
    chosen = [
        _choose(tags.get(row, []), town, whereabouts, taken)
        for row, (town, whereabouts) in zip(rows.tolist(), _towns(clusters), strict=True)
    ]
    return edits.set_properties(snapshot, rows, pl.DataFrame({"name": chosen}))


def _choose(tags: list[str], town: str, whereabouts: str, taken: Counter[str]) -> str:
    """`Zwinger, Dresden` if a tag is distinctive enough, else `3.2 km SW of Dresden`."""
    names = [f"{tag}, {town}" if town else tag for tag in tags if tag != town.title()]
    return unused(next((name for name in names if name not in taken), whereabouts), " ", taken)


def _best_tags(snapshot: Snapshot, places: Ints) -> dict[int, list[str]]:
    """For each place, the tags that many people use there and few elsewhere, best first."""
    image, user, tag = edits.taggings(snapshot)
    is_shown = ~hidden(snapshot)
    is_word = np.zeros_like(is_shown)
    tags = edits.span(snapshot, Kind.TAG)
    is_word[tags] = snapshot.vertices["id"][tags].str.contains(_WORD).to_numpy()
    counted = ((places >= 0) & is_shown)[image] & (is_word & is_shown)[tag]
    if not counted.any():
        return {}
    uses = _uses(places[image[counted]], tag[counted], user[counted])
    share = uses["people"] / np.bincount(uses["tag"], uses["people"])[uses["tag"].to_numpy()]
    # A large place has a large share of any tag, such as its country's name.
    usual = np.bincount(uses["place"], uses["people"])[uses["place"].to_numpy()]
    usual /= uses["people"].sum()
    stands_out = share * (1 - usual) >= _LEAST_ODDS * (1 - share) * usual
    best = (
        uses.with_columns(score=uses["people"] * share)
        .filter(stands_out, share >= _LEAST_SHARE, pl.col("score") >= _LEAST_SCORE)
        .sort("score", "images", "tag", descending=[True, True, False])
        .group_by("place", maintain_order=True)
        .head(_TAGS_TRIED)
    )
    words = best.select("place", word=snapshot.vertices["id"][best["tag"]].str.to_titlecase())
    return dict(words.group_by("place").agg("word").iter_rows())


def _uses(place: Ints, tag: Ints, user: Ints) -> pl.DataFrame:
    """How many `people` gave how many `images` each `tag` in each `place`."""
    columns = (place, tag, user)
    lows, sizes = [c.min() for c in columns], [int(np.ptp(c)) + 1 for c in columns]
    keys = np.sort(((place - lows[0]) * sizes[1] + (tag - lows[1])) * sizes[2] + (user - lows[2]))
    pairs = keys // sizes[2]
    starts = np.flatnonzero(np.diff(pairs, prepend=-1))
    return pl.DataFrame(
        {
            "place": pairs[starts] // sizes[1] + lows[0],
            "tag": pairs[starts] % sizes[1] + lows[1],
            "people": np.add.reduceat(np.diff(keys, prepend=-1) > 0, starts, dtype=np.int32),
            "images": np.diff(starts, append=len(keys)),
        }
    )


def _towns(clusters: pl.DataFrame) -> list[tuple[str, str]]:
    """The town of each place, if any, and in words where the place lies."""
    from scipy.spatial import KDTree

    known = towns()
    sites, centres = (unit_vectors(f["lat"], f["lon"]) for f in (known, clusters))
    _, near = KDTree(sites, balanced_tree=False, compact_nodes=False).query(centres, k=12)
    distance = metres(sites[near], centres[:, None])
    # A city reaches farther than the villages and districts around it.
    reach = np.maximum(known["population"].to_numpy()[near], 1000) ** 0.5
    cost = np.where(distance < _FARTHEST_TOWN, (distance + 500) / reach, np.inf)
    best = np.arange(len(near)), cost.argmin(axis=1)
    town = known[near[best]]
    east = ((clusters["lon"] - town["lon"] + 180) % 360 - 180) * town["lat"].radians().cos()
    bearing = np.arctan2(east.to_numpy(), (clusters["lat"] - town["lat"]).to_numpy())
    point = np.rint(bearing * 4 / np.pi).astype(int)
    return [
        (name, f"{far / 1000:.1f} km {_COMPASS[way]} of {name}" if far > _IN_TOWN else name)
        if far < _FARTHEST_TOWN
        else ("", id_)
        for name, far, way, id_ in zip(
            town["name"], distance[best], point, clusters["id"], strict=True
        )
    ]
