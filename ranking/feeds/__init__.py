"""What makes lists a feed: what is trending, what is latest, and places for new uploads."""
