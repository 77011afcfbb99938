"""A live collection: it answers from memory, and follows the graph beside the queries."""
