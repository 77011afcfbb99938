"""Search: text matching, tensor models of tagging, each user's topics, and summaries."""
