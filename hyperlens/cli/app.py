"""Gathers the commands, each with its section of the help and an example."""

import copy
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from hyperlens.cli import data, demo, exploring, loading, offline, queries, serve, server
from hyperlens.cli.flags import HomeFlag, spread

app = typer.Typer(
    help="Photo recommendation and personalised image search on a Neo4j hypergraph.",
    epilog="Example: hyperlens demo",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
suggest = typer.Typer(
    help="Suggest tags, friends, groups or places.",
    epilog="Example: hyperlens suggest tags --image 7",
    no_args_is_help=True,
)
db = typer.Typer(
    help="Start, stop or inspect the local Neo4j.",
    epilog="Example: hyperlens db status",
    no_args_is_help=True,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"hyperlens {version('hyperlens')}")
        raise typer.Exit


@app.callback()
@suggest.callback()
@db.callback()
def _before(
    home: HomeFlag = None,
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """A home that is named before the command counts as if it were named after it."""


def _add(to: typer.Typer, section: str | None, *commands: Callable[..., None]) -> None:
    for command in commands:
        to.command(command.__name__, rich_help_panel=section)(spread(command))


_add(app, "Load", demo.demo, loading.load, loading.crawl)
_add(app, "Ask", queries.recommend)
app.command("search", cls=queries.SearchCommand, rich_help_panel="Ask")(spread(queries.search))
_add(app, "Ask", queries.similar, queries.topics)
_add(app, "Serve", serve.serve)
_add(app, "Prepare", offline.rank, offline.train, offline.evaluate)
_add(app, "Explore", exploring.cypher, exploring.browse, exploring.info)
_add(app, "Manage", data.export, data.forget, server.doctor)
_add(suggest, None, queries.tags, queries.friends, queries.groups, queries.place)
_add(db, None, server.start, server.stop, server.status)
app.add_typer(suggest, name="suggest", rich_help_panel="Ask")
app.add_typer(db, name="db", rich_help_panel="Manage")


def app_for(arguments: Sequence[str]) -> typer.Typer:
    """The app with only the command that comes first, as Typer builds all that it has."""
    wanted, narrowed = next(iter(arguments), None), copy.copy(app)
    narrowed.registered_commands = [c for c in app.registered_commands if c.name == wanted]
    narrowed.registered_groups = [g for g in app.registered_groups if g.name == wanted]
    return narrowed if narrowed.registered_commands or narrowed.registered_groups else app
