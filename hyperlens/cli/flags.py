"""The options that several commands share, each defined once."""

import inspect
import io
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

from graph.errors import InputError
from hyperlens.output.console import say
from hyperlens.output.rows import Format, Row, write_rows


def flag(help: str, *names: str, metavar: str | None = None, panel: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=panel)


def _filter(help: str, *names: str, metavar: str | None = None) -> Any:
    return flag(help, *names, metavar=metavar, panel="Which results")


def _inherited(context: typer.Context, given: Path | None) -> Path | None:
    """A home may also be named before the command."""
    return given or (context.parent.params.get("home") if context.parent else None)


def home_flag(help: str) -> Any:
    return typer.Option("--home", help=help, metavar="DIR", callback=_inherited)


HomeFlag = Annotated[
    Path | None, home_flag("The folder that holds the collection. Default: HYPERLENS_HOME.")
]
Users = Annotated[list[str] | None, flag("A user's id.", "--user", metavar="ID")]
Images = Annotated[list[str] | None, flag("An image's id.", "--image", metavar="ID")]
Tags = Annotated[list[str] | None, flag("A tag.", "--tag", metavar="TAG")]
Places = Annotated[
    list[str] | None,
    flag("A place: its name or id, a town, or a region's tag.", "--place", metavar="NAME"),
]
Points = Annotated[
    list[str] | None, flag("The place nearest to this position.", "--near", metavar="LAT,LON")
]
Seed = Annotated[int, flag("The same seed gives the same result.", "--seed")]
Yes = Annotated[bool, flag("Do not ask first.", "--yes", "-y")]
Fresh = Annotated[
    float | None,
    _filter("The share of a user's list kept for new uploads. Default 0.1.", metavar="SHARE"),
]
Batch = Annotated[
    Path | None, flag("Answer many queries: a table with one in each row.", metavar="FILE")
]


@dataclass(frozen=True)
class ListFlags:
    """How any list is cut. The names are those of `hyperlens.api.options.ListOptions`."""

    k: Annotated[int, _filter("How many results.", "-k", metavar="N")] = 10
    among: Annotated[
        Path | None, _filter("Only the ids in this file, one per line.", metavar="FILE")
    ] = None
    exclude: Annotated[Path | None, _filter("Never the ids in this file.", metavar="FILE")] = None
    with_tag: Annotated[list[str] | None, _filter("Only with this tag.", metavar="TAG")] = None
    license: Annotated[list[str] | None, _filter("Only with this licence.", metavar="NAME")] = None
    owner: Annotated[list[str] | None, _filter("Only this user's images.", metavar="ID")] = None
    exclude_owner: Annotated[
        list[str] | None, _filter("Never this user's images.", metavar="ID")
    ] = None
    within: Annotated[
        float | None,
        _filter("Only within this distance of --near, --place or --image.", metavar="KM"),
    ] = None
    since: Annotated[
        str | None, _filter("Only images taken on or after this date.", metavar="DATE")
    ] = None
    until: Annotated[str | None, _filter("Only images taken up to this date.", metavar="DATE")] = (
        None
    )
    include_seen: Annotated[
        bool | None,
        _filter(
            "Whether to return what the user already knows. Only search does by default.",
            "--include-seen/--exclude-seen",
        ),
    ] = None
    per_owner: Annotated[
        int | None,
        _filter(
            "At most this many images per owner; 0 for no limit. Default 2 for blend and trending.",
            metavar="N",
        ),
    ] = None
    explain: Annotated[bool, flag("Say why each result is there.", "--explain")] = False


@dataclass(frozen=True)
class WalkFlags:
    """The first paper's parameters."""

    theta: Annotated[
        float | None, flag("The regularisation ϑ of irh, irh1 and qgso.", metavar="X")
    ] = None
    gamma: Annotated[
        str | None,
        flag("QGSO's weights γ for images, users, groups, places and tags.", metavar="I,U,G,P,T"),
    ] = None


@dataclass(frozen=True)
class Output:
    format: Annotated[
        Format | None,
        flag("By default a table, or what --output's extension implies.", panel="Output"),
    ] = None
    output: Annotated[
        Path | None, flag("Write to this file.", "--output", "-o", metavar="FILE", panel="Output")
    ] = None

    @property
    def chosen(self) -> Format:
        ending = self.output.suffix.lower().removeprefix(".") if self.output else ""
        by_ending = {"jsonl": Format.JSON} | {format.value: format for format in Format}
        return self.format or by_ending.get(ending, Format.TABLE)

    @property
    def needs(self) -> dict[str, Any]:
        """The options that this format needs its answers made with."""
        return {"explain": True, "compare": True} if self.chosen is Format.HTML else {}

    @contextmanager
    def opened(self) -> Iterator[TextIO]:
        """Where results go. Open it once they exist, so that a failure spares an older file."""
        if self.output is None:
            if isinstance(sys.stdout, io.TextIOWrapper):
                for_people = self.chosen is Format.TABLE
                sys.stdout.reconfigure(encoding=None if for_people else "utf-8", errors="replace")
            yield sys.stdout
            sys.stdout.flush()
            return
        try:
            file = self.output.open("w", encoding="utf-8", newline="")
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise InputError(f"Cannot write {self.output}: {error.strerror}.") from None
        with file:
            yield file

    def rows(self, columns: Sequence[str], rows: Iterable[Row]) -> None:
        if self.chosen is Format.HTML:
            raise InputError("This command writes a table, json or csv.")
        with self.opened() as out:
            write_rows(out, self.chosen, columns, rows)


def confirmation(yes: bool) -> Callable[[str], bool]:
    """Asks the person, unless they have said --yes. No answer is a no."""

    def confirm(question: str) -> bool:
        say(question)
        try:
            return yes or typer.confirm("Go on?", err=True)
        except typer.Abort:
            say("")
            return False

    return confirm


def spread(command: Callable[..., None]) -> Callable[..., None]:
    """Let Typer see a parameter that is a dataclass of options as those options."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {n: p.annotation for n, p in own.items() if is_dataclass(p.annotation)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}
    parameters = [p for name, p in own.items() if name not in groups]
    parameters += [p for group in fields.values() for p in group.values()]

    @wraps(command)
    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field: given.pop(field) for field in fields[name]})
        command(**given)

    keywords = [p.replace(kind=inspect.Parameter.KEYWORD_ONLY) for p in parameters]
    vars(run)["__signature__"] = inspect.Signature(keywords)
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run
