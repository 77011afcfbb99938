"""Flickr as a source: an account's export, the API, and YFCC100M."""
