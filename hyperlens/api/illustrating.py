"""What a page shows beside an answer: names, main tags, and photos of places and people."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from graph.model import Kind
from graph.sphere import EARTH_RADIUS, unit_vectors
from ranking.baselines import popularity
from ranking.data.arrays import Ints, lookup
from ranking.data.history import History
from ranking.data.matrices import SparseMatrix
from ranking.data.query import Query
from ranking.data.state import State
from ranking.data.tagger import TAGGER, is_no_praise, predicted_tags
from ranking.data.vectors import EMPTY, SparseVector
from ranking.lists.answers import Answer, Result, describe
from ranking.lists.filters import nameable, unwanted
from ranking.lists.naming import is_telling, labels

OWN_PHOTOS = 8
CARD_PHOTOS = 3
MOST_ASKED = 24  # of each kind: a town may stand for hundreds of geoclusters
SAMPLE = 200  # of a place's or a person's photos, from which its main tags come
VOUCHED = 10  # photographers, past which more do not speak for a tag
SHORTLIST = 16  # tags, of which those with digits, such as `topf25`, make no name
SEEN = 4  # how much more a tag counts if the picture surely shows it
MOST_LANDMARKS, FEW_PHOTOGRAPHERS, LANDMARK_REACH = 250, 3, 12_000  # the last in metres

Landmark = tuple[str | None, float, float, int]  # name, lat, lon, photographers


def illustrated(state: State, query: Query, answer: Answer) -> Answer:
    """The answer with `asked` and `own`, and each result with `main_tags` and `photos`."""
    history = History(state, query.of(Kind.USER))
    results = {result.id: result for result in with_pictures(history, answer.results)}
    groups = [replace(g, results=tuple(results[r.id] for r in g.results)) for g in answer.groups]
    users, images, places = (
        _described(state, kind, query.of(kind)[:MOST_ASKED])
        for kind in (Kind.USER, Kind.IMAGE, Kind.PLACE)
    )
    own = np.union1d(history.uploads.indices, history.favorites.indices)
    own = own[~np.isin(own, query.of(Kind.IMAGE)) & nameable(Kind.IMAGE, own, history)]
    own = own[:: max(len(own) // OWN_PHOTOS, 1)][:OWN_PHOTOS]
    return replace(
        answer,
        results=tuple(results.values()),
        groups=tuple(groups),
        asked=(*users, *with_pictures(history, images), *places),
        own=with_pictures(history, _described(state, Kind.IMAGE, own)),
        landmarks=landmarks(state, [*images, *answer.results]),
    )


def with_pictures(history: History, results: Iterable[Result]) -> tuple[Result, ...]:
    """The results with `main_tags` and `photos`, as the users of `history` may see them."""
    results = tuple(results)
    tags = _main_tags_of(history, [each.id for each in results if each.kind is Kind.IMAGE])
    return tuple(
        replace(result, main_tags=tags.get(result.id, ()))
        if result.kind is Kind.IMAGE
        else _pictured(history, result)
        for result in results
    )


def landmarks(state: State, around: Iterable[Result]) -> tuple[Landmark, ...]:
    """The most photographed places near some results, which give a city its shape on the map.

    A place that few people have photographed may be a home, and is left out.
    """
    spots = [(each.lat, each.lon) for each in around if each.lat is not None][:MOST_ASKED]
    if not spots:
        return ()
    places, items = state.vertices(Kind.PLACE), state.items
    photographers = lookup(items.owner_counts(items.places), np.arange(len(places)))
    known = np.flatnonzero((photographers >= FEW_PHOTOGRAPHERS) & places.eligible)
    cosines = places.positions[known] @ unit_vectors(*np.array(spots, float).T).T
    near = known[(cosines >= np.cos(LANDMARK_REACH / EARTH_RADIUS)).any(axis=1)]
    chosen = near[np.argsort(-photographers[near], kind="stable")[:MOST_LANDMARKS]].tolist()
    rows = zip(map(places.properties, chosen), photographers[chosen].tolist(), strict=True)
    return tuple((row["name"], row["lat"], row["lon"], int(count)) for row, count in rows)


def _described(state: State, kind: Kind, numbers: Iterable[int]) -> tuple[Result, ...]:
    chosen = np.array(list(numbers), np.int64)
    return describe(state, kind, chosen, np.zeros(len(chosen)))


def _main_tags_of(history: History, ids: list[str]) -> dict[str, tuple[str, ...]]:
    """Each image's. A page waits for no model, but a tagger that is at hand has its say."""
    state = history.state
    found = {id: n for id in ids if (n := state.vertices(Kind.IMAGE).find(id)) is not None}
    given = [state.items.tag_counts.row(image) for image in found.values()]
    if TAGGER in state.models:
        seen = SparseMatrix(predicted_tags(state, np.array([*found.values()], np.int64)))
        given = [
            tags.times(1 + SEEN * seen.row(i).at(tags.indices)) for i, tags in enumerate(given)
        ]
    return {id: _main_tags(history, tags) for id, tags in zip(found, given, strict=True)}


def _pictured(history: History, result: Result) -> Result:
    """A place or a person gets its best-liked photos, and they and a group their main tags."""
    state, items = history.state, history.state.items
    if (number := state.vertices(result.kind).find(result.id)) is None:
        return result
    images, tags = EMPTY.indices, EMPTY
    if result.kind is Kind.GROUP:
        tags = state.base.interactions.group_tags.row(number)
    elif result.kind in (Kind.USER, Kind.PLACE):
        images = (items.owners if result.kind is Kind.USER else items.places).T.row(number).indices
        images = _best_first(history, images)[:SAMPLE]
        tags = items.tags.sum_rows(SparseVector.of(images))
        if result.kind is Kind.USER and not len(tags):
            tags = History(state, (number,)).tag_counts
    photos = _described(state, Kind.IMAGE, images[:CARD_PHOTOS])
    return replace(result, photos=photos, main_tags=_main_tags(history, tags))


def _best_first(history: History, images: Ints) -> Ints:
    shown = nameable(Kind.IMAGE, images, history)
    images = images[shown & ~np.isin(images, np.concatenate(unwanted(Kind.IMAGE, history)))]
    return images[np.argsort(-popularity(history.state, Kind.IMAGE)[images], kind="stable")]


def _main_tags(history: History, counts: SparseVector) -> tuple[str, ...]:
    """Those that several people use and few photos have: neither private codes nor "photo"."""
    state, items = history.state, history.state.items
    counts = counts.where(nameable(Kind.TAG, counts.indices, history))
    if TAGGER in state.models:
        counts = counts.where(is_no_praise(state)[counts.indices])
    if (telling := is_telling(state, counts.indices)).any():
        counts = counts.where(telling)
    photographers = lookup(items.owner_counts(items.tags), counts.indices)
    idf = items.idf(lookup(items.tag_frequencies, counts.indices))
    scores = counts.times(idf * np.log(1.5 + photographers.clip(max=VOUCHED)))
    best = scores.top(SHORTLIST).indices
    is_word = [
        not any(map(str.isdigit, tag)) for tag in state.vertices(Kind.TAG).ids(best.tolist())
    ]
    return tuple(labels(state, Kind.TAG, best[np.array(is_word, bool)]).values())
