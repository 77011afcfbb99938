"""A trial gives the lists that stored feedback would, and stores nothing."""

import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyperlens
from graph.delta import Delta, Key, Link
from graph.errors import InputError
from graph.model import Kind, Relation
from hyperlens.web import trials
from hyperlens.web.paths import paths
from hyperlens.web.trials import Trial, Trials, reactions_of, with_trial
from ranking.data.history import History


@pytest.fixture(scope="module")
def state(collection):
    return collection.workspace.version().state


def test_it_is_exactly_the_feed_that_adding_gives(collection):
    with hyperlens.open(collection.home.path, live=True) as live:
        first, second, *_ = before = [result.id for result in live.recommend("u6")]
        trial = Trial("u6")
        trial.record(first, Relation.FAVORITE, None)
        trial.record(second, Relation.DISLIKE, None)

        def lists(of):
            return [of.recommend("u6", method=m, explain=True) for m in ("blend", "irh", "qgso")]

        tried = lists(with_trial(live, trial))
        assert [result.id for result in live.recommend("u6")] == before
        events = [("favorite", first), ("dislike", second)]
        live.add(events=[{"user": "u6", "type": type, "image": image} for type, image in events])
        for ours, theirs in zip(tried, lists(live), strict=True):
            assert [(r.id, r.why.text) for r in ours] == [(r.id, r.why.text) for r in theirs]
            assert [r.score for r in ours] == pytest.approx([r.score for r in theirs], rel=1e-3)


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from([*trials.REACTIONS, None]))))
def test_the_last_reaction_to_each_image_stands(state, steps):
    (user,) = state.vertices(Kind.USER).ids(
        [state.base.interactions.favorites.row_lengths.argmax()]
    )
    stored = reactions_of(state, user, state.graph.ids(Kind.IMAGE))
    images, trial, wanted = [*list(stored)[:2], "beach", "sunset"], Trial(user), dict(stored)
    for at, reaction in steps:
        trial.record(images[at], reaction, stored.get(images[at]))
        wanted[images[at]] = reaction
    found = reactions_of(trial.applied(state), user, list(wanted))
    assert found == {image: reaction for image, reaction in wanted.items() if reaction}
    assert len(trial.events) == sum(wanted[image] != stored.get(image) for image in wanted)


def test_trials_are_bounded():
    known, trial = Trials(), Trial("ana")
    first = known.of("session", "ana")
    assert known.of("session", "ana") is first and known.of("another", "ana") is not first
    for number in range(trials.MOST_TRIALS):
        known.of("session", str(number))
    assert known.of("session", "ana") is not first
    with pytest.raises(InputError, match="Start over"):
        for number in range(trials.MOST_EVENTS + 1):
            trial.record(str(number), Relation.FAVORITE, None)
    assert len(trial.events) == trials.MOST_EVENTS


def test_nothing_is_saved_from_a_page_that_shows_another_mode(client, collection):
    stored, reaction = collection.info()["hyperedges"], {"image": "beach", "reaction": "favorite"}
    assert client.post("/app/react?as=u7", json=reaction | {"saving": True}).status_code == 409
    client.post("/app/start-over?as=u7", json={"saving": True}).raise_for_status()
    assert client.post("/app/react?as=u7", json=reaction | {"saving": False}).status_code == 409
    assert client.post("/app/react?as=u8", json=reaction | {"saving": True}).status_code == 409
    assert client.post("/app/start-over", json={"saving": True}).status_code == 400
    assert collection.info()["hyperedges"] == stored


@pytest.mark.parametrize(
    ("address", "status", "cause"),
    [
        ("/?as=nobody", 404, "no such user"),
        ("/?method=best", 400, "must be one of"),
        ("/feed/more?cursor=abc", 400, "damaged"),
        ("/people?start=-1", 400, "whole number"),
        ("/place?id=", 404, "no such place"),
        ("/app/sheets?at=/9/999/0", 400, "no sheet"),
    ],
)
def test_a_bad_address_is_explained(client, address, status, cause):
    answer = client.get(address)
    assert answer.status_code == status
    assert cause in re.search(r"data-problem>(.*?)<", answer.text)[1]


def test_each_step_of_a_path_is_a_hyperedge_and_none_passes_the_blocked(state):
    user = int(state.base.activity.argsort()[-2])
    members, start = state.graph.members.tocsc(), {k: state.graph.span(k).start for k in Kind}

    def hyperedges(kind, number):
        return set(members[:, [start[kind] + number]].indices)

    def found(state):
        return [path for image in range(40) for path in paths(History(state, (user,)), image)]

    assert len({tuple(step.kind for step in path.steps) for path in found(state)}) >= 4
    for path in found(state):
        stops = [(Kind.USER, user), *((step.kind, step.number) for step in path.steps)]
        assert all(hyperedges(*a) & hyperedges(*b) for a, b in pairwise(stops))
    met = {step.number for path in found(state) for step in path.steps if step.kind is Kind.USER}
    me, *others = (Key(Kind.USER, id) for id in state.vertices(Kind.USER).ids([user, *met]))
    blocked = state.applied(Delta(links=[Link(Relation.BLOCK, (other, me)) for other in others]))
    assert not [
        s for p in found(blocked) for s in p.steps if s.kind is Kind.USER and s.number in met
    ]
