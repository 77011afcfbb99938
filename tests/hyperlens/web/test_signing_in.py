"""Links, the cookie, and what other origins can do with a browser that has it."""

import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from graph.errors import InputError
from graph.home import Home
from hyperlens.service.sessions import LINK_SECONDS, Sessions
from hyperlens.web.routes import ACTIONS, SCREENS
from tests.hyperlens.web.conftest import READ_TOKEN


@pytest.fixture
def stranger(service):
    with httpx.Client(base_url=service.url, trust_env=False) as client:
        yield client


def test_a_stranger_is_told_how_to_sign_in_and_nothing_else(stranger):
    answer = stranger.get("/")
    assert answer.status_code == 401 and "hyperlens serve --link" in answer.text
    for path in (*SCREENS, *ACTIONS, "/app/picture", "/app/sheets", "/app/app.js"):
        assert stranger.get(path, params={"id": "camera", "as": "u1"}).text == answer.text
    assert stranger.get("/", headers={"Authorization": f"Bearer {READ_TOKEN}"}).status_code == 403


def test_the_printed_link_works_once_and_is_in_no_request_line(service, printed_link, stranger):
    assert stranger.head(printed_link).status_code == 401
    cookie = stranger.get(printed_link).headers["set-cookie"]
    assert cookie.startswith(f"hyperlens-{service.port}=")
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie
    assert stranger.get("/").status_code == 200
    again = httpx.get(printed_link, trust_env=False)
    assert again.status_code == 401 and "has been used" in again.text
    assert service.log.read_text().count(printed_link.partition("code=")[2]) == 1


def test_a_command_gives_another_link(cli, service, collection, stranger, tmp_path):
    link = cli("serve", "--link", "--home", collection.home.path).out.strip()
    assert stranger.get(link).is_success and stranger.get("/").is_success
    with pytest.raises(InputError, match="No service is running"):
        Sessions(Home.at(tmp_path)).link()


def test_a_link_expires(tmp_path):
    sessions = Sessions(Home.at(tmp_path))
    code = sessions.link("http://127.0.0.1:1").partition("code=")[2]
    (file,) = (tmp_path / "sign-ins" / "links").iterdir()
    assert code not in file.name
    os.utime(file, (0, file.stat().st_mtime - LINK_SECONDS - 1))
    assert sessions.open(code) is None


def test_the_cookie_queries_but_neither_adds_nor_forgets(client):
    assert client.get("/v1/recommend").status_code == 200
    for method, path in (("POST", "/v1/forget"), ("POST", "/v1/add"), ("PUT", "/v1/picture")):
        assert client.request(method, path, json={"user": ["u1"]}).status_code == 403


def test_signing_out_ends_the_session_itself(client):
    cookies = dict(client.cookies)
    client.post("/app/sign-out").raise_for_status()
    client.cookies = cookies
    assert client.get("/").status_code == 401


def test_without_fetch_metadata_the_origin_decides(client, service):
    del client.headers["Sec-Fetch-Site"]
    other = f"http://127.0.0.1:{service.port + 1}"
    assert client.get("/").status_code == 200
    assert client.get("/", headers={"Referer": f"{other}/"}).status_code == 401
    for origin, status in ((service.url, 200), (other, 401), ("null", 401)):
        assert client.post("/app/start-over", headers={"Origin": origin}).status_code == status
    assert client.post("/app/start-over").status_code == 401


@contextmanager
def another_origin():
    class Blank(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<!doctype html><body>Another port")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Blank) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


FROM_ELSEWHERE = """async (app) => {
  const send = (path, more) => fetch(app + path, { credentials: "include", ...more });
  const post = (path, body) =>
    send(path, { method: "POST", mode: "no-cors", body: JSON.stringify(body) });
  await post("/app/start-over?as=u2", { saving: true });
  await post("/app/react?as=u2", { image: "camera", reaction: "favorite", saving: true });
  await post("/app/sign-out", {});
  const picture = Object.assign(new Image(), { src: `${app}/v1/picture?image=camera` });
  const reads = [send("/"), send("/v1/recommend"), picture.decode()];
  return (await Promise.allSettled(reads)).map((read) => read.status);
}"""


def test_a_page_on_another_port_neither_reads_nor_writes(page, service, collection):
    refused = 'hyperlens_requests_total{method="POST",path="/app/react",status="401"}'
    before = service.metric(refused)
    with another_origin() as other:
        page.goto(other)
        assert page.evaluate(FROM_ELSEWHERE, service.url) == ["rejected"] * 3
        assert service.metric(refused) == before + 1
        with page.expect_navigation() as followed:
            page.evaluate("address => { location = address }", f"{service.url}/?as=u2")
    assert followed.value.status == 401
    page.get_by_role("link", name="Continue").click()
    assert "Trial." in page.inner_text("#who") and "u2" in page.inner_text("h1")
    assert "camera" in [result.id for result in collection.recommend("u2", method="popular", k=999)]
