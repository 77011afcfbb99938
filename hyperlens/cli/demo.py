"""`demo`: the main job on a generated collection, with a tour of the results."""

import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

from hyperlens.cli.flags import home_flag
from hyperlens.output.rows import Format

NEXT = (
    "recommend --user ana --place Delphi --explain",
    "search apollo --user nikos --summary",
    "suggest friends --user maria --explain",
    "evaluate",
    "browse --user ana",
)


def demo(
    home: Annotated[
        Path | None, home_flag("A new folder for it. By default, one of its own.")
    ] = None,
) -> None:
    """Generate a collection of Greek photos, rank it, and show the results.

    Example: hyperlens demo
    """
    from hyperlens.api.demo import demo_collection
    from hyperlens.api.purging import GALLERY_FILE
    from hyperlens.output.lists import write_answers

    with demo_collection(home) as collection:
        counts = ", ".join(f"{n:,} {kind}s" for kind, n in collection.info()["vertices"].items())
        print(f"A generated collection: its people and photos are made up.\n{counts}\n")
        shown = [
            collection.recommend("maria", k=5, explain=True),
            collection.search("apollo", "ana", k=3),
            collection.search("apollo", "nikos", k=3),
            collection.recommend(place="Oia", k=3),
        ]
        write_answers(sys.stdout, Format.TABLE, shown, collection.home)
        pictured = [
            collection.ask(a.task, a.question.to_dict(), k=10, explain=True, compare=True)
            for a in shown
        ]
        gallery = collection.home.path / GALLERY_FILE
        with gallery.open("w", encoding="utf-8") as page:
            write_answers(page, Format.HTML, pictured, collection.home)
    print(f"\nSee the pictures: {gallery.as_uri()}\n\nTry next (after `uv run`, in a checkout):")
    folder = shlex.quote(str(collection.home.path))
    print(f"  export HYPERLENS_HOME={folder}")
    print("\n".join(f"  hyperlens {command}" for command in (*NEXT, "db stop")))
    runner = "uv run " if "UV_RUN_RECURSION_DEPTH" in os.environ else ""  # which `uv run` sets
    print(f"\nOr try it all in your browser:\n  {runner}hyperlens serve --open --home {folder}")
