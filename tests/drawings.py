"""Pictures that the image-text model can name."""

import numpy as np
from PIL import Image, ImageDraw

COLOURS = ["red", "blue", "green", "black"]
SHAPES = ["circle", "triangle", "star"]


def drawing(colour, shape, radius=80):
    picture = Image.new("RGB", (224, 224), "white")
    corners = {"circle": 90, "triangle": 3, "star": 10}[shape]
    angles = 2 * np.pi * np.arange(corners) / corners
    radii = radius * np.where((shape == "star") & (np.arange(corners) % 2 == 1), 0.4, 1)
    points = zip(112 + radii * np.sin(angles), 112 - radii * np.cos(angles), strict=True)
    ImageDraw.Draw(picture).polygon(list(points), fill=colour)
    return picture
