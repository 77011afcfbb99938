"""The command that runs the HTTP service."""

from typing import Annotated

import typer

from graph.home import Home
from hyperlens.cli.flags import HomeFlag, flag

Port = Annotated[
    int, typer.Option(help="The port. 0 takes a free one.", metavar="N", min=0, max=65535)
]


def serve(
    host: Annotated[str, flag("The address to listen on.", metavar="ADDRESS")] = "127.0.0.1",
    port: Port = 8000,
    home: HomeFlag = None,
) -> None:
    """Answer queries and take feedback over HTTP, until stopped.

    Example: hyperlens serve --port 8000
    """
    from hyperlens.service import server  # no other command should wait for its libraries

    server.serve(Home.at(home), host, port)
