"""The HTTP service: a thin layer over the calls of a live collection."""
