"""Finds the hyperedges that other clients have made by Cypher, by their `at` being the present."""

import math

from graph.delta import Key, Link, links_of
from graph.model import ADDED, LARGEST_WEIGHT, Kind
from graph.snapshot import digests
from graph.store.connection import Run
from graph.store.export import kind_by_labels
from graph.store.statements import IS_HIDDEN, as_time, kind_of, microseconds

SLACK = 10_000  # milliseconds that a transaction may take, or a client's clock be wrong
MOST = 5000  # hyperedges in one look. An export is the quicker way to read more

_FROM, _TO = "datetime({epochMillis: $from})", "datetime({epochMillis: $to})"
_FORMS = ((_FROM, _TO), (f"localdatetime({_FROM})", f"localdatetime({_TO})"), ("$from", "$to"))
_WITHIN = " UNION ALL ".join(
    f"""MATCH (e:Hyperedge) USING INDEX e:Hyperedge(at) WHERE {start} <= e.at <= {end}
        AND coalesce(e.origin <> '{ADDED}', true) RETURN id(e) AS node"""
    for start, end in _FORMS
)
_RECENT = f"CALL () {{ {_WITHIN} }} RETURN collect(node)"
_DETAILS = f"""
    MATCH (e) WHERE id(e) IN $nodes
    RETURN id(e), labels(e), toFloatOrNull(e.weight), {microseconds("e.at")}, COLLECT {{
        MATCH (e)-[link:HAS_MEMBER]->(p:Vertex)
        RETURN [{kind_of("p")}, toStringOrNull(p.id), {IS_HIDDEN}]
        ORDER BY coalesce(link.source = true, false) DESC }}"""


class NewHyperedges:
    def __init__(self, now: int) -> None:
        """Times are the server's, in milliseconds."""
        self._last_look = now
        self._seen: set[int] = set()

    def skip_to(self, now: int) -> None:
        """Nothing was made by Cypher until now."""
        if now > self._last_look + 2 * SLACK:
            self._seen = set()
        self._last_look = max(self._last_look, now - SLACK)

    def links(self, run: Run, now: int, withheld: frozenset[str]) -> list[Link]:
        """Those that came since the last look, unless a member is hidden or its hash `withheld`."""
        [[recent]] = run(_RECENT, **{"from": self._last_look - SLACK, "to": now + SLACK})
        new = [node for node in recent if node not in self._seen][:MOST]
        found, seen = [], self._seen.intersection(recent)
        for node, labels, weight, at, members in run(_DETAILS, nodes=new) if new else ():
            keys = [Key(Kind(kind), id_) for kind, id_, _ in members if kind and id_ is not None]
            if len(keys) > 1:  # or else its members may follow in another transaction
                seen.add(node)
            is_hidden = any(hidden for _, _, hidden in members)
            if not is_hidden and all(digests(k, [id_])[0] not in withheld for k, id_ in keys):
                distinct = list(dict.fromkeys(keys))
                found += links_of(kind_by_labels(labels), distinct, _usable(weight), as_time(at))
        self._last_look, self._seen = now, seen
        return sorted(found, key=lambda link: (link.at is None, link.at))


def _usable(weight: float | None) -> float | None:
    if weight is None:
        return None
    return min(weight, LARGEST_WEIGHT) if math.isfinite(weight) and weight > 0 else 0.0
