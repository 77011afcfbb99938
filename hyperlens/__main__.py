"""`python -m hyperlens`."""

from hyperlens.cli import start

start()
