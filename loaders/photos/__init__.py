"""Folders of photos: their files, and what EXIF, IPTC and XMP say about them."""
