"""Compares boxes with the positions that came in the same message.

Depth cameras do not say which pixels their boxes are in, nor which way their y points. A box and
its position lie in the same direction, and that tells both.
"""

from collections import Counter
from dataclasses import replace

import numpy as np

from aol_ros.common.notices import Notice
from aol_ros.people.cameras import Camera
from aol_ros.people.detections import Detections
from aol_ros.people.framing import to_image
from aol_ros.people.settings import DetectorSettings

# A ZED's boxes are in the sensor's pixels, even if it publishes images this many times smaller.
DOWNSCALES = np.array([1, 1.5, 2, 3, 4])
TOLERANCE = 0.07  # radians, roughly
GAIN = 0.1  # of one message, so that a stray position changes nothing
LARGEST_GAP = 0.5


class AgreementCheck:
    def __init__(self, notices: Counter[Notice]) -> None:
        self._notices = notices
        self._downward = 0.0  # the evidence that y points down, for a sensor that may send it up
        self._gaps: dict[int, np.ndarray] = {}  # each camera's, for each of the DOWNSCALES

    def points(self, found: Detections, settings: DetectorSettings) -> Detections:
        """With y down, as their optical frame has it."""
        if not found.y_may_be_up or found.points is None:
            return found
        return replace(found, points=found.points * (1, self._y_sign(found, settings), 1))

    def boxes(self, found: Detections, camera: Camera, settings: DetectorSettings) -> Detections:
        """Scaled to agree with their positions, or none if they cannot, as they would mislead."""
        if found.sights is None or not camera.lens:
            return found
        known = np.isfinite(found.sights).all(axis=1) & np.isfinite(found.boxes).all(axis=1)
        if known.any():
            gaps = self._measure(found.select(known), camera, settings)
            before = self._gaps.get(camera.number, gaps)
            self._gaps[camera.number] = before + GAIN * (gaps - before)
        if camera.number not in self._gaps:
            return found
        from_centres, from_boxes = self._gaps[camera.number]
        scalable = not (settings.detector_width or found.y_may_be_up)
        best = from_centres.argmin() if scalable else 0
        # depthai measures along the box's centre. A ZED's centroid may be anywhere in the box.
        if (from_centres if found.y_may_be_up else from_boxes)[best] > TOLERANCE:
            self._notices[Notice.BOXES_DISAGREE] += len(found.ids)
            return found.select(np.zeros(len(found.ids), dtype=bool))
        return replace(found, boxes=found.boxes / DOWNSCALES[best])

    def _y_sign(self, found: Detections, settings: DetectorSettings) -> int:
        """Up, as documented, unless y has been positive for boxes below the middle."""
        height = settings.detector_height or settings.detector_width
        if height and found.sights is not None:
            rows, _, slopes = found.sights.T
            evidence = np.nansum((rows / height - 0.5).clip(-0.5, 0.5) * slopes.clip(-1, 1))
            self._downward = float(np.clip(self._downward + evidence, -1, 1))
        return 1 if self._downward > 0 else -1

    def _measure(self, found: Detections, camera: Camera, settings: DetectorSettings) -> np.ndarray:
        """(2, downscales) how far the positions are from their boxes' centres, and edges."""
        assert camera.lens
        assert camera.size
        assert found.sights is not None
        lens, sign = camera.lens, self._y_sign(found, settings) if found.y_may_be_up else 1
        slopes = found.sights[:, 1:] * (1, sign)
        boxes = (to_image(found, settings, camera.size) if settings.detector_width else found).boxes
        boxes = boxes * np.tile(np.divide(lens.size, camera.size), 2) / DOWNSCALES[:, None, None]
        rays = lens.rays(boxes[..., :2])
        apart = np.abs(rays[..., :2] / rays[..., 2:] - slopes)
        outside = (apart - boxes[..., 2:] / 2 / lens.matrix.diagonal()[:2]).clip(min=0)
        gaps = np.fmin(np.linalg.norm([apart, outside], axis=-1), LARGEST_GAP)
        return np.median(gaps, axis=-1)
