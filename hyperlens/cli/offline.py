"""The commands that go through the whole collection."""

from pathlib import Path
from typing import Annotated

import hyperlens
from graph.errors import HyperlensError, InputError
from hyperlens.cli.flags import (
    Fresh,
    HomeFlag,
    ListFlags,
    Output,
    Places,
    Seed,
    Users,
    WalkFlags,
    flag,
)
from hyperlens.cli.queries import ImageMethod
from hyperlens.output.console import say
from hyperlens.output.reports import write_evaluation


def rank(
    lists: ListFlags,
    walk: WalkFlags,
    output: Output,
    user: Users = None,
    place: Places = None,
    method: ImageMethod = "blend",
    fresh: Fresh = None,
    batch: Annotated[
        Path | None, flag("A table that names users or places.", metavar="FILE")
    ] = None,
    stale: Annotated[bool, flag("Redo only the lists that are out of date.", "--stale")] = False,
    scheduler: Annotated[str | None, flag("Run on this Dask cluster.", metavar="ADDRESS")] = None,
    home: HomeFlag = None,
) -> None:
    """Precompute a list for every user and place, and store it in Neo4j.

    Example: hyperlens rank -k 20 --stale
    """
    from hyperlens.api.batch import named_in
    from hyperlens.output.lists import write_answers

    users, places = user or [], place or []
    if batch:
        listed_users, listed_places = named_in(batch)
        users, places = users + listed_users, places + listed_places
    options = {"method": method, "fresh": fresh, **vars(lists), **vars(walk)}
    with hyperlens.open(home) as collection:
        stored = collection.rank(users, places, stale=stale, scheduler=scheduler, **options)
        kept = f" {stored.kept:,} were up to date." if stored.kept else ""
        say(f"Stored lists for {stored.users:,} users and {stored.places:,} geoclusters.{kept}")
        if output.format or output.output:
            answers = collection.batch(stored.queries, **options | output.needs)
            with output.opened() as out:
                write_answers(out, output.chosen, answers, collection.home)


def train(
    ranks: Annotated[
        str | None, flag("HOSVD's ranks for users, images and tags.", metavar="U,I,T")
    ] = None,
    energy: Annotated[
        str | None, flag("Choose HOSVD's ranks to keep this share of the energy.", metavar="SHARE")
    ] = None,
    seed: Seed = 0,
    home: HomeFlag = None,
) -> None:
    """Train every model now, and store each user's topics in the graph.

    Example: hyperlens train
    """
    with hyperlens.open(home) as collection:
        trained = collection.train(ranks, energy, seed)
    say(f"Trained: {', '.join(trained)}." if trained else "There is too little data to train on.")


def evaluate(
    output: Output,
    protocol: Annotated[
        list[str] | None,
        flag("What to hold out, such as favorites. By default, all.", metavar="NAME"),
    ] = None,
    method: Annotated[
        list[str] | None, flag("A method to compare. By default, all.", metavar="NAME")
    ] = None,
    test: Annotated[
        Path | None, flag("Use these tables as the test set.", metavar="FOLDER")
    ] = None,
    k: Annotated[int, flag("The length of the lists.", "-k", metavar="N")] = 10,
    queries: Annotated[int, flag("Sample this many queries; 0 for all.", metavar="N")] = 2000,
    share: Annotated[float | None, flag("The share to hold out.", metavar="X")] = None,
    plot: Annotated[Path | None, flag("Draw recall-precision curves.", metavar="FILE.svg")] = None,
    require_gain: Annotated[
        bool, flag("Exit with 1 unless the baseline is clearly beaten.", "--require-gain")
    ] = False,
    seed: Seed = 0,
    home: HomeFlag = None,
) -> None:
    """Compare the methods on a held-out part of the collection.

    Example: hyperlens evaluate --protocol favorites --method blend --method irh
    """
    if plot and plot.suffix.lower() != ".svg":
        raise InputError("--plot writes SVG: give it a name that ends in .svg.")
    with hyperlens.open(home) as collection:
        report = collection.evaluate(
            protocol, method, test, k=k, queries=queries, share=share, seed=seed
        )
    for note in report.notes:
        say(note)
    with output.opened() as out:
        write_evaluation(out, output.chosen, report)
    if plot:
        from ranking.evaluation.plots import curves

        plot.write_text(curves(report.comparisons), encoding="utf-8")
    if require_gain:
        named = [each.protocol for each in report.comparisons] if protocol else []
        if gone := [name for name in named or [report.lead.protocol] if not report.has_gain(name)]:
            raise HyperlensError(f"There is no sure gain over the floor on {', '.join(gone)}.")
