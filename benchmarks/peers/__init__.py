"""The usual methods for each task, to compare with.

A peer is a function of the training hypergraph and its parameters. It gives a function from a
block of queries to their scores. `READS` in its module names the links that its lists depend on.
"""
