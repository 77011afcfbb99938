"""The commands for looking into the graph."""

import json
import sys
import webbrowser
from typing import Annotated, Any

import typer

import hyperlens
from graph.errors import InputError
from hyperlens.cli.flags import HomeFlag, Output, flag
from hyperlens.output.console import say
from hyperlens.output.reports import info_rows
from hyperlens.output.rows import Format


def cypher(
    output: Output,
    query: Annotated[str, typer.Argument(help="The query, or - to read it from standard input.")],
    write: Annotated[bool, flag("Allow it to change the graph.", "--write")] = False,
    param: Annotated[
        list[str] | None, flag("A parameter: text, or with := any JSON.", metavar="NAME=TEXT")
    ] = None,
    home: HomeFlag = None,
) -> None:
    """Run a Cypher query, read-only unless --write.

    Example: hyperlens cypher "MATCH (t:Tag) RETURN t.id LIMIT 5"
    """
    from graph.home import Home
    from graph.store import Store

    parameters = dict(map(_parameter, param or ()))
    with Store(Home.at(home)) as store:
        table = store.cypher(sys.stdin.read() if query == "-" else query, parameters, write)
    if table.changes:
        say(", ".join(f"{n:,} {what.replace('_', ' ')}" for what, n in table.changes.items()))
    if table.columns:
        output.rows(table.columns, (dict(zip(table.columns, r, strict=True)) for r in table.rows))


def _parameter(given: str) -> tuple[str, Any]:
    name, equals, value = given.partition("=")
    try:
        if equals:
            return (name[:-1], json.loads(value)) if name.endswith(":") else (name, value)
    except ValueError:
        pass
    raise InputError(f"--param takes NAME=TEXT or NAME:=JSON, not '{given}'.")


def browse(
    user: Annotated[str | None, flag("Start from this user.", metavar="ID")] = None,
    image: Annotated[
        str | None,
        flag("Start from this image. With --user, show paths between them.", metavar="ID"),
    ] = None,
    launch: Annotated[bool, flag("Open a browser window.", "--open/--no-open")] = True,
    home: HomeFlag = None,
) -> None:
    """Open Neo4j Browser, styled, with a query ready.

    Example: hyperlens browse --user ana --image 7
    """
    with hyperlens.open(home) as collection:
        page = collection.browse(user, image)
    print(page["url"])
    say(f"Sign in as {page['username']}, with the password in {page['password_file']}")
    say("Then run the query that waits in the editor.")
    if launch and sys.stdout.isatty():
        webbrowser.open(page["url"])


def info(output: Output, home: HomeFlag = None) -> None:
    """Show the collection's counts and settings, and what is out of date.

    Example: hyperlens info --format json
    """
    with hyperlens.open(home) as collection:
        found = collection.info()
    rows = [found] if output.chosen is Format.JSON else info_rows(found, output.chosen)
    output.rows(("about", "value"), rows)
