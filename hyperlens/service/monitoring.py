"""The health check, and metrics for Prometheus."""

from collections.abc import Iterator

from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import Response

from hyperlens.api.live.collection import LiveCollection
from hyperlens.service.endpoints import JSON, Endpoint
from hyperlens.service.lanes import Lanes
from hyperlens.service.refusals import json_response
from hyperlens.service.stored_lists import ListKeeper
from hyperlens.service.tokens import Access

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)  # seconds
# The metric for each field of a live collection's status.
_GAUGES = {
    "is_connected": ("hyperlens_neo4j_up", "Whether Neo4j answered the last look."),
    "overlay_size": ("hyperlens_overlay_writes", "Writes since the last compaction."),
    "compaction_seconds": ("hyperlens_compaction_seconds", "How long the last compaction took."),
    "refreshed_at": ("hyperlens_refresh_timestamp_seconds", "When the graph was last read whole."),
    "is_training": ("hyperlens_training", "Whether models are being trained."),
    "models_wanted": ("hyperlens_models_wanted", "Models that are missing or stale."),
}


class Metrics(Collector):
    def __init__(self, collection: LiveCollection, lanes: Lanes, lists: ListKeeper) -> None:
        self._collection, self._lanes, self._lists = collection, lanes, lists
        self.registry = registry = CollectorRegistry()
        self._requests = Counter(
            "hyperlens_requests", "Requests.", ["method", "path", "status"], registry=registry
        )
        self._seconds = Histogram(
            "hyperlens_request_seconds", "Durations.", ["path"], buckets=_BUCKETS, registry=registry
        )
        ProcessCollector(registry=registry)
        registry.register(self)

    def record(self, method: str, path: str, status: int, seconds: float) -> None:
        self._requests.labels(method, path, status).inc()
        self._seconds.labels(path).observe(seconds)

    def collect(self) -> Iterator[Metric]:
        """The values that are read when Prometheus asks."""
        waiting = GaugeMetricFamily(
            "hyperlens_requests_waiting", "Requests that wait or run.", labels=["queue"]
        )
        for lane in self._lanes:
            waiting.add_metric([lane.name], lane.requests)
        yield waiting
        status, lists = self._collection.status(), self._lists
        for field, (name, meaning) in _GAUGES.items():
            yield GaugeMetricFamily(name, meaning, getattr(status, field))
        yield CounterMetricFamily("hyperlens_compactions", "Compactions.", status.compactions)
        yield CounterMetricFamily("hyperlens_lists_stored", "Stored lists renewed.", lists.stored)
        yield GaugeMetricFamily("hyperlens_lists_waiting", "Stored lists due.", lists.waiting)


def monitoring_endpoints(metrics: Metrics) -> list[Endpoint]:
    async def health(_: Request) -> Response:
        return json_response({"status": "ok"})

    async def report(_: Request) -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return [
        Endpoint(
            "GET",
            "/health",
            "Whether the service can answer.",
            health,
            Access.NONE,
            answer={JSON: {"type": "object"}},
        ),
        Endpoint(
            "GET",
            "/metrics",
            "Metrics for Prometheus.",
            report,
            Access.READ,
            answer={"text/plain": {"type": "string"}},
        ),
    ]
