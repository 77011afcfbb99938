"""Whether two pictures show the same thing: their keypoints match, and in one geometry."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from graph.jit import bits_set, kernel

Keypoints = NDArray[np.uint64]  # as features.keypoints lays them out
Points = NDArray[np.complex64]

MIN_MATCHES = 8
_MAX_DISTANCE = 70  # bits of 256
_RATIO = 0.9  # Lowe's test, loosely: geometry weeds out what it lets through
_HYPOTHESES = 32
_TOLERANCE = 0.0125  # of a picture's longer side
_MIN_SPREAD = 0.15  # of a picture's width and height; a watermark or a date stamp covers less


def likeness(a: Keypoints, b: Keypoints) -> float:
    """The share of keypoints that one affine map carries onto their matches. 0 for too few."""
    here, there = _agreeing(a, b)
    if len(here) < MIN_MATCHES:
        return 0.0
    _, verdicts = cv2.estimateAffine2D(
        _xy(here), _xy(there), ransacReprojThreshold=_TOLERANCE, maxIters=100, refineIters=0
    )
    fits = verdicts.ravel().astype(bool)
    # SIFT puts several keypoints on a spot with several directions, which is one piece of evidence.
    if len(set(here[fits].tolist())) < MIN_MATCHES:
        return 0.0
    if not (_is_spread(here[fits], a) or _is_spread(there[fits], b)):
        return 0.0
    return float(fits.sum() / np.sqrt(a.shape[1] * b.shape[1]))


def _is_spread(matched: Points, keypoints: Keypoints) -> bool:
    def extent(points: NDArray[Any]) -> NDArray[np.float32]:
        strays, ordered = len(points) // 5, np.sort(_xy(points), axis=0)
        return np.asarray(ordered[-1 - strays] - ordered[strays])

    return bool((extent(matched) >= _MIN_SPREAD * extent(keypoints[4])).all())


def _xy(points: NDArray[Any]) -> NDArray[np.float32]:
    return points.view(np.float32).reshape(-1, 2)


@kernel()
def _matches(a: Keypoints, b: Keypoints) -> NDArray[np.int32]:
    """For each keypoint of `b`, the nearest of `a` that has no close runner-up, or -1."""
    # A distance is kept with its keypoint in the low bits, so that the inner loop is all minima
    # and maxima, and compiles to vector instructions.
    best, second = np.empty(a.shape[1], np.int32), np.empty(a.shape[1], np.int32)
    best[:] = second[:] = 256 << 16
    for j in range(b.shape[1]):
        b0, b1, b2, b3 = b[0, j], b[1, j], b[2, j], b[3, j]
        for i in range(a.shape[1]):
            bits = bits_set(a[0, i] ^ b0) + bits_set(a[1, i] ^ b1)
            bits += bits_set(a[2, i] ^ b2) + bits_set(a[3, i] ^ b3)
            entry = np.int32(np.int32(bits) << 16 | j)
            second[i] = min(second[i], max(best[i], entry))
            best[i] = min(best[i], entry)
    partners = np.empty(b.shape[1], np.int32)
    partners[:] = -1
    for i in range(a.shape[1]):
        distance, j = best[i] >> 16, best[i] & 0xFFFF
        is_clear = distance < min(_MAX_DISTANCE, _RATIO * (second[i] >> 16))
        if is_clear and (partners[j] < 0 or best[i] < best[partners[j]]):
            partners[j] = i
    return partners


@kernel()
def _agreeing(a: Keypoints, b: Keypoints) -> tuple[Points, Points]:
    """The positions of the most matches that roughly agree on a turn, a zoom and a shift.

    One match says all three, so each is tried as the hypothesis, and few pairs need RANSAC.
    """
    a_at, b_at = a[4].view(np.complex64), b[4].view(np.complex64)
    a_frame, b_frame = a[5].view(np.complex64), b[5].view(np.complex64)
    found = [
        (a_at[i], b_at[j], b_frame[j] / a_frame[i]) for j, i in enumerate(_matches(a, b)) if i >= 0
    ]
    here, there = np.empty(len(found), np.complex64), np.empty(len(found), np.complex64)
    most = 0
    for hypothesis in range(0, len(found), len(found) // _HYPOTHESES + 1):
        origin, target, turn = found[hypothesis]
        agree = [
            (p, q)
            for p, q, own in found
            if abs(own - turn) < 0.6 * abs(turn)
            and abs(q - target - (p - origin) * turn) < _TOLERANCE + 0.4 * abs((p - origin) * turn)
        ]
        if len(agree) > most:
            most = len(agree)
            for n, (p, q) in enumerate(agree):
                here[n], there[n] = p, q
    return here[:most], there[:most]
