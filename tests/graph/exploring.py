"""A small stored collection, with lists and topics, to explore."""

import polars as pl

from loaders.merge import merge
from loaders.tables import Tables, table

ROWS = {
    "images": {
        "image": ["42", "43", "44", "45"],
        "owner": ["ben", "ana", "cy", "dee"],
        "title": ["Blue domes", "White houses", "Olympus", "Alone"],
        "place": ["Oia", "Oia", "Olympus", None],
        "lat": [36.462, 36.461, 40.088, None],
        "lon": [25.375, 25.376, 22.359, None],
    },
    "taggings": {"user": ["ben", "ana"], "image": ["42", "43"], "tag": ["dome", "dome"]},
    "favorites": {"user": ["cy", "ben"], "image": ["42", "44"]},
    "friends": {"user": ["ana"], "friend": ["cy"]},
    "memberships": {"user": ["ana", "ben"], "group": ["g1", "g1"]},
    "users": {"user": ["ana"], "name": ["Ana"]},
    "groups": {"group": ["g1"], "name": ["Cyclades"]},
}


def put(store, rows):
    tables = Tables({name: table(name, pl.DataFrame(columns)) for name, columns in rows.items()})
    store.update(lambda stored: merge(stored, tables))


def fill(store):
    put(store, ROWS)
    listed = {"image": ["42", "44"], "score": [0.5, 0.25], "reason": ["tagged dome", "popular"]}
    store.write_lists(
        [pl.DataFrame([{"kind": "user", "id": "ana", "stamp": "x", **listed}])], "irh"
    )
    topic = {"user": "ana", "rank": 1, "weight": 1.0, "name": "dome", "words": ["dome"]}
    store.write_topics(pl.DataFrame([topic]))
