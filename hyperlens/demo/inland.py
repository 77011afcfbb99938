"""Scenes of ruins, rocks and meadows."""

import math

from hyperlens.demo.canvas import HEIGHT, INK, WIDTH, Canvas, Point, mix
from hyperlens.demo.coast import SCRUB

# Half a butterfly, from its body outwards.
FOREWING = [
    (0, -0.1),
    (0.25, -0.5),
    (0.6, -0.76),
    (0.92, -0.8),
    (1, -0.62),
    (0.8, -0.05),
    (0, 0.05),
]
HINDWING = [(0, 0), (0.68, -0.05), (0.78, 0.25), (0.64, 0.55), (0.36, 0.68), (0.12, 0.45)]


def temple(c: Canvas) -> None:
    base = c.between(52, 59)
    c.sky(base)
    c.hills(base - 14)
    ground = c.ridge(base - 2, base - 2, 0.8, c.lit(c.any_of("b9a468 a3a35f c4a06a")))
    for _ in range(c.random.randint(2, 6)):
        x = c.between(0, WIDTH)
        c.tree(x, ground(x) + 2, c.between(10, 22), 0.12)
    count, gap, high = c.random.randint(4, 8), c.between(6.5, 8.5), c.between(20, 28)
    left, marble = c.between(42, 58) - count * gap / 2, c.any_of("fbf1dc f5e2bd f1e9df")
    whole = c.random.choice([count, c.random.randint(2, count)])  # the rest are broken off
    for i in range(count):
        x = left + (i + 0.25) * gap
        top = high if i < whole else high * c.between(0.2, 0.85)
        c.box(x, base, gap * 0.5, top, c.lit(marble))
        c.box(x + gap * 0.33, base, gap * 0.17, top, c.lit(marble, 0.25))
        for _ in range(3):
            c.lump(x + gap * 0.22, base - c.between(1, top - 1), 1, 0.5, c.lit(marble, 0.22))
        if i < whole:
            c.box(x - gap * 0.12, base - high + 1.2, gap * 0.74, 1.2, c.lit(marble, 0.1))
    eaves, wide = base - high - 4, whole * gap
    c.box(left, base - high, wide, 4, c.lit(marble))
    if whole == count:
        for inset, shade in ((-1.5, 0.0), (5, 0.25)):
            apex = left + wide / 2, eaves - wide * 0.14 + inset / 2.5
            corners = [(x, eaves - inset / 8) for x in (left + inset, left + wide - inset)]
            c.shape([apex, *corners], c.lit(marble, shade))
    for _ in range(whole * 2):
        c.lump(left + c.between(1.5, wide - 1.5), eaves + 2, 0.9, 0.8, c.lit(marble, 0.35))
    for step in range(3):
        tread = c.lit(marble, 0.08 + 0.1 * step)
        c.box(left - step * 1.5, base + (step + 1) * 1.3, count * gap + step * 3, 1.3, tread)
    c.strew(lambda _: base + 4, 50, 2.2, f"{SCRUB} {marble} {marble}")
    c.birds()


def castle(c: Canvas) -> None:
    base = c.between(44, 52)
    c.sky(base)
    c.hills(base - 8)
    c.sea(base - 2)
    stone, left, right = c.any_of("d9b583 c9a27a d6c2a0"), c.between(12, 30), c.between(66, 84)
    _battlement(c, left, base + 6, right - left, c.between(13, 17), stone, 0.18)
    for x in (left - 3, c.between(left + 10, right - 16), right - 6):
        wide, high = c.between(8, 13), c.between(20, 33)
        _battlement(c, x, base + 6, wide, high, stone, c.between(0, 0.1))
        c.box(x + wide * c.between(0.3, 0.6), base + 13 - high, 1.3, 3, c.lit(stone, 0.8))
    pole = x + wide / 2, base - high - 2
    c.line((pole[0], pole[1] + 7), pole, 0.3, INK)
    c.shape([pole, (pole[0] + 5, pole[1] + 1.5), (pole[0], pole[1] + 3)], c.lit("d9442e"))
    rock = c.ridge(base + c.between(0, 4), base + c.between(0, 4), 0.8, c.lit("8d7b62"))
    c.strew(rock, 70, 2.6, f"{SCRUB} 6f6252")
    c.birds()


def monastery(c: Canvas) -> None:
    c.sky(55)
    c.hills(42)
    for x in (c.between(2, 22), c.between(78, 98)):
        _pillar(c, x, c.between(28, 46), c.between(6, 10), 0.25)
    x, y, wide = c.between(38, 62), c.between(30, 38), c.between(14, 19)
    _pillar(c, x, y, wide, 0.0)
    c.tree(x + wide * c.between(-0.9, 0.9), y, c.between(12, 17), 0.13)
    for high in sorted((c.between(4, 14) for _ in range(5)), reverse=True):
        long = 17 - high + c.between(-1, 2)
        left = c.between(x - wide, x + wide - long)
        c.box(left, y + 1, long, high, c.lit("f7e6c8", c.between(0, 0.2)))
        eaves = y + 1 - high
        roof = [(-1, 0), (long * 0.3, -2.6), (long * 0.7, -2.6), (long + 1, 0)]
        c.shape([(left + dx, eaves + dy) for dx, dy in roof], c.lit("c2482b", c.between(0, 0.2)))
        for _ in range(3):
            c.box(left + c.between(0.5, long - 1.5), eaves + 2.6, 0.8, 1.5, c.lit("4a3524"))
    c.strew(c.ridge(c.between(60, 70), c.between(60, 70), 1.5, c.lit("3f6340")), 50, 2.6, SCRUB)
    c.birds()


def mountain(c: Canvas) -> None:
    c.sky(50)
    for slot in c.random.sample(range(5, 100, 22), 5):
        x, y, rock = slot + c.between(-8, 8), c.between(10, 32), c.any_of("7f8bab 8d93ad 6f7fa3")
        spine = [(x + c.between(-1, 1) * d / 4, y + d) for d in range(0, 60, 5)]
        for side, shade in ((-1, 0.0), (1, 0.3)):
            flank = [(x + side * d * c.between(0.75, 1.05), y + d) for d in range(0, 60, 5)]
            c.shape(flank + spine[::-1], c.lit(rock, shade))
            hem = [(x + side * d, y + c.between(7, 15)) for d in (6, 4.5, 3, 1.5)]
            c.shape(flank[:3] + hem + spine[2::-1], c.lit("ffffff", shade * 0.6))
    for level, green, size in ((52, "4f7d55", 6), (63, "86a650", 11)):
        slope = c.ridge(level + c.between(-5, 5), level + c.between(-5, 5), 1.3, c.lit(green))
        for x in (c.between(0, WIDTH) for _ in range(150 // size)):
            c.tree(x, slope(x) + c.between(1, 5), size * c.between(0.7, 1.4), 0.26)
    c.strew(slope, 60, 1.3, "c9c4b8 f3d34a 4d6b3c")


def butterfly(c: Canvas) -> None:
    wing = c.any_of("f28c1b f6d43c 4f9df0 e2572b 9b7bea")
    _butterfly(c, wing, spots=c.any_of("ffffff 22222e fff1b8"))


def apollo_butterfly(c: Canvas) -> None:
    _butterfly(c, "fbf8ee", spots="dc2626")


def _butterfly(c: Canvas, wing: str, spots: str) -> None:
    grass = c.lit(c.any_of("3d7a45 2f6b52 5f8436"))
    c.fade(0, HEIGHT, mix(grass, c.light.horizon, 0.6), mix(grass, INK, 0.3))
    petals = " ".join(c.any_of("e879b9 b68cf0 f8d748 ffffff f0705a") for _ in range(2))
    for _ in range(42):
        x, y, petal = c.between(0, WIDTH), c.between(8, HEIGHT), c.any_of(petals)
        c.line((x + c.between(-9, 9), HEIGHT), (x, y), 0.4, mix(grass, INK, c.between(0, 0.4)))
        size = c.between(0.8, 2)
        for angle in range(6):
            at = x + size * math.cos(angle * 1.05), y + size * math.sin(angle * 1.05)
            c.lump(*at, size * 0.7, size * 0.7, c.lit(petal, c.between(0, 0.15)))
        c.oval(x, y, size / 2, size / 2, c.lit("e8a013"))
    centre, size = complex(c.between(40, 60), c.between(35, 43)), c.between(22, 30)
    turn = size * 1j ** c.between(-0.4, 0.4)

    def place(x: float, y: float) -> Point:
        point = centre + complex(x, y) * turn
        return point.real, point.imag

    for outline in (HINDWING, FOREWING):
        edge = [(x * c.between(0.88, 1.1), y * c.between(0.88, 1.1)) for x, y in outline]
        marks = [(*xy, c.between(0.5, 0.78), c.between(0.7, 1.7)) for xy in edge[2:5]]
        for side in (-1, 1):
            for scale, colour in ((1, INK), (0.91, c.lit(wing))):
                c.shape([place(side * x * scale, y * scale) for x, y in edge], colour)
            for x, y, reach, radius in marks:
                c.line(place(0, 0), place(side * x, y), 0.15, c.lit(wing, 0.45))
                for ring, colour in ((radius + 0.5, INK), (radius, c.lit(spots))):
                    c.oval(*place(side * x * reach, y * reach), ring, ring, colour)
    c.line(place(0, -0.25), place(0, 0.4), 1.8, INK)
    for side in (-1, 1):
        c.line(place(0, -0.22), place(side * 0.16, -0.62), 0.3, INK)


def _battlement(
    c: Canvas, x: float, y: float, wide: float, high: float, stone: str, shade: float
) -> None:
    c.box(x, y, wide, high, c.lit(stone, shade))
    teeth = round(wide / 3.2)
    for i in range(teeth):
        left = x + i * (wide - 1.8) / (teeth - 1)
        c.box(left, y - high, 1.8, c.between(1, 2), c.lit(stone, shade))
    for _ in range(round(wide * high / 14)):
        at = x + c.between(0, wide - 2.2), y - c.between(0, high - 1)
        c.box(*at, c.between(1, 2.2), 0.9, c.lit(stone, shade + c.between(-0.25, 0.3)))


def _pillar(c: Canvas, x: float, y: float, wide: float, shade: float) -> None:
    left, right = (
        [(x + side * (wide + d / 9 + c.between(-1, 1.5)), y + d) for d in range(0, 55, 5)]
        for side in (-1, 1)
    )
    c.shape(left + right[::-1], c.lit("a08f80", shade))
    for _ in range(round(wide * 2)):
        at = x + c.between(-0.85, 0.85) * wide, c.between(y + 6, HEIGHT)
        c.lump(*at, c.between(0.6, 2), c.between(2, 5), c.lit("a08f80", c.between(-0.2, 0.5)))
