"""Photographs of the drawn scenes: each shot frames its scene a little differently."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from graph.artifacts import replacing
from hyperlens.demo import coast, inland
from hyperlens.demo.canvas import Canvas

SIZE = (256, 192)  # SIFT's time grows with the area
PAINTERS: dict[str, Callable[[Canvas], None]] = {
    "beach": coast.beach,
    "harbour": coast.harbour,
    "sunset": coast.sunset,
    "village": coast.village,
    "windmill": coast.windmill,
    "butterfly": inland.butterfly,
    "castle": inland.castle,
    "monastery": inland.monastery,
    "mountain": inland.mountain,
    "temple": inland.temple,
}


@dataclass(frozen=True)
class Scene:
    """One view, which several people may have photographed."""

    place: int
    theme: str
    light: str
    apollo: bool
    seed: int


def shoot(scene: Scene, paths: Sequence[Path]) -> None:
    """Write a shot of the scene to each path, unless all of them are there."""
    if all(path.exists() for path in paths):
        return
    canvas = Canvas(scene.light, scene.seed)
    is_apollo = scene.apollo and scene.theme == "butterfly"
    (inland.apollo_butterfly if is_apollo else PAINTERS[scene.theme])(canvas)
    width, height = canvas.image.size
    for path in paths:
        zoom = canvas.between(0.86, 1)
        x, y = canvas.between(0, 1 - zoom), canvas.between(0, 1 - zoom)
        frame = (x * width, y * height, (x + zoom) * width, (y + zoom) * height)
        with replacing(path) as file:
            canvas.image.resize(SIZE, Image.Resampling.HAMMING, frame).save(
                file, "JPEG", quality=88
            )
