"""Search behaves as people expect, with every method."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from graph.model import Kind, Settings
from graph.snapshot import Snapshot
from loaders.tables import Tables, table
from ranking.data.hypergraph import Hypergraph
from ranking.data.query import Query, Task
from ranking.lists.selection import Selection
from ranking.search.tensor_model import RMTF
from tests.ranking.running import Trained, hypergraph_of

METHODS = ["plain", "hosvd", "rmtf", "blend"]
PERSONAL = METHODS[1:]
SUBJECTS = {
    "cat": ["cat", "kitten", "whiskers", "fur"],
    "car": ["car", "engine", "wheel", "chrome"],
    "bridge": ["bridge", "river", "arch", "steel"],
}
ODDITIES = {
    "joined": {"tags": ["goldengate"]},
    "spaced": {"tags": ["Golden Gate"]},
    "longer": {"tags": ["goldengatebridge"]},
    "titled": {"title": "Fog over the Golden Gate"},
    "golden": {"tags": ["golden"], "views": 10**6},
    "cologne": {"tags": ["Köln"], "title": "Große Straße"},
    "moscow": {"tags": ["Москва"]},
    "tower": {"title": "東京タワーの夜景"},
    "delhi": {"tags": ["दिल्ली"]},
    "dawn": {"title": "Up early🌅❤️"},
    "market": {"tags": ["Weihnachtsmarkt"], "description": "Swans on the Elbe"},
    "apart": {"tags": ["light", "house"]},
    "secret": {"tags": ["cat", "kitten", "hideaway"], "title": "Safehouse", "hidden": True},
}


def photos():
    """Three people for each subject. Some cats and cars are jaguars. Some photos lack a tag."""
    rows = [{"image": name, "owner": f"odd-{name}", **row} for name, row in ODDITIES.items()]
    for subject, words in SUBJECTS.items():
        for person in range(3):
            for i in range(8):
                tags = [word for at, word in enumerate(words) if at != i] + ["photo"]
                tags += ["jaguar"] if subject != "bridge" and person and i % 2 else []
                image = {"image": f"{subject}{person}-{i}", "owner": f"{subject}{person}"}
                rows.append({**image, "tags": tags, "place": f"{subject} town"})
    return rows


def collection(images, settings=None, **others):
    frames = {
        name: table(name, pl.DataFrame(rows, infer_schema_length=None))
        for name, rows in {"images": images, **others}.items()
    }
    return hypergraph_of(Tables(frames), Snapshot(settings=settings or Settings()))


def ask(context, method, words, user=None, **selection):
    users = context.graph.numbers(Kind.USER, pl.Series([user] if user else [], dtype=pl.String))
    query = Query({Kind.USER: tuple(users.tolist())}, words)
    (ranked,) = context.rank([query], Task.SEARCH, method, Selection(**selection))
    return context.graph.table(Kind.IMAGE)["id"].gather(ranked.numbers).to_list(), ranked, query


@pytest.fixture(scope="module")
def context():
    favorites = [{"user": "fan", "image": f"car0-{i}"} for i in range(4)]
    return Trained(collection(photos(), favorites=favorites, users=[{"user": "new"}]))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("KOLN", {"cologne"}),
        ("Ko\u0308ln", {"cologne"}),
        ("grosse strasse", {"cologne"}),
        ("москва", {"moscow"}),
        ("東京", {"tower"}),
        ("दिल्ली", {"delhi"}),
        ("🌅", {"dawn"}),
        ("❤", {"dawn"}),
        ("markt", {"market"}),
        ("weihnacht", {"market"}),
        ("swans", {"market"}),
        ("fog", {"titled"}),
        ("goldengate", {"joined", "spaced", "titled", "longer"}),
        ("lighthouse", {"apart"}),
    ],
)
def test_words_are_found_however_they_are_written(context, method, words, expected):
    assert set(ask(context, method, words, "cat0")[0]) == expected


@pytest.mark.parametrize("method", METHODS)
def test_images_with_all_the_words_come_first(context, method):
    found, *_ = ask(context, method, "golden gate", "cat0")
    assert set(found[:4]) == {"joined", "spaced", "longer", "titled"}
    assert found[4:] == ["golden"]
    found, *_ = ask(context, method, "jaguar kitten", "car0", k=12)
    both = {f"cat{person}-{i}" for person in (1, 2) for i in (3, 5, 7)}
    assert set(found[:6]) == both  # although the blend caps each owner at two
    assert len(found) == 12


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("words", "note"),
    [
        ("kolm", "Nothing matches “kolm”. Did you mean “köln”?"),
        ("liver", "Nothing matches “liver”. Did you mean “river”?"),
        ("-cat", "There is no word to search for."),
        ("xylophone", "Nothing matches “xylophone”."),
        ("hideaway", "Nothing matches “hideaway”."),
        ("hideawy", "Nothing matches “hideawy”."),
        ("safehouses", "Nothing matches “safehouses”."),
        ("?!", "There is no word to search for."),
    ],
)
def test_no_match_returns_nothing_and_says_so(context, method, words, note):
    found, ranked, _ = ask(context, method, words, "cat0")
    assert (found, ranked.note) == ([], note)


def test_a_merged_spelling_finds_the_main_one():
    rows = [{"image": f"{i}", "owner": f"u{i}", "tags": ["acropolis", "athens"]} for i in range(30)]
    graph = collection([*rows, {"image": "x", "owner": "u0", "tags": ["acropolsi", "athens"]}])
    assert graph.table(Kind.TAG)["variant_of"].drop_nulls().to_list() == ["acropolis"]
    for words in ("acropolsi", "acropolis"):
        assert len(ask(Trained(graph), "plain", words, k=99)[0]) == 31


@pytest.mark.parametrize("method", PERSONAL)
@pytest.mark.parametrize(("user", "subject"), [("cat0", "cat"), ("car0", "car"), ("fan", "car")])
def test_an_ambiguous_word_follows_taste(context, method, user, subject):
    found, *_ = ask(context, method, "jaguar", user, k=8, per_owner=0)
    assert [image[:3] for image in found] == [subject] * 8


@pytest.mark.parametrize("method", PERSONAL)
def test_taste_never_replaces_the_word(context, method):
    found, *_ = ask(context, method, "bridge", "cat0", k=99)
    assert all(image.startswith("bridge") for image in found[:21])
    # These have the word only in their place's name, or in a longer tag.
    assert set(found[21:]) == {"longer", *(f"bridge{person}-0" for person in range(3))}


@pytest.mark.parametrize("method", PERSONAL)
def test_a_fitted_crowd_keeps_to_the_word_and_to_taste(method):
    random = np.random.default_rng(0)
    taggings = [
        {"user": f"{subject}{person}", "image": f"{subject}-{i}", "tag": tag}
        for subject, words in SUBJECTS.items()
        for person in range(15)
        for i in random.permutation(40)[:10]
        for tag in [*random.permutation(words)[:2], *["jaguar"] * (subject != "bridge" and i % 2)]
    ]
    taggings.append({"user": "cat1", "image": "cat-0", "tag": "bridge"})  # a cat on a bridge
    context = Trained(collection([{"image": "cat-0"}], taggings=taggings))
    for user in ("cat0", "cat1"):
        found, *_ = ask(context, method, "bridge", user)
        assert {image[:6] for image in found} - {"cat-0"} == {"bridge"}
    for subject in ("cat", "car"):
        found, *_ = ask(context, method, "jaguar", f"{subject}0")
        assert [image[:3] for image in found] == [subject] * 10


def test_taste_orders_new_images_where_people_tag_only_their_favorites():
    random = np.random.default_rng(0)
    posts = [
        (subject, {"user": f"{subject}{person}", "image": f"{subject}-{i}"})
        for subject in ("cat", "car")
        for person in range(30)
        for i in random.permutation(60)[:10]
    ]
    taggings = [
        {**post, "tag": tag}
        for subject, post in posts
        for tag in ["jaguar", *random.permutation(SUBJECTS[subject])[:2]]
    ]
    favorites = [post for _, post in posts]
    context = Trained(collection([{"image": "cat-0"}], taggings=taggings, favorites=favorites))
    for subject in ("cat", "car"):
        found, *_ = ask(context, "blend", "jaguar", f"{subject}0", include_seen=False)
        assert [image[:3] for image in found] == [subject] * 10


def test_plain_is_alike_for_everyone_and_the_fallback(context):
    alike, *_ = ask(context, "plain", "jaguar")
    assert ask(context, "plain", "jaguar", "cat0")[0] == alike
    found, ranked, _ = ask(context, "rmtf", "jaguar", "new")
    assert found == alike
    assert "plain search" in ranked.note


@pytest.mark.parametrize("method", METHODS)
def test_filters_come_before_the_top_k(context, method):
    among = (context.graph.table(Kind.IMAGE)["id"] == "car2-7").to_numpy()
    assert ask(context, method, "jaguar", "cat0", k=1, among=among)[0] == ["car2-7"]
    assert "filters" in ask(context, method, "fog", "cat0", among=among)[1].note


@pytest.mark.parametrize("method", PERSONAL)
def test_an_explanation_has_the_topic_and_its_words(context, method):
    why = ask(context, method, "jaguar", "cat0")[1].explain()[0]
    assert why.text.startswith("matches jaguar")
    assert sum(why.shares.values()) == pytest.approx(1, abs=1e-4)
    assert set(why.details["topic"].split(", ")) <= set(SUBJECTS["cat"])
    assert why.details["query_words"][0] in why.text


@pytest.mark.parametrize("method", METHODS)
def test_new_images_and_tags_count_without_training(method):
    earlier = Trained(collection(photos()))
    ask(earlier, method, "cat", "cat0")
    new = {"image": "a-new-one", "owner": "a-newcomer", "tags": ["aardvark", "jaguar", "fur"]}
    later = Trained(collection([*photos(), new]), like=earlier)
    assert ask(later, method, "aardvark", "cat0")[0] == ["a-new-one"]
    found, *_ = ask(later, method, "jaguar", "cat0", k=17, per_owner=0)
    assert "a-new-one" in found
    assert method == "plain" or found[0].startswith("cat")


@pytest.mark.parametrize("elsewhere", [0, 3])
def test_topics_drop_what_came_from_hidden_images(elsewhere):
    """Even if the word itself stays public on other people's images."""
    others = [{"image": f"o{i}", "owner": "car0", "tags": ["burrow"]} for i in range(elsewhere)]

    def words(hidden, like=None):
        own = [
            {
                "image": f"s{i}",
                "owner": "cat0",
                "tags": ["burrow"],
                "title": "burrow",
                "hidden": hidden,
            }
            for i in range(3)
        ]
        context = Trained(collection(photos() + others + own), like)
        topics = context.model(RMTF).topics.table(context.state)
        assert topics.group_by("user").agg(pl.sum("weight"))["weight"].max() <= 1.001
        return set(topics.filter(user="cat0")["words"].explode()), context

    before, trained = words(hidden=False)
    assert before - words(hidden=True, like=trained)[0] == {"burrow"}


@pytest.mark.parametrize("method", ["hosvd", "rmtf"])
@pytest.mark.parametrize(("kind", "id"), [(Kind.USER, "bridge0"), (Kind.IMAGE, "bridge1-5")])
def test_tags_need_only_a_user_or_an_image(context, method, kind, id):
    query = Query({kind: tuple(context.graph.numbers(kind, pl.Series([id])).tolist())})
    ((tags, _),) = context.top([query], Task.TAGS, method, Selection(k=3, include_seen=True))
    assert len(tags) == 3
    assert set(context.graph.table(Kind.TAG)["id"].gather(tags)) <= {*SUBJECTS["bridge"], "photo"}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "images",
    [
        [{"image": "a", "owner": "u", "title": "Bridge"}],
        [{"image": "a", "owner": "u", "tags": ["bridge"]}],
        [{"image": "a", "tags": ["bridge"]}, {"image": "b", "owner": "u"}],
    ],
)
@pytest.mark.parametrize("least", [1, 3])
def test_tiny_collections_work(method, images, least):
    context = Trained(collection(images, Settings(min_tag_count=least)))
    found, ranked, _ = ask(context, method, "bridge", "u")
    assert found == ["a"]
    assert ranked.explain()[0].text.startswith("matches bridge")


@pytest.mark.parametrize("method", METHODS)
def test_an_empty_collection_finds_nothing(method):
    found, ranked, _ = ask(Trained(Hypergraph.of(Snapshot())), method, "bridge")
    assert (found, ranked.note) == ([], "Nothing matches “bridge”.")


def test_searching_does_not_import_numba():
    code = "import sys, hyperlens.api.collection; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
