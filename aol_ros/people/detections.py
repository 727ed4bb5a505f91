"""What a detector reports for one camera frame."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

UNTRUSTED_SCORE = -1.0  # below any `min_confidence`: forecast, but never learned from


@dataclass(frozen=True)
class Detections:
    stamp_ns: int
    ids: tuple[str, ...]
    boxes: np.ndarray  # (n, 4) centre x, centre y, width, height in pixels
    scores: np.ndarray  # (n,) infinite where the tracker gives none
    keypoints: np.ndarray | None = None  # (n, 17, 2) COCO's joints in pixels; NaN where not found
    classes: tuple[str, ...] = ()  # if the detector names them
    points: np.ndarray | None = None  # (n, 3) metres from a 3D detector, whose boxes are blank
    frame_id: str = ""  # the TF frame of the camera, or of the points
    source: str = ""  # the frame of the sensor, which that of the points need not be
    rows: np.ndarray | None = None  # (n,) labels that the caller gets back with whoever is kept
    number: int = 0  # of the frame, in a recording
    arrival_ns: int | None = None  # of a ROS message, in which a stamp of zero means "not set"
    # (n, 3) from a sensor that gives both a box and a position: the row of the box's centre, and
    # the position's x / z and y / z in optical axes.
    sights: np.ndarray | None = None
    y_may_be_up: bool = False  # in those and in `points`, as depthai sends it
    guesses: int = 0  # boxes that were left out, as the sensor's tracker had only extrapolated them

    @classmethod
    def none(cls, stamp_ns: int = 0) -> "Detections":
        return cls(stamp_ns, (), np.empty((0, 4)), np.empty(0))

    @classmethod
    def on_ground(
        cls, stamp_ns: int, ids: tuple[str, ...], positions: np.ndarray, frame_id: str
    ) -> "Detections":
        """Of positions (n, 2) that come with no box and no score."""
        boxes, scores = np.ones((len(ids), 4)), np.full(len(ids), np.inf)
        points = np.column_stack([positions, np.zeros(len(ids))])
        return cls(stamp_ns, ids, boxes, scores, points=points, frame_id=frame_id)

    def select(self, keep: np.ndarray) -> "Detections":
        return replace(
            self,
            ids=tuple(compress(self.ids, keep)),
            boxes=self.boxes[keep],
            scores=self.scores[keep],
            keypoints=None if self.keypoints is None else self.keypoints[keep],
            classes=tuple(compress(self.classes, keep)),
            points=None if self.points is None else self.points[keep],
            rows=None if self.rows is None else self.rows[keep],
            sights=None if self.sights is None else self.sights[keep],
        )


def shared_areas(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """(n, m) the area that each two boxes have in common."""
    # With x and y as the first axis, numpy's loops are long ones.
    a, b = these.T[:, :, None], those.T[:, None]
    a_half, b_half = a[2:] / 2, b[2:] / 2
    high = np.minimum(a[:2] + a_half, b[:2] + b_half, order="C")
    low = np.maximum(a[:2] - a_half, b[:2] - b_half, order="C")
    sides = np.maximum(high - low, 0)
    return sides[0] * sides[1]
