"""The first paper's methods, IRH and QGSO, solved on the sparse hypergraph Laplacian."""
