"""The verbs that Python callers and the commands share."""
