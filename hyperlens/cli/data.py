"""The commands that take data out of a collection."""

from pathlib import Path
from typing import Annotated

import typer

import hyperlens
from hyperlens.cli.flags import HomeFlag, Images, Users, Yes, confirmation
from hyperlens.output.console import say


def export(
    path: Annotated[Path, typer.Argument(help="A folder, or a .graphml, .gexf or .npz file.")],
    home: HomeFlag = None,
) -> None:
    """Write the collection as tables that `load` restores, or for other tools.

    Example: hyperlens export backup
    """
    with hyperlens.open(home) as collection:
        collection.export(path)
    say(f"Wrote {path}")


def forget(
    user: Users = None, image: Images = None, yes: Yes = False, home: HomeFlag = None
) -> None:
    """Remove a user, with their images, or an image: everywhere and for good.

    Example: hyperlens forget --image 7
    """
    with hyperlens.open(home) as collection:
        collection.forget(user, image, confirmation(yes))
    say("Forgotten. No later load will bring it back.")
