"""What pictures show: an image-text model, which embeds pictures and texts in one space."""
