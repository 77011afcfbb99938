"""What a query reads: the hypergraph, its named matrices, the models and the recent writes."""
