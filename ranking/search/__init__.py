"""Personalised search: words to images, tensor models of tagging, and each user's topics."""
