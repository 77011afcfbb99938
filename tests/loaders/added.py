"""Random calls of `add`, and a graph in a form that leaves out what may differ from a load's."""

from datetime import datetime, timedelta

from loaders.tables import EVENT_TYPES

TAGS = ["sea", "Sunset", "sunsets", "hip hop", "hiphop", "bridge", "tower", "old town"]


def random_rows(chance, count, users=5, images=8):
    """The tables of `count` calls. No two rows have one time, and views come in their order."""
    clock = iter(range(10**6))

    def user():
        return f"u{chance.randrange(users)}"

    def image():
        return chance.randrange(images)

    def at(is_ordered=False):
        days = 0 if is_ordered else chance.randrange(9)
        return datetime(2020, 1, 1) + timedelta(days, next(clock))

    def event():
        kind = chance.choice([*EVENT_TYPES, "favorite", "favorite", "favorite", "view"])
        targets = {"image": image(), "other": user(), "tag": chance.choice(TAGS)}
        return {"user": user(), "type": kind, **targets, "at": at(kind == "view")}

    def described():
        row = {"image": image()}
        optional = [
            {"owner": user()},
            {"tags": chance.sample(TAGS, 2)},
            {"title": f"Title {next(clock)}"},
            {"lat": 51 + chance.random() / 100, "lon": 13.7 + chance.random() / 100},
        ]
        for part in chance.sample(optional, 3):
            row |= part
        return row | chance.choice([{}] * 7 + [{"place": "harbour"}, {"hidden": False}])

    makers = {
        "events": event,
        "images": described,
        "taggings": lambda: {
            "user": chance.choice([f"t{chance.randrange(2)}", None]),
            "image": image(),
            "tag": chance.choice(["bird", "birds", "night"]),
            "at": at(),
        },
        "favorites": lambda: {"user": user(), "image": image(), "at": at(), "weight": 2},
        "friends": lambda: {"user": user(), "friend": user()},
        "memberships": lambda: {"user": user(), "group": chance.choice("gh")},
        "similar": lambda: {"image": image(), "other": image(), "weight": 0.5},
        "users": lambda: {"user": user(), "name": f"Name {next(clock)}"},
        "hyperedges": lambda: {"kind": "Album", "members": [f"user:{user()}", f"image:{image()}"]},
    }
    return [
        {
            name: [makers[name]() for _ in range(chance.randint(1, 4))]
            for name in dict.fromkeys(
                chance.choices(list(makers), [6, 6, 2, 2, 1, 2, 1, 1, 1], k=3)
            )
        }
        for _ in range(count)
    ]


def together(calls):
    names = {name for tables in calls for name in tables}
    return {name: [row for tables in calls for row in tables.get(name, ())] for name in names}


def contents(snapshot):
    """Without origins, upload times, and the ids of geoclusters."""
    keys = [f"{kind}:{id_}" for kind, id_ in snapshot.vertices.select("kind", "id").iter_rows()]
    vertices = snapshot.vertices.drop("origin", "uploaded")
    places = vertices.filter(kind="geocluster").select("name", "lat", "lon")
    hyperedges = [
        (kind, tuple(keys[n] for n in members if not keys[n].startswith("geo")), weight, at)
        for kind, members, weight, at, _ in snapshot.hyperedges.iter_rows()
    ]
    return {
        "vertices": vertices.remove(kind="geocluster").rows(),
        "places": sorted(places.rows(), key=str),
        "hyperedges": sorted(hyperedges, key=lambda edge: edge[:2]),
        "removals": snapshot.removals.rows(),
    }
