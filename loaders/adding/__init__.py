"""`add`: a small load that reads and writes only the part of the graph that its rows touch."""
