"""`python -m hyperlens`."""

from hyperlens.cli import main

main()
