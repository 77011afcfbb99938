"""From the words of a search to the images that it may return, before any taste."""
