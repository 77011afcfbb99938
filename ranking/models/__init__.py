"""The learning algorithms. Each takes arrays and gives arrays, and knows nothing of ids."""
