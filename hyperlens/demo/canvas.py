"""A sheet to draw on, in one light, with the parts that every landscape shares.

The sheet is 100 wide and 75 high. Shapes are ragged and scattered at random, which gives each
scene features of its own for SIFT to find.
"""

import math
from collections.abc import Callable, Iterable
from random import Random
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

Colour = tuple[int, int, int]
Point = tuple[float, float]

WIDTH, HEIGHT, PIXELS = 100, 75, 6


def rgb(text: str) -> Colour:
    red, green, blue = bytes.fromhex(text)
    return red, green, blue


def mix(a: Colour, b: Colour, share: float) -> Colour:
    red, green, blue = (round(x + (y - x) * share) for x, y in zip(a, b, strict=True))
    return red, green, blue


class Light(NamedTuple):
    zenith: Colour
    horizon: Colour
    sea: Colour
    tint: Colour  # what white looks like


WHITE, INK = rgb("ffffff"), rgb("1b2238")
LIGHTS = {
    name: Light(*map(rgb, colours.split()))
    for name, colours in {
        "dawn": "7d8fd0 ffd3c2 5a83b5 ffe9e6",
        "morning": "58b0e6 e6f6f7 1b9bc0 fffdf5",
        "noon": "1e6fd0 a9dcf7 0f63ad ffffff",
        "golden hour": "e9825a ffe08f 38788f ffe6bb",
        "dusk": "372c72 ff8f66 35397a e6bcc4",
    }.items()
}


class Canvas:
    def __init__(self, light: str, seed: int) -> None:
        self.random = Random(seed)
        self.between = self.random.uniform
        self.light = LIGHTS[light]
        self.image = Image.new("RGB", (WIDTH * PIXELS, HEIGHT * PIXELS))
        self._draw = ImageDraw.Draw(self.image)

    def lit(self, colour: str, shade: float = 0.0) -> Colour:
        """A colour in this light: darker with a positive shade, and paler with a negative one."""
        red, green, blue = (a * b // 255 for a, b in zip(rgb(colour), self.light.tint, strict=True))
        return mix((red, green, blue), INK if shade > 0 else WHITE, abs(shade))

    def any_of(self, colours: str) -> str:
        return self.random.choice(colours.split())

    def shape(self, points: Iterable[Point], colour: Colour) -> None:
        self._draw.polygon([(x * PIXELS, y * PIXELS) for x, y in points], colour)

    def box(self, x: float, y: float, width: float, height: float, colour: Colour) -> None:
        """A rectangle that stands on (x, y), its lower left corner."""
        self.shape([(x, y), (x + width, y), (x + width, y - height), (x, y - height)], colour)

    def oval(self, x: float, y: float, wide: float, high: float, colour: Colour) -> None:
        self._draw.ellipse([v * PIXELS for v in (x - wide, y - high, x + wide, y + high)], colour)

    def line(self, start: Point, end: Point, width: float, colour: Colour) -> None:
        self._draw.line([v * PIXELS for v in (*start, *end)], colour, round(width * PIXELS))

    def lump(self, x: float, y: float, wide: float, high: float, colour: Colour) -> None:
        """A ragged oval: a rock, a bush or a petal."""
        corners = [
            (i * math.tau / 7 + self.between(0, 0.6), self.between(0.6, 1.2)) for i in range(7)
        ]
        self.shape(
            ((x + wide * r * math.cos(a), y + high * r * math.sin(a)) for a, r in corners), colour
        )

    def fade(self, top: float, bottom: float, first: Colour, last: Colour) -> None:
        rows = np.linspace(first, last, round((bottom - top) * PIXELS) + 1).astype(np.uint8)
        band = Image.fromarray(rows[:, None]).resize((self.image.width, len(rows)), 0)
        self.image.paste(band, (0, round(top * PIXELS)))

    def sky(self, horizon: float, sun: Point | None = None) -> None:
        self.fade(0, HEIGHT, self.light.horizon, self.light.horizon)
        self.fade(0, horizon, self.light.zenith, self.light.horizon)
        if sun:
            size = self.between(4, 7)
            for radius, glow in ((1.9, 0.15), (1.4, 0.35), (1, 0.85)):
                colour = mix(self.light.horizon, rgb("fff8d6"), glow)
                self.oval(*sun, size * radius, size * radius, colour)
        for _ in range(self.random.randint(2, 5)):
            x, y = self.between(0, WIDTH), self.between(5, horizon * 0.6)
            colour = mix(self.light.horizon, self.light.tint, self.between(0.3, 0.9))
            for _ in range(6):
                puff = x + self.between(-7, 7), y + self.between(-1.2, 1.2)
                self.oval(*puff, self.between(3, 7), self.between(0.6, 1.6), colour)

    def sea(self, horizon: float, near: Colour | None = None) -> None:
        far = mix(self.light.sea, self.light.horizon, 0.25)
        self.fade(horizon, HEIGHT, far, near or mix(self.light.sea, INK, 0.25))
        for _ in range(130):
            x, y = self.between(0, WIDTH), self.between(horizon + 1, HEIGHT)
            glint = mix(far, self.light.horizon, self.between(0.15, 0.6))
            self.oval(x, y, self.between(0.4, 2), 0.25, glint)

    def ridge(
        self, left: float, right: float, rough: float, colour: Colour
    ) -> Callable[[float], float]:
        """Land from a skyline down to the foot of the sheet. Returns the skyline's y at any x."""
        xs = np.linspace(0, WIDTH, 26)
        walk = np.cumsum([self.between(-rough, rough) for _ in xs])
        ys = np.linspace(left, right, len(xs)) + walk - np.linspace(walk[0], walk[-1], len(xs))
        self.shape([(0, HEIGHT), *zip(xs, ys, strict=True), (WIDTH, HEIGHT)], colour)
        return lambda x: float(np.interp(x, xs, ys))

    def hills(self, level: float) -> None:
        """Two ranges, paled by distance."""
        for drop, haze in ((0, 0.65), (5, 0.4)):
            left, right = (level + drop + self.between(-6, 4) for _ in range(2))
            self.ridge(left, right, 2.2, mix(self.light.sea, self.light.horizon, haze))

    def strew(self, top: Callable[[float], float], count: int, size: float, colours: str) -> None:
        """Rocks, bushes or flowers on the ground below a skyline."""
        for _ in range(count):
            x = self.between(0, WIDTH)
            y, wide = self.between(top(x) + 1, HEIGHT), size * self.between(0.4, 1.3)
            colour = self.any_of(colours)
            self.lump(x, y, wide, wide * 0.65, self.lit(colour, 0.25))
            self.lump(x - wide / 5, y - wide / 4, wide * 0.7, wide * 0.45, self.lit(colour))

    def tree(self, x: float, y: float, height: float, spread: float) -> None:
        """A cypress if it spreads little, and a fir if it spreads more."""
        green, wide = self.any_of("24513b 2f6243 1d4538"), height * spread
        for side, shade in ((-wide, 0.0), (wide, 0.3)):
            outline = [(x, y), (x + side, y - height * 0.15), (x + side * 0.6, y - height * 0.5)]
            self.shape([*outline, (x, y - height)], self.lit(green, shade))

    def birds(self) -> None:
        x, y = self.between(15, 85), self.between(10, 22)
        for _ in range(self.random.randint(0, 6)):
            at = x + self.between(-12, 12), y + self.between(-6, 6)
            for side in (-1, 1):
                self.line(at, (at[0] + side * 1.3, at[1] - self.between(0.2, 1.1)), 0.3, INK)
