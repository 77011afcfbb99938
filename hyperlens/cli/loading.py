"""The commands that bring data in."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import hyperlens
from graph.errors import InputError
from hyperlens.api import values
from hyperlens.cli.flags import HomeFlag, Tags, Yes, confirmation, flag
from hyperlens.output.console import say
from hyperlens.output.reports import load_lines
from hyperlens.output.text import counted

Box = Annotated[str | None, flag("Only photos in this box.", metavar="W,S,E,N")]


def _reading(help: str, *names: str, metavar: str | None = None) -> Any:
    return flag(help, *names, metavar=metavar, panel="Reading")


def _setting(help: str, *names: str, metavar: str | None = None) -> Any:
    return flag(help, *names, metavar=metavar, panel="Settings, stored with the collection")


@dataclass(frozen=True)
class ReadFlags:
    encoding: Annotated[
        str, _reading("The tables' text encoding, such as cp1252.", metavar="NAME")
    ] = "utf-8"
    tag_separator: Annotated[
        str | None, _reading("The text between tags in one cell.", metavar="TEXT")
    ] = None
    date_order: Annotated[
        str | None, _reading("How to read a date such as 01/02/2024.", metavar="dmy|mdy")
    ] = None
    owner: Annotated[
        str | None, _reading("The user who owns the photos in a folder.", metavar="ID")
    ] = None
    liked_from: Annotated[
        float | None, _reading("The lowest rating that counts as a favorite.", metavar="N")
    ] = None
    include_positions: Annotated[
        bool, _reading("Load the positions in a Flickr export.", "--include-positions")
    ] = False
    skip_bad_rows: Annotated[
        bool,
        _reading("Load the good rows, and write the bad ones to bad-rows.csv.", "--skip-bad-rows"),
    ] = False


@dataclass(frozen=True)
class SettingFlags:
    min_tag_count: Annotated[
        int | None, _setting("Rank with tags used at least this often. Default 3.", metavar="N")
    ] = None
    min_group_size: Annotated[
        int | None, _setting("Rank with groups of at least this size. Default 5.", metavar="N")
    ] = None
    merge_tags: Annotated[
        bool | None, _setting("Merge plurals and typos of a tag. On by default.")
    ] = None
    place_size: Annotated[
        float | None, _setting("The greatest width of a geocluster. Default 500.", metavar="METRES")
    ] = None
    places: Annotated[
        int | None, _setting("Make this many geoclusters, whatever their size.", metavar="N")
    ] = None
    keep_views: Annotated[
        float | None, _setting("Drop views older than this. By default all stay.", metavar="DAYS")
    ] = None
    vision_model: Annotated[
        str | None,
        _setting("The image-text model that embeds pictures.", metavar="NAME|FOLDER|none"),
    ] = None


def load(
    sources: Annotated[
        list[Path],
        typer.Argument(help="Collection folders, tables, photo folders, Flickr exports, YFCC100M."),
    ],
    reading: ReadFlags,
    settings: SettingFlags,
    column: Annotated[
        list[str] | None,
        _reading("Say which of the file's headers is one of our columns.", metavar="OURS=THEIRS"),
    ] = None,
    event: Annotated[
        list[str] | None,
        _reading("Say what an unknown event type means.", metavar="THEIRS=OURS|ignore"),
    ] = None,
    bbox: Box = None,
    include_private: Annotated[bool, flag("Load private images too.", "--include-private")] = False,
    visual: Annotated[bool, flag("Link pictures that show the same object or view (SIFT).")] = True,
    sync: Annotated[bool, flag("Also remove what these sources no longer hold.", "--sync")] = False,
    yes: Yes = False,
    home: HomeFlag = None,
) -> None:
    """Load tables, photos or a Flickr export into the collection, or update it.

    Example: hyperlens load photos.csv favorites.csv --column image=photo_ref
    """
    columns = _pairs(column, "--column takes OURS=THEIRS, such as image=photo_ref.")
    if ignored := [pair.partition("=")[2] for pair in column or () if pair.startswith("ignore=")]:
        columns["ignore"] = ",".join(ignored)
    events = _pairs(event, "--event takes THEIRS=OURS, such as purchase=favorite.")
    with hyperlens.open(home) as collection:
        report = collection.load(
            *sources,
            **vars(reading),
            **vars(settings),
            columns=columns,
            events=events,
            bbox=bbox,
            include_private=include_private,
            visual=visual,
            sync=sync,
            confirm=confirmation(yes),
        )
    say("\n".join(load_lines(report)))


def _pairs(given: list[str] | None, usage: str) -> dict[str, str]:
    if not all("=" in pair for pair in given or ()):
        raise InputError(usage)
    return dict(pair.partition("=")[::2] for pair in given or ())


def crawl(
    folder: Annotated[Path, typer.Argument(help="A new folder, or that of a crawl to go on with.")],
    bbox: Box = None,
    place: Annotated[str | None, flag("Only photos around this town.", metavar="NAME")] = None,
    radius: Annotated[float, flag("The distance around the town.", metavar="KM")] = 10,
    tag: Tags = None,
    since: Annotated[str | None, flag("Uploaded from then on.", metavar="DATE")] = None,
    until: Annotated[str | None, flag("Uploaded up to then.", metavar="DATE")] = None,
    min_views: Annotated[int, flag("Only photos with this many views.", metavar="N")] = 0,
    min_uploads: Annotated[int, flag("Only owners with this many uploads.", metavar="N")] = 0,
    limit: Annotated[int | None, flag("Stop at this many photos.", metavar="N")] = None,
    pictures: Annotated[bool, flag("Fetch small pictures too.", "--pictures")] = False,
) -> None:
    """Fetch photos, owners, contacts and groups from Flickr, with the key in FLICKR_API_KEY.

    Example: hyperlens crawl athens --place Athens --min-views 100
    """
    from loaders.flickr.crawl import CrawlOptions, crawl

    options = CrawlOptions(
        values.box(bbox) if bbox else None,
        place,
        radius,
        tuple(tag or ()),
        values.moment(since, "since"),
        values.moment(until, "until", end=True),
        min_views,
        min_uploads,
        limit,
        pictures,
    )
    say(f"Wrote {counted(crawl(folder, options))}. Next: hyperlens load {folder}")
