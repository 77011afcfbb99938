"""Runs the service on Uvicorn, from opening the collection to a clean stop."""

import os
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

import hyperlens
from graph.errors import InputError
from graph.home import Home
from graph.threads import one_blas_thread
from hyperlens.api.live.collection import LiveCollection
from hyperlens.service import limits
from hyperlens.service.app import application
from hyperlens.service.documentation import PAGE_PATH, documentation_endpoints
from hyperlens.service.endpoints import Endpoint
from hyperlens.service.lanes import Lanes
from hyperlens.service.logs import log, logging_to_stderr
from hyperlens.service.monitoring import Metrics, monitoring_endpoints
from hyperlens.service.pictures import Pictures, picture_endpoints
from hyperlens.service.queries import query_endpoints
from hyperlens.service.sessions import Sessions
from hyperlens.service.stored_lists import ListKeeper
from hyperlens.service.tokens import Tokens, tokens_of
from hyperlens.service.upkeep import keeping_up
from hyperlens.service.writes import write_endpoints

_KEEP_ALIVE = 75  # seconds: longer than proxies and clients keep an idle connection
_GRACE = 20  # seconds that the requests under way get after a signal
# Seconds. A request gives up the GIL at each socket and many array operations, and by default
# waits 5 ms to get it back from a busy thread, such as a compaction's.
_SWITCH_INTERVAL = 0.0005
_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}  # for a browser, in place of every interface

WebApp = Callable[[LiveCollection, Lanes, Sessions], list[Endpoint]]


def serve(home: Home, host: str, port: int, web_app: WebApp, opens_browser: bool) -> None:
    """Answer until SIGTERM or Ctrl-C."""
    tokens = tokens_of(home)
    with (
        _ending_on_signal(),
        _bound(host, port) as listener,
        hyperlens.open(home.path, live=True) as collection,
        logging_to_stderr(),
        one_blas_thread(),
    ):
        sys.setswitchinterval(_SWITCH_INTERVAL)
        _run(collection, tokens, listener, web_app, opens_browser)


def _run(
    collection: LiveCollection,
    tokens: Tokens,
    listener: socket.socket,
    web_app: WebApp,
    opens_browser: bool,
) -> None:
    lanes, pictures, lists = Lanes(), Pictures(collection), ListKeeper(collection)
    metrics, sessions = Metrics(collection, lanes, lists), Sessions(collection.home)
    endpoints = [
        *query_endpoints(collection, lanes),
        *write_endpoints(collection, lanes),
        *picture_endpoints(pictures, lanes),
        *monitoring_endpoints(metrics),
    ]
    pages = [*documentation_endpoints(endpoints), *web_app(collection, lanes, sessions)]
    config = uvicorn.Config(
        application([*endpoints, *pages], tokens, sessions, metrics),
        http=_BoundedHead,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,  # Uvicorn's has the client's address, and the ids in the query string
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE,
        timeout_graceful_shutdown=_GRACE,
    )
    jobs = {"Storing lists": lists.refresh_some, "Linking pictures": pictures.link_some}
    host, port = listener.getsockname()[:2]
    address, local = _address(host, port), _address(_LOOPBACK.get(host, host), port)
    with keeping_up(jobs, lanes.are_busy), sessions.offered_at(local):
        listener.listen(config.backlog)
        log.info("Serving at %s with the token in %s", address, tokens.source)
        log.info("The API is described at %s%s", address, PAGE_PATH)
        _invite(sessions, local, opens_browser)
        uvicorn.Server(config).run([listener])


def _address(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _invite(sessions: Sessions, address: str, opens_browser: bool) -> None:
    print(
        f"\nOpen the app: {sessions.link(address)}\n"
        "The link works once, within an hour. `hyperlens serve --link` prints another.\n",
        file=sys.stderr,
    )
    if opens_browser:  # a browser in the terminal would not return until it is closed
        threading.Thread(target=webbrowser.open, args=[sessions.link(address)], daemon=True).start()


@contextmanager
def _ending_on_signal() -> Iterator[None]:
    """Leave the block in order, and with status 0. Uvicorn passes a signal on once it has ended."""
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


@contextmanager
def _bound(host: str, port: int) -> Iterator[socket.socket]:
    """Take the port before the collection is read, so that a taken one is reported at once."""
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as listener:
        if os.name == "posix":  # so that a restart need not wait for old connections to expire
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            listener.bind((host or "127.0.0.1", port))  # an empty host would be every interface
        except OSError as error:
            raise InputError(
                f"Cannot listen on port {port} of {host}: {error.strerror}. "
                "Choose another `host=` or `port=`."
            ) from None
        yield listener


class _BoundedHead(HttpToolsProtocol):
    """Uvicorn itself would collect headers without end, and before any token is checked."""

    _head_bytes: int | None = None  # None outside a request's head

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._head_bytes = 0

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def data_received(self, data: "bytes | memoryview[int]") -> None:
        super().data_received(data)
        if self._head_bytes is not None and not self.transport.is_closing():
            self._head_bytes += len(data)
            if self._head_bytes > limits.HEAD_BYTES:
                self.send_400_response("The address and headers are too long. Use POST.")
