"""A write counts in the next query, with no new base and no training."""

import gc
import weakref

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graph.delta import Delta, Key, Link
from graph.errors import InputError
from graph.model import Kind, Relation
from ranking.blend.latent_factors import COARSE, FINE, SPECTRAL
from ranking.data.history import History
from ranking.data.models import MissingModel
from ranking.data.query import Query, Task
from ranking.data.state import State
from ranking.engine import Ranker
from ranking.lists.answers import describe
from ranking.lists.selection import Selection
from ranking.methods import UNTRAINED_BLEND
from ranking.search.tensor_model import HOSVD, RMTF
from tests.ranking.running import Trained
from tests.ranking.test_blend import all_of, ask, collection, planted

ROWS = planted()
GRAPH_METHODS = ["blend", "irh", "irh1", "qgso"]


def link(relation, weight=1.0, **members):
    kinds = {"other": Kind.USER, "place": Kind.PLACE}
    keys = (Key(kinds.get(name) or Kind(name), id) for name, id in members.items())
    return Link(Relation(relation), tuple(keys), weight)


def upload(image, owner, tags, place="town0", **properties):
    links = [link("ownership", user=owner, image=image), link("location", image=image, place=place)]
    links += [link("tagging", user=owner, image=image, tag=tag) for tag in tags]
    return Delta({Key(Kind.IMAGE, image): properties}, links)


@pytest.fixture(scope="module")
def trained():
    trained = Trained(collection(ROWS))
    for spec in (SPECTRAL, FINE, COARSE, HOSVD, RMTF):
        trained.model(spec)
    return trained


@pytest.fixture
def live(trained):
    """The shared models are kept, and the writes are taken back afterwards."""
    empty = trained.state.overlay
    yield trained
    trained.state = State(trained.state.base, trained.state.models, empty)


@pytest.mark.parametrize("method", GRAPH_METHODS)
def test_a_newcomers_first_favorite_makes_the_list_personal(live, method):
    live.apply(Delta(links=[link("favorite", user="ana", image="boats-1")]))
    ids, ranked = ask(live, by=method, user="ana")
    assert all_of("boats", ids[:5], 5)
    assert "boats-1" not in ids
    assert all(why.text for why in ranked.explain())


@pytest.mark.parametrize("method", [*GRAPH_METHODS, "popular"])
@pytest.mark.parametrize("relation", ["favorite", "view", "dislike"])
def test_what_a_user_just_saw_leaves_the_list_until_it_is_undone(live, method, relation):
    before, _ = ask(live, by=method, user="cats3")
    live.apply(Delta(links=[link(relation, user="cats3", image=before[0])]))
    assert before[0] not in ask(live, by=method, user="cats3")[0]
    live.apply(Delta(links=[link(relation, 0, user="cats3", image=before[0])]))
    assert ask(live, by=method, user="cats3")[0] == before


def test_a_dislike_counts_against_its_like(live):
    boats = [f"boats-{i}" for i in range(12)]
    live.apply(Delta(links=[link("favorite", user="ana", image=i) for i in ("cats-1", "boats-50")]))
    before = sum(id.startswith("boats") for id in ask(live, user="ana")[0])
    live.apply(Delta(links=[link("dislike", user="ana", image=image) for image in boats]))
    assert sum(id.startswith("boats") for id in ask(live, user="ana")[0]) < before


@pytest.mark.parametrize("method", [*GRAPH_METHODS, "popular"])
@pytest.mark.parametrize("is_blocker", [True, False])
def test_a_block_holds_both_ways(live, method, is_blocker):
    other = ask(live, Task.FRIENDS, by=method, user="cats3")[0][0]
    blocker, blocked = ("cats3", other) if is_blocker else (other, "cats3")
    live.apply(Delta(links=[link("block", user=blocker, other=blocked)]))
    assert other not in ask(live, Task.FRIENDS, by=method, user="cats3")[0]
    _, ranked = ask(live, selection=Selection(200, include_seen=True), by=method, user="cats3")
    results = describe(live.state, Kind.IMAGE, ranked.numbers, ranked.values, ranked.explain())
    assert other not in {result.owner for result in results}
    through = (ids for result in results for ids in result.why.details.get("through", {}).values())
    assert not any(other in ids for ids in through)


@pytest.mark.parametrize("method", ["plain", "blend", "hosvd", "rmtf"])
def test_a_new_image_is_found_and_described(live, method):
    live.apply(upload("new", "bo", ["aardvark", "cats-aaaa"], title="Dawn patrol"))
    cats = live.state.vertices(Kind.USER).find("cats3")
    for words in ("aardvark", "patrol", "dawn cats-aaaa"):
        query = Query({Kind.USER: (cats,)}, words)
        (ranked,) = live.rank([query], Task.SEARCH, method)
        first = describe(live.state, Kind.IMAGE, ranked.numbers, ranked.values)[0]
        assert (first.id, first.owner, first.place) == ("new", "bo", "town0")
        assert set(first.tags) == {"aardvark", "cats-aaaa"}


def test_a_changed_title_is_found_by_its_new_words_only(live):
    def found(words):
        return live.ids(Kind.IMAGE, live.top([Query(words=words)], Task.SEARCH, "plain")[0][0])

    live.apply(Delta({Key(Kind.IMAGE, "cats-1"): {"title": "Heron"}}))
    assert found("heron") == ["cats-1"]
    live.apply(Delta({Key(Kind.IMAGE, "cats-1"): {"title": "Otter"}}))
    assert (found("heron"), found("otter")) == ([], ["cats-1"])


@pytest.mark.parametrize("method", GRAPH_METHODS)
def test_a_new_image_can_be_asked_about_and_returned(live, method):
    live.apply(upload("cats-new", "cats4", ["cats-aaaa", "cats-bbbb"], "cats-spot3"))
    assert all_of("cats", ask(live, by=method, image="cats-new")[0])
    assert "cats-aaaa" not in ask(live, Task.TAGS, by=method, image="cats-new")[0]
    assert (
        "cats-new"
        in ask(live, selection=Selection(150, per_owner=0), by=method, tag="cats-aaaa")[0]
    )


def test_a_withdrawn_image_takes_its_own_words_with_it(live):
    live.apply(upload("new", "bo", ["hideaway"], title="Safehouse"))
    live.apply(Delta(withdrawn=[Key(Kind.IMAGE, "new")]))
    for words in ("hideaway", "hideawy", "safehouses"):
        (ranked,) = live.rank([Query(words=words)], Task.SEARCH, "plain")
        assert (len(ranked.numbers), ranked.note) == (0, f"Nothing matches “{words}”.")
    for part in ({"image": "new"}, {"tag": "hideawy"}):
        with pytest.raises(InputError) as error:
            ask(live, **part)
        assert "hideaway" not in str(error.value)


WRITES = st.tuples(
    st.sampled_from(["favorite", "view", "follow", "tagging"]),
    st.sampled_from(["cats1", "ana"]),
    st.integers(0, 3),
    st.sampled_from([0, 1, 1]),
)


@given(st.lists(WRITES, max_size=12))
def test_a_history_with_the_overlay_is_that_of_a_new_base(trained, writes):
    state, final = State.of(trained.graph), {}
    for relation, user, n, weight in writes:
        target = {"other": f"peaks{n}"} if relation == "follow" else {"image": f"peaks-{n}"}
        target |= {"tag": f"word{n % 2}"} if relation == "tagging" else {}
        delta = Delta(links=[link(relation, weight, user=user, **target)])
        state = state.applied(delta).applied(delta)  # again changes nothing
        final[relation, user, *target.values()] = weight
    kept = [key for key, weight in final.items() if weight]
    rebuilt = collection(
        ROWS,
        events=[
            {"user": user, "type": kind, "other" if kind == "follow" else "image": target}
            for kind, user, target, *tag in kept
            if not tag
        ]
        or [{"user": "cats2", "type": "view", "image": "cats-1"}],
        taggings=[{"user": k[1], "image": k[2], "tag": k[3]} for k in kept if k[0] == "tagging"]
        or [{"user": "cats2", "image": "cats-1", "tag": "photo"}],
    )

    def rows(state, user):
        number = state.vertices(Kind.USER).find(user)
        history = History(state, () if number is None else (number,))
        kinds = dict.fromkeys(["favorites", "views", "tagged", "interests"], Kind.IMAGE)
        found = {}
        for name, kind in {**kinds, "follows": Kind.USER, "tag_counts": Kind.TAG}.items():
            vector = getattr(history, name)
            ids = state.vertices(kind).ids(vector.indices.tolist())
            found[name] = dict(zip(ids, vector.values.tolist(), strict=True))
        return found

    for user in ("cats1", "ana"):
        assert rows(state, user) == rows(State.of(rebuilt), user)


def test_a_query_trains_nothing_and_says_what_it_lacks(trained):
    state, query = State.of(trained.graph), Query({Kind.USER: (0,)})
    with pytest.raises(MissingModel, match="reranker-favorites"):
        Ranker(Task.IMAGES).rank(state, [query])
    (ranked,) = Ranker(Task.IMAGES, UNTRAINED_BLEND).rank(state, [query])
    assert all_of("boats", trained.ids(Kind.IMAGE, ranked.numbers))


def test_a_replaced_base_is_freed_without_the_cycle_collector(trained):
    used = Trained(trained.graph.changed(), like=trained)
    ask(trained, user="cats3")
    gc.disable()
    try:
        ask(used.apply(upload("new", "bo", ["cats-aaaa"])), user="cats3")[1].explain()
        base, fans = weakref.ref(used.state.base), weakref.ref(used.state.base.interactions.fans)
        used.state = None
        assert (base(), fans()) == (None, None)
    finally:
        gc.enable()
