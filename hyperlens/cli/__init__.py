"""The `hyperlens` command. Each of its commands is a thin call of `hyperlens.open`."""

import gc
import os
import sys
from typing import NoReturn

from graph.errors import HyperlensError
from hyperlens.cli.app import app_for
from hyperlens.output.console import reporting, say


def start() -> None:
    """The program. Most of a short command is importing, which makes objects that all stay."""
    gc.set_threshold(200_000)
    try:
        main()
    finally:
        gc.freeze()  # or the interpreter would walk them all once more as it ends


def main() -> None:
    """Run a command. A failure ends in a message, or in a traceback under HYPERLENS_DEBUG."""
    try:
        with reporting():
            app_for(sys.argv[1:])(prog_name="hyperlens")
    except HyperlensError as error:
        _fail(error, str(error), error.exit_status)
    except OSError as error:
        _fail(error, ": ".join(map(str, filter(None, (error.filename, error.strerror or error)))))
    except Exception as error:
        _fail(error, f"{type(error).__name__}: {error}\nHYPERLENS_DEBUG=1 shows where.")


def _fail(error: Exception, message: str, status: int = 1) -> NoReturn:
    if os.environ.get("HYPERLENS_DEBUG"):
        raise error
    say(f"Error: {message}")
    sys.exit(status)
