"""The default method: candidate generation, many cheap features, and a learned reranker."""
