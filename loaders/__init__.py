"""From sources to checked tables, and from tables to the collection that the graph holds."""
