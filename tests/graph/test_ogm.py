import pytest

from graph.model import Kind, Relation
from graph.network import to_networkx
from tests.graph.exploring import fill

ogm = pytest.importorskip("graph.ogm", exc_type=ImportError)


@pytest.fixture
def repository(store, home):
    fill(store)
    return ogm.connect(home.path)


def test_every_kind_has_a_model():
    assert {model.__name__ for model in ogm.Vertex.__subclasses__()} == {k.label for k in Kind}
    assert {model.__name__ for model in ogm.Hyperedge.__subclasses__()} == {
        relation.label for relation in Relation
    }


def test_models_read_vertices_hyperedges_and_lists(repository):
    ana = repository.get(ogm.User, "ana")
    best, second = ana.recommendations()
    assert (best.image.title, best.rank, best.score, best.method) == ("Blue domes", 1, 0.5, "irh")
    assert (second.image.id, second.reason) == ("44", "popular")
    assert best.image.location.latitude == 36.462

    [tagging] = [edge for edge in ana.hyperedges if isinstance(edge, ogm.Tagging)]
    members = {(type(member), member.id) for member in tagging.members}
    assert members == {(ogm.User, "ana"), (ogm.Image, "43"), (ogm.Tag, "dome")}
    assert len(repository.match(ogm.Favorite)) == 2
    assert repository.get(ogm.User, "nobody") is None


def test_what_is_saved_counts_in_the_next_export(repository, store):
    before = to_networkx(store.snapshot())
    image = repository.get(ogm.Image, "45")
    image.title = "Renamed"
    zoe = ogm.User("zoe", name="Zoe")
    repository.save(image, ogm.Favorite(zoe, image, weight=2.0), ogm.Follow(zoe, ogm.User("ana")))

    graph = to_networkx(store.snapshot())
    edges = {graph.nodes[edge]["kind"]: dict(graph[edge]) for edge in graph["user:zoe"]}
    assert edges == {
        "favorite": {"user:zoe": {"weight": 2.0}, "image:45": {"weight": 2.0}},
        "follow": {"user:zoe": {"weight": 1.0, "first": True}, "user:ana": {"weight": 1.0}},
    }
    assert graph.nodes["image:45"]["title"] == "Renamed"
    assert graph.nodes["user:ana"] == before.nodes["user:ana"]
    assert (len(graph), graph.size()) == (len(before) + 3, before.size() + 4)


def test_another_applications_user_is_left_alone(repository):
    repository.graph.run("CREATE (:User {id: 'zoe', name: 'theirs'})")
    assert repository.get(ogm.User, "zoe") is None
    repository.save(ogm.User("zoe", name="ours"))
    query = "MATCH (u:User {id: 'zoe'}) RETURN u.name AS name, u:Vertex AS ours ORDER BY name"
    assert repository.graph.run(query).data() == [
        {"name": "ours", "ours": True},
        {"name": "theirs", "ours": False},
    ]


def test_it_follows_neo4j_uri(repository, home, monkeypatch, tmp_path):
    local = ogm.address(home)
    monkeypatch.setenv("NEO4J_URI", local.uri.replace("bolt://", "neo4j://"))
    monkeypatch.setenv("NEO4J_PASSWORD", local.password)
    assert ogm.connect(tmp_path).get(ogm.User, "ana").name == "Ana"
