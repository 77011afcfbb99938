"""Training: from a hypergraph to the artifacts that models are loaded from."""
