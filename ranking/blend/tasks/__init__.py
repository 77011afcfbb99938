"""The feature sets of each task. A feature is one row."""
