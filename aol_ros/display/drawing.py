"""Lines, shapes and text on a BGR image. Points are in pixels, and may lie between them."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from aol_ros.display.colours import Colour

FONT, FONT_SIZE = cv2.FONT_HERSHEY_SIMPLEX, 0.48
SUBPIXEL_BITS = 3
FARTHEST_PX = 2e4  # OpenCV's fixed-point arithmetic overflows soon after


def scale_of(width: int, height: int) -> float:
    """How much larger than usual lines and text should be on an image of this size."""
    return max(0.75, float(np.sqrt(width * height)) / 720)


def line(
    canvas: np.ndarray, points: np.ndarray, colour: Colour, width: float, closed: bool = False
) -> None:
    # Every bend costs time, and most of a path's are too slight to see.
    path = cv2.approxPolyDP(_fixed(points), 2**SUBPIXEL_BITS / 3, closed)
    cv2.polylines(canvas, [path], closed, colour, max(1, round(width)), cv2.LINE_AA, SUBPIXEL_BITS)


def rectangle(canvas: np.ndarray, corners: np.ndarray, colour: Colour, width: float) -> None:
    """Between two opposite corners, on whole pixels, which is sharper and faster than `line`."""
    thickness = max(2, round(width))  # a video has one colour for two pixels
    (left, top), (right, bottom) = (_fixed(corners - thickness / 2) >> SUBPIXEL_BITS).tolist()
    for shift in range(1, thickness + 1):
        cv2.rectangle(canvas, (left + shift, top + shift), (right + shift, bottom + shift), colour)


def hairlines(canvas: np.ndarray, segments: np.ndarray, colour: Colour) -> None:
    """Many (n, 2, 2) at once."""
    cv2.polylines(canvas, list(_fixed(segments)), False, colour, 1, cv2.LINE_AA, SUBPIXEL_BITS)


def dots(canvas: np.ndarray, centres: np.ndarray, colour: Colour, radius: float) -> None:
    size = round(radius * 2**SUBPIXEL_BITS)
    for x, y in _fixed(centres).reshape(-1, 2).tolist():
        cv2.circle(canvas, (x, y), size, colour, cv2.FILLED, cv2.LINE_AA, SUBPIXEL_BITS)


def tint(canvas: np.ndarray, outline: np.ndarray, colour: Colour, opacity: float) -> None:
    points = _fixed(outline)
    left, top, width, height = (each >> SUBPIXEL_BITS for each in cv2.boundingRect(points))
    right, bottom, left, top = left + width + 3, top + height + 3, max(0, left), max(0, top)
    if (patch := canvas[top : max(0, bottom), left : max(0, right)]).size:
        points -= np.array([left, top], np.int32) << SUBPIXEL_BITS
        filled = cv2.fillPoly(patch.copy(), [points], colour, cv2.LINE_AA, SUBPIXEL_BITS)
        patch[:] = cv2.addWeighted(filled, opacity, patch, 1 - opacity, 0)


def darken(patch: np.ndarray, share: float) -> None:
    patch[:] = cv2.convertScaleAbs(patch, alpha=share)


def write(
    canvas: np.ndarray, text: str, start: Sequence[float], colour: Colour, scale: float
) -> None:
    """`start` is the left end of the text's baseline."""
    origin = round(start[0]), round(start[1])
    cv2.putText(canvas, text, origin, FONT, FONT_SIZE * scale, colour, _weight(scale), cv2.LINE_AA)


@lru_cache(maxsize=1024)
def text_size(text: str, scale: float) -> tuple[int, int]:
    (width, height), _ = cv2.getTextSize(text, FONT, FONT_SIZE * scale, _weight(scale))
    return width, height


def _weight(scale: float) -> int:
    return max(1, int(scale))


def _fixed(points: np.ndarray) -> np.ndarray:
    return np.rint(points.clip(-FARTHEST_PX, FARTHEST_PX) * 2**SUBPIXEL_BITS).astype(np.int32)
