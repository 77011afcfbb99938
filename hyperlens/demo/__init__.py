"""A generated collection of photos of Greece, for trying Hyperlens without data."""
