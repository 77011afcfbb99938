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
    opens: Annotated[bool, flag("Open the web app in a browser, signed in.", "--open")] = False,
    link: Annotated[
        bool, flag("Only print a new link that signs in to the running service.", "--link")
    ] = False,
    home: HomeFlag = None,
) -> None:
    """Serve the web app, and answer queries and take feedback over HTTP, until stopped.

    Example: hyperlens serve --open
    """
    # No other command should wait for the service's libraries.
    from hyperlens.service.sessions import Sessions

    if link:
        print(Sessions(Home.at(home)).link())
        return
    from hyperlens.service import server
    from hyperlens.web.routes import web_endpoints

    server.serve(Home.at(home), host, port, web_endpoints, opens)
