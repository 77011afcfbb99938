"""Scenes by the sea."""

import math

from hyperlens.demo.canvas import HEIGHT, INK, WIDTH, Canvas, mix, rgb

PAINTS = "e4572e f3a712 2a7fc1 d1345b 2a9d8f f6efe0"
SCRUB = "6b7f3f 4d6b3c 8f8f4e c9b48f"


def sunset(c: Canvas) -> None:
    horizon, x = c.between(40, 50), c.between(25, 75)
    c.sky(horizon, sun=(x, horizon - c.between(4, 12)))
    left, right = c.random.sample([horizon - c.between(8, 16), horizon + 9], 2)
    c.ridge(left, right, 2.4, mix(c.light.zenith, INK, 0.35))
    c.sea(horizon)
    for _ in range(40):
        depth = c.between(0.5, HEIGHT - horizon)
        glow = mix(c.light.horizon, rgb("fff3c4"), c.between(0, 0.8))
        c.oval(x + c.between(-1, 1) * (2 + depth / 3), horizon + depth, c.between(1, 4), 0.3, glow)
    for depth in sorted(c.between(4, 18) for _ in range(c.random.randint(1, 3))):
        _boat(c, c.between(15, 85), horizon + depth, 2 + depth / 4, shade=0.85)
    left, right = c.random.sample([c.between(54, 62), 82], 2)
    shore = c.ridge(left, right, 2, mix(c.light.sea, INK, 0.8))
    for _ in range(14):
        x = c.between(0, WIDTH)
        c.lump(x, shore(x), c.between(1, 3), c.between(1, 3), mix(c.light.sea, INK, 0.8))
    c.birds()


def beach(c: Canvas) -> None:
    horizon = c.between(24, 32)
    c.sky(horizon)
    left, right = c.random.sample([horizon - c.between(10, 18), horizon + 12], 2)
    cliff = c.ridge(left, right, 2.5, c.lit("b9a583"))
    c.strew(cliff, 70, 2, SCRUB)
    c.sea(horizon, near=c.lit("52f0d0"))
    _boat(c, c.between(15, 85), horizon + c.between(5, 10), c.between(2.5, 4))
    left, right = c.between(46, 60), c.between(46, 60)
    c.ridge(left - 2.5, right - 2.5, 0.9, c.lit("e9fffa"))
    sand = c.ridge(left, right, 0.5, c.lit(c.any_of("f5dfae f7e6c4 f4d3b8")))
    c.strew(sand, 70, 1.1, "d8bf94 a8998a ffffff")
    for slot in c.random.sample(range(12, 92, 13), c.random.randint(2, 5)):
        x, size, paint = slot + c.between(-3, 3), c.between(5, 8), c.any_of(PAINTS)
        y = c.between(sand(x) + 4, 69)
        c.lump(x + 2, y, size * 0.8, 1.2, c.lit(c.any_of(PAINTS)))
        top = x + c.between(-2, 2), y - size * 1.7
        c.line((x, y), top, 0.4, c.lit("6b4f3a"))
        for i in range(5):
            rim = [(top[0] + size * (j / 2.5 - 1), top[1] + size / 2) for j in (i, i + 1)]
            c.shape([top, *rim], c.lit("ffffff" if i % 2 else paint))


def harbour(c: Canvas) -> None:
    quay = c.between(42, 50)
    c.sky(quay)
    hill = c.ridge(c.between(14, 32), c.between(14, 32), 2, c.lit("8a9a62"))
    c.strew(hill, 60, 2, SCRUB)
    for y in (quay - 8, quay - 1):
        x = c.between(-5, 5)
        while x < WIDTH:
            wide, high = c.between(6, 11), c.between(6, 11)
            _house(c, x, y, wide, high, c.any_of("f6d186 f2a57c f7efe0 e58b7b bcd8e6 f4c2a1"))
            roof = [(x - 0.6, y - high), (x + wide / 2, y - high - 2.6), (x + wide + 0.6, y - high)]
            c.shape(roof, c.lit("b5482f", c.between(0, 0.25)))
            x += wide + c.between(0, 4)
    c.box(0, quay, WIDTH, 1.4, c.lit("d9ccb4"))
    c.sea(quay)
    for row, x in enumerate(c.random.sample(range(16, 90, 17), c.random.randint(2, 4))):
        _boat(c, x + c.between(-4, 4), quay + 8 + row * 4.5, c.between(5, 7) + row)


def village(c: Canvas) -> None:
    horizon = c.between(30, 40)
    c.sky(horizon)
    c.hills(horizon - 4)
    c.sea(horizon)
    left, right = c.random.sample([c.between(20, 30), c.between(58, 70)], 2)
    slope = c.ridge(left, right, 1.5, c.lit("8c6b55"))
    spots = [(x, c.between(slope(x) + 2, 82)) for x in (c.between(-4, 98) for _ in range(60))]
    for x, y in sorted(spots, key=lambda spot: spot[1]):
        wide, high = c.between(7, 13), c.between(5, 9)
        if c.random.random() < 0.16:
            c.oval(x + wide / 2, y - high, wide * 0.4, wide * 0.42, c.lit("1559c2"))
            c.box(x + wide / 2 - 0.2, y - high - wide * 0.4, 0.5, 2.2, c.lit("ffffff"))
        _house(c, x, y, wide, high, c.any_of("ffffff ffffff ffffff fbf3e4 f8dcc0"))
        if c.random.random() < 0.25:
            for _ in range(9):
                bloom = c.lit(c.any_of("d6247e f0529c 3f7a45"))
                c.lump(x + c.between(-2, 3), y - c.between(0, 5), 1.2, 1.1, bloom)


def windmill(c: Canvas) -> None:
    horizon = c.between(44, 52)
    c.sky(horizon)
    c.hills(horizon - 4)
    c.sea(horizon)
    hill = c.ridge(c.between(52, 64), c.between(52, 64), 1.2, c.lit("cfa95e"))
    for slot in c.random.sample([22, 50, 78], c.random.randint(1, 3)):
        x, high = slot + c.between(-5, 5), c.between(16, 28)
        y, wide = hill(x) + 3, high * c.between(0.24, 0.32)
        _house(c, x - wide, y, 2 * wide, high, "ffffff")
        eaves = [(x - wide - 1, y - high), (x + wide + 1, y - high)]
        c.shape([*eaves, (x, y - high * c.between(1.22, 1.36))], c.lit("8a6238"))
        hub, spokes, turn = (x - wide / 3, y - high), c.random.randint(6, 10), c.between(0, 1)
        for i in range(spokes):
            tip, clew = (
                (hub[0] + high * reach * math.cos(angle), hub[1] + high * reach * math.sin(angle))
                for reach, lag in ((0.66, 0), (c.between(0.45, 0.6), 0.3))
                for angle in [turn + lag + i * math.tau / spokes]
            )
            c.shape([hub, tip, clew], c.lit("fdeccb", c.between(0, 0.15)))
            c.line(hub, tip, 0.3, c.lit("4a3524"))
    c.strew(lambda x: hill(x) + 2, 60, 1.8, f"{SCRUB} d9442e")
    c.birds()


def _house(c: Canvas, x: float, y: float, wide: float, high: float, wall: str) -> None:
    c.box(x, y, wide, high, c.lit(wall))
    c.box(x + wide * 0.72, y, wide * 0.28, high, mix(c.lit(wall), c.light.sea, 0.3))
    paint = c.lit(c.any_of("1559c2 1b3f73 2a7f8f"))
    c.box(x + wide * c.between(0.1, 0.5), y, 1.5, c.between(2.4, 3.2), paint)
    for _ in range(c.random.randint(1, 3)):
        c.box(x + wide * c.between(0.08, 0.55), y - high * c.between(0.5, 0.7), 1, 1.4, paint)


def _boat(c: Canvas, x: float, y: float, size: float, shade: float = 0.0) -> None:
    deck, top = y - size * 0.3, (x, y - size * c.between(1.6, 2.3))
    c.oval(x, y + 0.3, size * 0.9, size * 0.1, mix(c.light.sea, INK, 0.45))
    bow = x + size, deck - size * c.between(0, 0.2)
    hull = [(x - size, deck), bow, (x + size * 0.65, y), (x - size * 0.8, y)]
    c.shape(hull, c.lit(c.any_of(PAINTS), shade))
    c.line((x, deck), top, 0.3, c.lit("4a3524", shade))
    for reach in (-c.between(0.5, 0.9), c.between(0.4, 0.8)):
        sail = [top, (x + reach * 0.5, deck - 0.6), (x + reach * size, deck - c.between(0.6, 1.6))]
        c.shape(sail, c.lit("fffaf0", shade))
