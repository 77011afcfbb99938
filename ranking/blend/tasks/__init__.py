"""The recipes of each task. A signal is one row."""
