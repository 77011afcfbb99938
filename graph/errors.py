"""The errors that people are shown. A message names the cause and, where there is one, the fix.

A message names an option by its Python keyword, as in "give `date_order=` dmy or mdy". The
command line prints that as its flag.
"""


class HyperlensError(Exception):
    """Something went wrong that the caller did not cause."""

    exit_status = 1


class InputError(HyperlensError):
    """A mistake in the call or in its input."""

    exit_status = 2
