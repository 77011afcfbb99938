"""Photo recommendation and personalised image search on a Neo4j hypergraph."""
