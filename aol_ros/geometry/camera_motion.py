"""Estimates how the background moves from image to image, with people masked out."""

import cv2
import numpy as np

from aol_ros.common.clock import NS_PER_S
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.camera_path import CameraStep, Picture

WORKING_SIDE = 320  # pixels; the median of many points is finer than one
GRID = 12  # cells along the longer side, each giving its best corner
MASK_MARGIN = 0.1  # box heights; the boxes are a frame old
WINDOW = (16, 16)  # a multiple of 8 fills OpenCV's vector instructions, and is twice as fast as 15
FEWEST_POINTS = 8
INLIER_PIXELS = 1.5
LONGEST_STEP_NS = NS_PER_S // 2


class MotionEstimator:
    def __init__(self) -> None:
        self._before: tuple[int, np.ndarray] | None = None

    def measure(self, picture: Picture, boxes: np.ndarray, boxes_ns: int) -> CameraStep | None:
        """The step from the picture before, if it can be told. The latest boxes mask people out."""
        stamp_ns, image = picture.stamp_ns, picture.pixels
        fresh = abs(stamp_ns - boxes_ns) <= LONGEST_STEP_NS
        boxes = picture.box_scale * boxes if fresh else np.empty((0, 4))
        size = ImageSize(image.shape[1], image.shape[0])
        shrink = max(1, round(max(size) / WORKING_SIDE))
        if min(size) < 8 * shrink:
            return None
        grey = _shrunk(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), shrink)
        before, self._before = self._before, (stamp_ns, grey)
        if not before or before[1].shape != grey.shape:
            return None
        start_ns, earlier = before
        if not 0 < stamp_ns - start_ns <= LONGEST_STEP_NS:
            return None

        starts = _background_corners(earlier, boxes / shrink)
        if len(starts) < FEWEST_POINTS:
            return None
        ends, found, _ = cv2.calcOpticalFlowPyrLK(
            earlier, grey, starts, starts.copy(), winSize=WINDOW
        )
        starts, ends = (points[found.ravel() == 1] for points in (starts, ends))
        if len(starts) < FEWEST_POINTS:
            return None
        affine, inliers = cv2.estimateAffinePartial2D(
            starts, ends, ransacReprojThreshold=INLIER_PIXELS
        )
        if affine is None or inliers.sum() < max(FEWEST_POINTS, len(starts) / 4):
            return None
        return CameraStep(start_ns, stamp_ns, affine * (1, 1, shrink), size, picture.frame_id)


def _shrunk(grey: np.ndarray, shrink: int) -> np.ndarray:
    """In halves as far as possible, at which OpenCV is several times faster."""
    while shrink > 1:
        factor = shrink if shrink % 2 else 2
        grey = cv2.resize(grey, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
        shrink //= factor
    return grey


def _background_corners(grey: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Spread evenly, so that one richly textured shop front cannot outvote the rest."""
    strength = cv2.cornerMinEigenVal(grey, 3)
    reach = boxes[:, 2:] / 2 + MASK_MARGIN * boxes[:, 3:]
    corners = np.hstack([boxes[:, :2] - reach, boxes[:, :2] + reach]).clip(0, max(grey.shape))
    for left, top, right, bottom in corners.astype(int):
        strength[top:bottom, left:right] = 0
    cell = min(max(grey.shape) // GRID + 1, *grey.shape)
    rows, columns = (side // cell for side in grey.shape)
    blocks = strength[: rows * cell, : columns * cell].reshape(rows, cell, columns, cell)
    cells = blocks.swapaxes(1, 2).reshape(rows, columns, -1)
    y, x = np.divmod(cells.argmax(axis=2), cell) + cell * np.indices((rows, columns))
    return np.dstack([x, y])[cells.max(axis=2) > 1e-4].astype(np.float32)
