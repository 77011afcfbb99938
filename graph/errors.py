"""The errors that people are shown. A message names the cause and, where there is one, the fix."""


class HyperlensError(Exception):
    """Something went wrong that the caller did not cause."""

    exit_status = 1


class InputError(HyperlensError):
    """A mistake in the call or in its input."""

    exit_status = 2
