"""The steps of a merge: what is withheld, the vertices, the hyperedges, and what a sync removes."""
