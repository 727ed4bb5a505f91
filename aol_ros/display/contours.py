"""The lines along which a grid has given values."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

FINE_CELLS = 640  # a smaller grid is enlarged towards this, so that its lines have no stairs
TOLERANCE = 1.2  # in those finer cells


def contours(cells: np.ndarray, levels: Sequence[int]) -> Iterator[np.ndarray]:
    """For each level, segments (n, 2, 2) as x and y in cells from the grid's corner."""
    zoom = max(1, FINE_CELLS // max(cells.shape))
    fine = cv2.resize(cells.clip(min=0).astype(np.uint8), None, fx=zoom, fy=zoom)
    for level in levels:
        inside = (fine >= level).view(np.uint8)
        loops, _ = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        corners = [cv2.approxPolyDP(loop, TOLERANCE, True)[:, 0] for loop in loops]
        sides = [np.stack([each, np.roll(each, -1, axis=0)], axis=1) for each in corners]
        yield (np.concatenate([np.empty((0, 2, 2)), *sides]) + 0.5) / zoom
