"""What a detector reports for one camera frame."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from aol_ros.common.sizes import MAX_PIXELS, MIN_PIXELS

UNTRUSTED_SCORE = -1.0  # a score below any `min_confidence`


@dataclass(frozen=True)
class Detections:
    stamp_ns: int
    ids: tuple[str, ...]
    boxes: np.ndarray  # (n, 4) centre x, centre y, width, height in pixels
    scores: np.ndarray  # (n,) infinite where the tracker gives none
    keypoints: np.ndarray | None = None  # (n, 17, 2) COCO's joints in pixels; NaN where not found
    classes: tuple[str, ...] = ()  # if the detector names them

    @classmethod
    def none(cls, stamp_ns: int = 0) -> "Detections":
        return cls(stamp_ns, (), np.empty((0, 4)), np.empty(0))

    def select(self, keep: np.ndarray) -> "Detections":
        ids = tuple(compress(self.ids, keep))
        keypoints = None if self.keypoints is None else self.keypoints[keep]
        boxes, classes = self.boxes[keep], tuple(compress(self.classes, keep))
        return Detections(self.stamp_ns, ids, boxes, self.scores[keep], keypoints, classes)

    def well_formed(self) -> np.ndarray:
        """Which boxes are finite and have an area."""
        in_range = (np.abs(self.boxes) < MAX_PIXELS).all(axis=1)
        return in_range & (self.boxes[:, 2:] > MIN_PIXELS).all(axis=1)
