import json

from graph import browser, server
from graph.model import Kind, Relation
from tests.chromium import chromium, visit
from tests.graph.exploring import fill, put

HOSTILE = ["a'b\"c`; // $image", "\\u0022}) RETURN 1 //", "ends\\", "東京\n🌅 &arg=%20"]


def routes(store, user, image):
    """What each path of the ready query passes through: ids, and the kinds of hyperedges."""
    found = store.cypher(
        f"CALL () {{ {browser.ready_query(user, image)} }} WITH path WHERE path IS NOT NULL "
        "RETURN [part IN path | [n IN nodes(part) | "
        "coalesce(n.id, [l IN labels(n) WHERE l <> 'Hyperedge'][0])]]"
    )
    return [{name for part in parts for name in part} - {user, image} for [parts] in found.rows]


def test_every_kind_is_styled_in_full():
    style = json.loads(browser.style())
    for kind in (*Kind, *Relation):
        assert style[f"node.{kind.label}"].keys() == style["node.Vertex"].keys()
    colours = [style[f"node.{kind.label}"]["color"] for kind in (*Kind, *Relation)]
    assert len(set(colours)) == len(colours)


def test_paths_lead_from_the_user_to_the_image(store):
    fill(store)
    found = routes(store, "ana", "42")
    assert {"Location", "Oia"} in found
    assert {"Tagging", "dome"} in found
    assert {"Friendship", "cy", "Favorite"} in found
    assert routes(store, "ana", "45") == []
    assert len(store.cypher(browser.ready_query("ana", "45")).rows) == 1


def test_paths_reach_over_three_hyperedges(store):
    put(store, {"favorites": {"user": ["ana", "ben", "ben"], "image": ["1", "1", "2"]}})
    assert routes(store, "ana", "2") == [{"Favorite", "1", "ben"}]


def test_hubs_give_few_paths(store):
    users = [f"u{i}" for i in range(300)]
    favorites = {"user": users, "image": ["hit"] * 300}
    put(store, {"favorites": favorites, "friends": {"user": ["ana"] * 300, "friend": users}})
    assert len(routes(store, "ana", "hit")) == 2
    assert len(store.cypher(browser.ready_query(image="hit")).rows) <= 6


def test_ids_stay_text(store):
    put(store, {"favorites": {"user": HOSTILE, "image": HOSTILE}})
    for id in HOSTILE:
        assert routes(store, id, id) == [{"Favorite"}]


def test_browser_signs_in_and_shows_the_styled_graph(store, home):
    fill(store)
    status, style = server.status(home), json.loads(browser.style())
    address = browser.url(status.browser, status.uri, status.username, browser.ready_query())
    ours = (status.browser.removesuffix("browser/"), status.uri.replace("bolt", "http"))
    with chromium() as started:
        page, outside = visit(started, address, ours)
        page.set_default_timeout(90_000)
        page.get_by_test_id("password").fill(home.password())
        page.get_by_test_id("connect").click()
        page.get_by_text('"autoComplete": false').wait_for()
        assert not page.get_by_text("node.Hyperedge {").count()
        page.get_by_test_id("editor-Run").click()
        page.locator("g.node").first.wait_for()
        drawn = page.locator("g.node").evaluate_all(
            """nodes => nodes.map(node => {
                const circle = node.querySelector("circle.b-outline");
                return [node.textContent.trim(), ...["fill", "r"].map(a => circle.getAttribute(a))];
            })"""
        )
    colours = {caption.replace(" ", ""): colour for caption, colour, _ in drawn}
    captions = ["Bluedomes42", "Anaana", "Cycladesg1", "Oia", "dome"]
    assert [colours[c] for c in captions] == [style[f"node.{k.label}"]["color"] for k in Kind]
    assert "" not in colours
    assert colours["Tagging"] == style["node.Tagging"]["color"]
    assert outside == []
