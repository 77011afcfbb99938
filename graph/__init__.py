"""The graph model, the local Neo4j server, and the only code that speaks Cypher."""
