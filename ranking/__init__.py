"""From the hypergraph to scores, lists and their evaluation."""
