"""What is kept of a picture: a GIST vector for the whole scene, and SIFT keypoints for details."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import fft

SIDE = 400  # pixels; SIFT doubles this before it looks
KEYPOINTS = 500
_CONTRAST = 0.01  # a quarter of OpenCV's default, so that dim and smooth things get keypoints too
_LEVELS = (8, 40)  # about the median and the upper quartile of a SIFT descriptor's entries
_GIST_SIDE, _SCALES, _ORIENTATIONS, _GRID = 64, 4, 8, 4


def keypoints(picture: Image.Image) -> NDArray[np.uint64]:
    """The strongest SIFT keypoints, a column of six words each.

    Four words hold the descriptor, with two bits for each entry. Two hold complex numbers: the
    position, and the size and direction, both in units of the picture's longer side.
    """
    sift = cv2.SIFT.create(KEYPOINTS, contrastThreshold=_CONTRAST)
    found, descriptors = sift.detectAndCompute(np.asarray(picture.convert("L")), None)
    if not found:
        return np.empty((6, 0), np.uint64)
    bits = np.packbits(np.hstack([descriptors > level for level in _LEVELS]), axis=1)
    x, y, size, angle = np.array([(*point.pt, point.size, point.angle) for point in found]).T
    frames = np.stack([x + 1j * y, size * np.exp(1j * np.radians(angle))], axis=1)
    frames = (frames / max(picture.size)).astype(np.complex64)
    # OpenCV goes past its limit where keypoints tie, as in a regular pattern.
    return np.hstack([bits.view(np.uint64), frames.view(np.uint64)])[:KEYPOINTS].T.copy()


def gist(picture: Image.Image) -> NDArray[np.float32]:
    """Oliva and Torralba's GIST, then a colour histogram, as one unit vector.

    GIST alone loses a subject when the camera turns or moves in. Its colours stay.
    """
    small = np.asarray(picture.resize((_GIST_SIDE, _GIST_SIDE), Image.Resampling.BOX))
    return _unit(np.concatenate([_texture(small), _colours(small) / 2**0.5]))


def _texture(small: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The energy at each scale and orientation in each cell of a grid, once contrast is even."""
    light = np.log1p(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY).astype(np.float32))
    detail = light - cv2.GaussianBlur(light, (0, 0), 4)
    even = detail / (0.2 + np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 4)))
    energy = np.abs(fft.ifft2(fft.fft2(even) * _gabor_filters()))
    cells = np.eye(_GRID, dtype=np.float32).repeat(_GIST_SIDE // _GRID, axis=1)
    return _unit(np.sqrt(cells @ energy @ cells.T).ravel())


@cache
def _gabor_filters() -> NDArray[np.float32]:
    """One filter for each scale and orientation, in the frequency domain."""
    across, down = np.meshgrid(fft.fftfreq(_GIST_SIDE), fft.fftfreq(_GIST_SIDE))
    peaks = 0.3 / 1.85 ** np.arange(_SCALES)[:, None, None, None]
    angles = np.pi / _ORIENTATIONS * np.arange(_ORIENTATIONS)[:, None, None]
    turn = np.angle((across + 1j * down) * np.exp(1j * angles))
    gain = np.exp(-3.5 * (np.hypot(across, down) / peaks - 1) ** 2 - 2 * np.pi * turn**2)
    return np.asarray(gain.reshape(-1, _GIST_SIDE, _GIST_SIDE), np.float32)


def _colours(small: NDArray[np.uint8]) -> NDArray[np.float32]:
    hsv = cv2.cvtColor(small, cv2.COLOR_RGB2HSV)
    counts = cv2.calcHist([hsv], [0, 1, 2], None, [12, 4, 3], [0, 180, 0, 256, 0, 256])
    return _unit(np.sqrt(counts).ravel())


def _unit(vector: NDArray[np.floating]) -> NDArray[np.float32]:
    return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)
