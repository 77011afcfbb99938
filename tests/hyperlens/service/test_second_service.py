"""A second service on the same Neo4j: sharing, an outage, a clean stop and a taken port."""

import socket
import threading
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlsplit

from benchmarks.service_clients import Call, serving, until
from benchmarks.service_faults import beside, pages_by_turns, seconds_to_see
from graph import server
from tests.hyperlens.service.conftest import event


@contextmanager
def relay(port, to):
    """Passes connections on to the real Neo4j, until the block ends and cuts them all."""

    def copy(source, target):
        with suppress(OSError):
            while data := source.recv(2**16):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def accept():
        with suppress(OSError):
            while True:
                ends = listener.accept()[0], socket.create_connection(("127.0.0.1", to))
                sockets.extend(ends)
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=copy, args=pair, daemon=True).start()

    sockets = [listener := socket.create_server(("127.0.0.1", port))]
    threading.Thread(target=accept, daemon=True).start()
    try:
        yield listener.getsockname()[1]
    finally:
        for each in sockets:
            with each, suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


def test_a_second_service_shares_outlasts_neo4j_and_stops_cleanly(service, collection, tmp_path):
    bolt = urlsplit(server.status(collection.home).uri).port
    with ExitStack() as connected:
        port = connected.enter_context(relay(0, bolt))
        variables = beside(collection.home) | {"NEO4J_URI": f"bolt://127.0.0.1:{port}"}
        with serving(tmp_path, **variables) as second:
            seconds_to_see(service, second, "u10")  # which raises if it is never seen
            seconds_to_see(second, service, "u11")
            shown = pages_by_turns([service, second], "u12", pages=6)
            assert len(set(shown)) == len(shown) == 60

            connected.close()
            view = {"events": [event("u13", "view", "i1", at="2040-01-01T00:00:00Z")]}
            assert second.client.post("/v1/add", json=view).status_code == 503
            assert len(second.ids("/v1/recommend", user="u13")) == 10
            until(lambda: "Neo4j cannot be reached" in second.client.get("/?as=u13").text, 60)
            tried = {"image": "i1", "reaction": "favorite", "saving": False}
            assert "1 change" in second.client.post("/app/react", json=tried).json()["who"]
            connected.enter_context(relay(port, bolt))
            until(lambda: second.client.post("/v1/add", json=view).is_success, 60)

            request = Call("add", "/v1/add", {"users": [{"user": "last"}]}).encoded()
            with socket.create_connection(("127.0.0.1", second.port), timeout=60) as connection:
                connection.sendall(request[:-1])
                until(lambda: second.metric('hyperlens_requests_waiting{queue="adds"}'), 60)
                second.process.terminate()
                until(lambda: is_closed(second.port), 60)
                connection.sendall(request[-1:])
                assert connection.recv(64).startswith(b"HTTP/1.1 200")
            assert second.process.wait(60) == 0
            assert "Traceback" not in second.log.read_text()
    assert collection.cypher("MATCH (user:User {id: 'last'}) RETURN user.id")


def is_closed(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


def test_a_taken_port_is_named(service, cli, tmp_path):
    assert "--port" in cli("serve", "--port", service.port, "--home", tmp_path, status=2).err
