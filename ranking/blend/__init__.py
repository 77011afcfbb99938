"""The default method: many cheap signals, weighed by what predicts this collection."""
