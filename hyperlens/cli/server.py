"""The commands for the local server and the installation."""

from dataclasses import asdict, fields
from importlib.util import find_spec

import typer

from graph import server
from graph.home import Home
from hyperlens.cli.flags import HomeFlag, Output
from hyperlens.output.console import say
from hyperlens.output.rows import Format

EXTRAS = {
    "dask": ("distributed", "rank --scheduler"),
    "heic": ("pillow_heif", "HEIC photos"),
    "ogm": ("py2neo", "py2neo models"),
    "vision": ("onnxruntime", "what pictures show"),
}


def start(output: Output, home: HomeFlag = None) -> None:
    """Start the home's Neo4j. Any command that needs it does so too.

    Example: hyperlens db start
    """
    _show(output, server.start(Home.at(home)))


def stop(home: HomeFlag = None) -> None:
    """Stop the home's Neo4j. The collection stays on disk.

    Example: hyperlens db stop
    """
    say("Neo4j has stopped." if server.stop(Home.at(home)) else "Neo4j was not running.")


def status(output: Output, home: HomeFlag = None) -> None:
    """Show whether the home's Neo4j runs, and how to reach it.

    Example: hyperlens db status --format json
    """
    _show(output, server.status(Home.at(home)))


def _show(output: Output, found: server.Status | None) -> None:
    unknown = dict.fromkeys(field.name for field in fields(server.Status))
    facts = {"running": found is not None, **(asdict(found) if found else unknown)}
    if output.chosen is not Format.TABLE:
        output.rows(list(facts), [facts])
        return
    with output.opened() as out:  # lines, not a table: a path must stay whole to be copied
        lines = [f"{key:<14}{value}" for key, value in asdict(found).items()] if found else []
        print("\n".join(lines) or "Neo4j is not running.", file=out)


def doctor(output: Output, home: HomeFlag = None) -> None:
    """Check Java, the server and the extras, and name each fix.

    Example: hyperlens doctor
    """
    from graph.doctor import checks
    from loaders.vision import models

    found = checks(Home.at(home))
    rows = [
        {"check": c.name, "state": "ok" if c.ok else "failed", "detail": c.detail, "fix": c.fix}
        for c in found
    ]
    for extra, (module, use) in EXTRAS.items():
        fix = "" if find_spec(module) else f"uv tool install '.[{extra}]'"
        state = "not installed" if fix else "ok"
        rows.append({"check": f"{extra} extra", "state": state, "detail": f"for {use}", "fix": fix})
    if models.installed() and (model := models.chosen()):
        detail = f"{model} is {'ready' if models.is_ready(model) else 'prepared at its first use'}"
        rows.append({"check": "vision model", "state": "ok", "detail": detail, "fix": ""})
    output.rows(("check", "state", "detail", "fix"), rows)
    if not all(check.ok for check in found):
        raise typer.Exit(1)
