"""Queries, tokens, refusals and monitoring, against a real service."""

import socket

import httpx
import pytest

from benchmarks.service_clients import TOKEN, until
from hyperlens.service import limits
from tests.chromium import chromium, visit
from tests.hyperlens.service.conftest import NEXT_TOKEN, READ_TOKEN, bearer


def raw(service, request):
    """The status that these bytes are answered with."""
    with socket.create_connection(("127.0.0.1", service.port), timeout=30) as connection:
        connection.sendall(request.encode())
        return int(connection.recv(64).split()[1])


@pytest.mark.parametrize(
    ("path", "verb", "given"),
    [
        ("recommend", "recommend", {"user": ["u1", "u2"], "method": "irh", "explain": True}),
        ("recommend", "recommend", {"method": "latest", "owner": ["u0"], "k": 3}),
        ("search", "search", {"words": "rare", "method": "plain"}),
        ("suggest/tags", "suggest_tags", {"image": "i3", "method": "irh"}),
        ("suggest/friends", "suggest_friends", {"user": "u3", "method": "popular"}),
        (
            "suggest/groups",
            "suggest_groups",
            {"user": "u3", "method": "qgso", "include_seen": True},
        ),
        ("suggest/place", "suggest_place", {"user": "u3", "method": "irh"}),
    ],
)
def test_an_answer_is_pythons_without_paths(service, collection, path, verb, given):
    until(lambda: not service.metric("hyperlens_overlay_writes"), 60)
    expected = getattr(collection, verb)(**given).to_dict()
    assert expected["results"]
    for result in expected["results"]:
        result.pop("path", None)
    got = service.client.get(f"/v1/{path}", params=given)
    assert got.json() == service.client.post(f"/v1/{path}", json=given).json() == expected
    assert "secret-folder" not in got.text


def test_no_parameter_names_a_file(service, tmp_path):
    (file := tmp_path / "ids.txt").write_text("i1\ni2\n")
    assert set(service.ids("/v1/recommend", among=["i1", "i2"], method="popular")) == {"i1", "i2"}
    for answer in (
        service.client.get("/v1/recommend", params={"among": str(file)}),
        service.client.post("/v1/recommend", json={"among": str(file)}),
    ):
        assert answer.json()["results"] == []
    there, absent = (
        service.client.get("/v1/similar", params={"image": str(path)}).text.replace(str(path), "")
        for path in (file, tmp_path / "absent")
    )
    assert there == absent


def test_everything_but_health_needs_a_token(service):
    paths = service.client.get("/openapi.json").json()["paths"]
    requests = [(method, path) for path in paths.keys() - {"/health"} for method in paths[path]]
    requests += [("GET", p) for p in ("/openapi.json", "/docs", "/docs/swagger-ui.css", "/", "/x")]
    with httpx.Client(base_url=service.url, trust_env=False) as stranger:
        assert stranger.get("/health").json() == {"status": "ok"}
        for method, path in requests:
            for headers in ({}, bearer(TOKEN[:-1]), bearer(f"{TOKEN}, {NEXT_TOKEN}")):
                answer = stranger.request(method, path, headers=headers)
                assert (answer.status_code, answer.headers["www-authenticate"]) == (401, "Bearer")


def test_the_read_token_only_reads(service):
    for token in (NEXT_TOKEN, READ_TOKEN):
        assert service.client.post("/v1/recommend", headers=bearer(token)).status_code == 200
    for method, path in (("POST", "/v1/add"), ("POST", "/v1/forget"), ("PUT", "/v1/picture")):
        assert service.client.request(method, path, headers=bearer(READ_TOKEN)).status_code == 403


@pytest.mark.parametrize(
    ("target", "field", "cause"),
    [
        ("recommend?k=0", "k", "greater than or equal to 1"),
        ("recommend?k=1001", "k", "1000"),
        ("recommend?k=1&k=2", "k", "one value"),
        ("recommend?usr=u1", "usr", "user"),
        ("recommend?method=best", "method", "trending"),
        ("recommend?near=95,20", "near", "not on Earth"),
        ("recommend?since=May", "since", "`since` takes a date"),
        ("recommend?user=u1&within=5", "within", "needs `near`"),
        ("recommend?user=u1&theta=nan", "theta", "finite"),
        ("recommend?cursor=abc", "cursor", "damaged"),
        ("search", "words", "Give the words"),
        ("search?words=", "words", "words"),
        ("suggest/tags", "image", "`user`"),
    ],
)
def test_a_mistake_names_its_field(service, target, field, cause):
    answer = service.client.get(f"/v1/{target}")
    assert (answer.status_code, answer.json().get("field")) == (400, field)
    assert cause in answer.json()["error"] and "=`" not in answer.json()["error"]


@pytest.mark.parametrize(
    "body", [b"{", b"[]", b'{"user": "\\ud800"}', b"[" * 10**5, b"\xff"], ids=len
)
def test_a_body_that_is_no_object_is_refused(service, body):
    assert service.client.post("/v1/recommend", content=body).status_code == 400


def test_what_is_too_large_is_refused_before_it_has_arrived(service):
    head = f" HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: "
    assert raw(service, f"POST /v1/add{head}{limits.BODY_BYTES + 1}\r\n\r\n") == 413
    assert raw(service, f"PUT /v1/picture?image=i1{head}{limits.PICTURE_BYTES + 1}\r\n\r\n") == 413
    assert raw(service, "GET /health HTTP/1.1\r\nLong: " + "a" * limits.HEAD_BYTES) == 400
    chunks = (b" " * limits.MEGABYTE for _ in range(17))
    assert service.client.post("/v1/recommend", content=chunks).status_code == 413
    assert service.client.post("/v1/recommend", json={"tag": ["a"] * 101}).json()["field"] == "tag"


def test_the_log_and_the_metrics_count_requests_and_name_nobody(service):
    counter = 'hyperlens_requests_total{method="GET",path="/v1/recommend",status="200"}'
    before = service.metric(counter)
    answer = service.client.get("/v1/recommend?user=quokka&theta=2").json()
    assert any("`theta` is a parameter" in note for note in answer["notes"])
    service.client.get("/quokka")
    service.client.post("/v1/add", json={"events": [{"user": "quokka", "type": "quokka"}]})
    assert service.metric(counter) == before + 1
    told = service.log.read_text() + service.client.get("/metrics").text
    assert "GET /v1/recommend 200" in told and "GET (unknown) 404" in told
    assert not [secret for secret in ("quokka", TOKEN, READ_TOKEN) if secret in told]


def test_a_browser_can_try_the_api_offline(service):
    with chromium() as browser:
        page, outside = visit(browser, f"{service.url}/docs", (service.url, "blob:"))
        page.get_by_label("Token").fill("wrong")
        page.keyboard.press("Enter")
        page.get_by_text("Send a valid token").wait_for()
        page.get_by_label("Token").fill(READ_TOKEN)
        page.keyboard.press("Enter")
        page.locator("#operations-Queries-get_recommend .opblock-summary-control").click()
        with page.expect_response(lambda response: "/v1/recommend" in response.url) as asked:
            page.get_by_role("button", name="Execute").click()
        assert len(asked.value.json()["results"]) == 10
        assert not outside
