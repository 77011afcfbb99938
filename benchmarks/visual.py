"""Visual links: how many are right, and how fast they are found.

A *right* link joins two photos of one object or scene. On ukbench (Nistér and Stewénius, 2006)
each object has up to four photos, and a photo keeps at most five links.

The timed photos are generated: scenes of overlapping shapes at all sizes, each shot four times
with its own turn, zoom, perspective, exposure and sensor noise. Those of camera size are JPEGs of
4000 by 3000 pixels; the growth table uses 640 by 480, to keep 10,000 of them small. Our time is the
whole step from an empty cache, on all cores, with thumbnails and with the kernels compiled before.

The peer is OpenCV's SIFT with its defaults, then `BFMatcher` and Lowe's ratio test on the same 100
candidates, keeping the five with most matches. It also uses all cores, compares each pair once,
pays nothing for finding the candidates, and decodes at 1000 by 750, since full size would be many
times slower. It is timed on a sample of photos and their candidates, and scaled up. Its right links
cannot exceed those among the candidates, which the table gives for all photos.
"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path

import cv2
import numpy as np
import polars as pl

from benchmarks.generated import CACHE
from benchmarks.harness import DATA, Page, seconds, verdict
from graph.artifacts import replacing
from graph.home import Home
from graph.snapshot import Snapshot
from loaders.edits import add_vertices
from loaders.visual import cache
from loaders.visual.links import link
from loaders.visual.local import CANDIDATES
from loaders.visual.neighbours import nearest

SHOTS = 4  # of a scene; a file's number // 4 is its scene, as in ukbench
CAMERA, SMALL = (4000, 3000), (640, 480)
QUALITY = [cv2.IMWRITE_JPEG_QUALITY, 90]


def scene(rng, width):
    """Dead leaves: shapes whose sizes follow a power law, as those in real photos do."""
    palette = np.random.default_rng(rng.integers(20)).integers(0, 256, (8, 3))
    canvas = np.full((width, width, 3), 128, np.uint8)
    sizes = np.sort(0.008 / rng.uniform(0.002, 1, 1200) ** 0.6)[::-1, None, None]
    shapes = (rng.random((1200, 1, 2)) + sizes * rng.normal(size=(1200, 4, 2))) * width
    colours = palette[rng.integers(8, size=1200)] + rng.normal(0, 20, (1200, 3))
    for corners, colour in zip(shapes.astype(np.int32), colours.tolist(), strict=True):
        cv2.fillConvexPoly(canvas, corners, colour)
    return canvas


def shot(rng, canvas, size):
    """One view of a scene, as a JPEG."""
    width, height = (len(canvas), len(canvas) * 3 // 4)
    frame = np.array([0, width, width + 1j * height, 1j * height], np.complex64)
    turn = rng.uniform(0.45, 0.7) * np.exp(1j * rng.normal(0, 0.25))
    wobble = (rng.normal(0, 0.02, (4, 2)) + rng.normal(0.5, 0.04, 2)) @ [1, 1j] * width
    seen = ((frame - frame.mean()) * turn + wobble).astype(np.complex64)
    view = cv2.getPerspectiveTransform(*(p.view(np.float32).reshape(4, 2) for p in (seen, frame)))
    photo = cv2.warpPerspective(canvas, view, (width, height))
    photo = cv2.resize(cv2.convertScaleAbs(photo, alpha=rng.uniform(0.75, 1.15)), size)
    noise = rng.integers(0, 10, (size[1] // 10, size[0] // 10, 1), np.uint8).repeat(3, axis=2)
    return cv2.imencode(".jpg", cv2.add(photo, np.tile(noise, (10, 10, 1))), QUALITY)[1]


def photos(folder, count, size):
    """The paths of `count` generated photos. Those already in `folder` are kept."""
    paths = [folder / f"{number:05}.jpg" for number in range(count)]

    def shoot(first):
        if not all(path.exists() for path in paths[first : first + SHOTS]):
            rng = np.random.default_rng(first)
            canvas = scene(rng, min(size[0], 1200))
            for path in paths[first : first + SHOTS]:
                with replacing(path) as file:
                    file.write(shot(rng, canvas, size))

    in_threads(shoot, range(0, count, SHOTS))
    return paths


def in_threads(job, items):
    with ThreadPoolExecutor(cpu_count()) as pool:
        return list(pool.map(job, items))


def collection(paths):
    """A snapshot of images named after their files."""
    images = {"kind": "image", "id": [p.stem for p in paths], "path": [str(p) for p in paths]}
    return add_vertices(Snapshot(), pl.DataFrame(images))


def right(paths, pairs):
    """How many of these pairs of rows show one scene."""
    scenes = np.array([int(path.stem[-5:]) // SHOTS for path in paths])
    return sum(int(scenes[a] == scenes[b]) for a, b in pairs)


def possible(paths):
    near = range(1 - SHOTS, SHOTS)
    rows = range(len(paths))
    return right(paths, [(a, a + d) for a in rows for d in near if d and a + d in rows])


def ours(paths):
    """The seconds of a first and a second run, the links, and each photo's candidates."""
    with tempfile.TemporaryDirectory() as folder:
        home, snapshot, results = Home(Path(folder)), collection(paths), []
        times = [seconds(lambda: results.append(link(snapshot, home, None, True))) for _ in "12"]
        with cache.connected(home) as stored:
            keys = stored.images()
            gists = np.stack([stored.gist(keys[path.stem][1]) for path in paths])
    candidates = [set() for _ in paths]
    for row, others in enumerate(nearest(gists, CANDIDATES)[0]):
        for other in others[others >= 0].tolist():
            candidates[row].add(other)
            candidates[other].add(row)
    return *times, results[0].hyperedges["members"].to_list(), candidates


def peer(paths, candidates, sample):
    """The seconds for all photos, as estimated from `sample`, and the links of the sample."""
    descriptors, counts = {}, {}

    def describe(row):
        picture = cv2.imread(str(paths[row]), cv2.IMREAD_REDUCED_GRAYSCALE_4)
        descriptors[row] = cv2.SIFT.create().detectAndCompute(picture, None)[1]

    def match(pair):
        found = cv2.BFMatcher().knnMatch(descriptors[pair[0]], descriptors[pair[1]], k=2)
        counts[pair] = sum(best.distance < 0.75 * second.distance for best, second in found)

    pairs = [(row, other) for row in sample for other in candidates[row]]
    rows = set(np.ravel(pairs))
    all_pairs = sum(map(len, candidates)) / 2
    time = seconds(lambda: in_threads(describe, rows)) * len(paths) / len(rows)
    time += seconds(lambda: in_threads(match, pairs)) * all_pairs / len(pairs)
    best = {row: sorted(candidates[row], key=lambda o: -counts[row, o])[:5] for row in sample}
    return time, [(row, other) for row in sample for other in best[row]]


def accuracy(page, paths):
    *_, links, _ = ours(paths)
    found, wanted = right(paths, links), possible(paths)
    page.table(
        "ukbench",
        ["photos", "same-object pairs", "share of them linked", "wrong links"],
        [[len(paths), wanted, verdict(found / wanted, 0.9), len(links) - found]],
    )


def speed(page, paths, sampled):
    time, _, links, candidates = ours(paths)
    sample = range(0, len(paths), len(paths) // sampled + 1)
    peer_time, peer_links = peer(paths, candidates, sample)
    own = [pair for pair in links if pair[0] in sample]
    reachable = right(paths, [(row, o) for row, others in enumerate(candidates) for o in others])
    page.table(
        f"{len(paths):,} photos of camera size",
        ["", "Hyperlens", "OpenCV SIFT, brute force"],
        [
            ["seconds", time, peer_time],
            ["times as fast", verdict(peer_time / time, 10), 1],
            [f"right links of {len(sample)} photos", right(paths, own), right(paths, peer_links)],
            ["their wrong links", *(len(some) - right(paths, some) for some in (own, peer_links))],
            ["right links of all photos", right(paths, links), f"at most {reachable}"],
        ],
    )


def growth(page, paths):
    rows = []
    for some in (paths[: len(paths) // 10], paths):
        first, second, links, _ = ours(some)
        found = right(some, links)
        ratio = verdict(first / rows[0][1], 13, at_most=True) if rows else 1
        rows.append([len(some), first, ratio, second, found / possible(some), len(links) - found])
    header = ["photos", "seconds", "ratio", "seconds again", "share of pairs linked", "wrong links"]
    page.table("Growth", header, rows)


def main(quick):
    page, folder = Page("visual", __doc__), CACHE / "photos"
    small = photos(folder / "small", 120 if quick else 10_000, SMALL)
    camera = photos(folder / "camera", 12 if quick else 1000, CAMERA)
    ours(small[:8])  # compiles the kernels
    if ukbench := sorted((DATA / "ukbench").glob("*.jpg")):
        accuracy(page, ukbench)
    speed(page, camera, 2 if quick else 6)
    growth(page, small)
    if not quick:
        page.write()


if __name__ == "__main__":
    main("--quick" in sys.argv)
