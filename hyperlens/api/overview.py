"""`info` and `browse`."""

from dataclasses import asdict
from typing import Any

from graph import browser, server
from graph.errors import InputError
from graph.model import FORMAT, Kind, Relation
from graph.network import components
from graph.store import address
from hyperlens.api.precompute import count_lists
from hyperlens.api.workspace import Workspace
from loaders.visibility import public
from ranking.data.base import Base
from ranking.data.hypergraph import Hypergraph
from ranking.lists.questions import find


def info(workspace: Workspace) -> dict[str, Any]:
    snapshot = workspace.snapshot()
    is_empty = snapshot.vertices.is_empty()
    base = Base(Hypergraph.of(snapshot)) if is_empty else workspace.version(snapshot).state.base
    graph = base.graph
    hyperedges = dict(snapshot.hyperedges["kind"].value_counts().sort("kind").iter_rows())
    variants = graph.table(Kind.TAG)["variant_of"].is_not_null().to_numpy()
    variants = variants & snapshot.settings.merge_tags
    return {
        "home": str(workspace.home.path),
        "format": FORMAT,
        "unfinished": snapshot.unfinished,
        "vertices": {kind.value: graph.count(kind) for kind in Kind},
        "hyperedges": {relation.value: 0 for relation in Relation} | hyperedges,
        "left_out": {
            "hidden_images": int(snapshot.vertices.filter(kind=Kind.IMAGE.value)["hidden"].sum()),
            "merged_spellings": int(variants.sum()),
            "rare_tags": int((graph.filtered[graph.span(Kind.TAG)] & ~variants).sum()),
            "small_groups": int(graph.filtered[graph.span(Kind.GROUP)].sum()),
        },
        "embeddings": {
            "pictures": len(snapshot.vertices.drop_nulls("picture_key")),
            "given": snapshot.vertices["vector"].count(),
        },
        "settings": asdict(snapshot.settings),
        "components": components(public(snapshot)).to_dict(),
        "lists": count_lists(workspace, graph),
        "models": workspace.models.counts(base),
    }


def browse(workspace: Workspace, user: str | None, image: str | None) -> dict[str, str]:
    for kind, id in ((Kind.USER, user), (Kind.IMAGE, image)):
        if id is not None:
            find(workspace.version().state, kind, id)
    query = browser.ready_query(user, image)
    if address(workspace.home).pid is None:
        raise InputError(
            "NEO4J_URI is set, so open that server's own Browser. "
            f"Drop {browser.STYLE_FILE} on it for the style, and run:\n{query}"
        )
    local = server.start(workspace.home)
    return {
        "url": browser.url(local.browser, local.uri, local.username, query),
        "username": local.username,
        "password_file": local.password_file,
        "query": query,
    }
