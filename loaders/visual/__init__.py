"""Similarity links from what pictures show: GIST and SIFT, or any model's embeddings."""
