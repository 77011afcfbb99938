"""Gives images a provisional geocluster: the nearest one that fits, or else a new one."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from graph.delta import Delta, Key, Link, leaving
from graph.model import Kind, Relation, Settings
from graph.sphere import metres, unit_vectors
from graph.store import places
from graph.store.connection import Run
from graph.store.places import Arrivals, Cluster
from loaders.adding.merging import MergedPart
from loaders.derived.locations import CLUSTERED, NAMED, cell_id, centres_of, unused

Position = tuple[float, float]


class Move(NamedTuple):
    """An image whose geocluster may have to change."""

    image: str
    position: Position | None
    has_moved: bool
    is_shown: bool
    place: str | None  # given outright
    settles_place: bool  # whether the row says anything of such a place


class Placed(NamedTuple):
    delta: Delta
    displaced: set[str]  # the images that left a geocluster and joined none
    founded: int
    has_changed: bool


def moves(merged: MergedPart, unplaced: Collection[str]) -> Iterator[Move]:
    """`unplaced` are the images whose `place` was given as null."""
    before, after = (
        {
            row["id"]: row
            for row in side.vertices.filter(kind=Kind.IMAGE.value).iter_rows(named=True)
        }
        for side in (merged.before, merged.after)
    )
    rows = merged.frames["images"].select("image", "place", "geo_is_public")
    for image, place, geo_is_public in rows.iter_rows():
        old, new = before.get(image, {}), after[image]
        has_moved = _position(old) != _position(new)
        settles = place is not None or geo_is_public is False or image in unplaced
        if has_moved or settles or (old.get("hidden") and not new["hidden"]):
            yield Move(image, _position(new), has_moved, not new["hidden"], place, settles)


def _position(image: dict[str, Any]) -> Position | None:
    return None if image.get("lat") is None else (image["lat"], image["lon"])


def place(run: Run, moved: Sequence[Move], settings: Settings) -> Placed:
    if not moved:
        return Placed(Delta(), set(), 0, False)
    by_image = {move.image: move for move in moved}
    left, staying = [], {}
    for found in places.placements(run, by_image):
        move = by_image[found.image]
        leaves = {
            NAMED: move.settles_place and move.place != found.place,
            CLUSTERED: move.has_moved or move.place is not None,
        }
        if leaves.get(found.origin or ""):
            left.append(found)
        elif found.place:
            staying[found.image] = found.place
    places.leave(run, left)
    named = defaultdict(list)
    for move in moved:
        if move.place and staying.get(move.image) != move.place:
            named[move.place].append((move.image, move.is_shown))
    free = [
        m for m in moved if m.position and m.is_shown and not m.place and m.image not in staying
    ]
    arrivals = [Arrivals(id_, False, NAMED, None, images) for id_, images in named.items()]
    arrivals += _clustered(run, free, settings, named) if free else []
    places.join(run, arrivals, [CLUSTERED, NAMED])

    now = staying | {image: group.place for group in arrivals for image, _ in group.images}
    links = [leaving(Key(Kind.IMAGE, found.image)) for found in left]
    links += [
        Link(Relation.LOCATION, (Key(Kind.IMAGE, image), Key(Kind.PLACE, id_)))
        for image, id_ in now.items()
        if by_image[image].is_shown
    ]
    centres = {
        Key(Kind.PLACE, group.place): dict(zip(("lat", "lon"), group.centre, strict=True))
        for group in arrivals
        if group.centre
    }
    displaced = {found.image for found in left} - now.keys()
    founded = sum(group.is_new for group in arrivals)
    return Placed(Delta(centres, links), displaced, founded, bool(left or arrivals))


def _clustered(
    run: Run, free: Sequence[Move], settings: Settings, named: Collection[str]
) -> list[Arrivals]:
    """Each image joins the nearest centre within half the `place_size`, or becomes one."""
    positions = [move.position for move in free if move.position]
    reach = None if settings.places else settings.place_size / 2
    stored = [
        c for c in places.clusters_near(run, positions, reach, CLUSTERED) if c.id not in named
    ]
    points = unit_vectors(*np.array(positions).T)
    centres = np.empty((len(stored) + len(free), 3))
    centres[: len(stored)] = unit_vectors([c.lat for c in stored], [c.lon for c in stored])
    count, chosen = len(stored), []
    for point in points:
        nearest = int((centres[:count] @ point).argmax()) if count else None
        if nearest is None or (reach and metres(centres[nearest], point) > reach):
            centres[count], nearest, count = point, count, count + 1
        chosen.append(nearest)
    # The mean of points so close together is as long as they are, so it can be weighted by count.
    joined = sorted({n for n in chosen if n < len(stored)})
    sizes = places.sizes(run, [stored[n].id for n in joined]) if joined else {}
    sums = centres[joined] * np.array([sizes[stored[n].id] for n in joined])[:, None]
    means = centres_of(np.array([*chosen, *joined]), np.concatenate([points, sums]))
    members = defaultdict(list)
    for move, number in zip(free, chosen, strict=True):
        members[number].append((move.image, True))
    found = {n: Cluster(cell_id(lat, lon), lat, lon) for n, lat, lon in means.iter_rows()}
    stems = {cluster.id for n, cluster in found.items() if n >= len(stored)}
    taken = Counter(places.ids_beginning(run, stems) if stems else ())
    return [
        Arrivals(
            stored[n].id if n < len(stored) else unused(cluster.id, "-", taken),
            n >= len(stored),
            CLUSTERED,
            (cluster.lat, cluster.lon),
            members[n],
        )
        for n, cluster in found.items()
    ]
