"""How the background has moved in the image lately."""

from dataclasses import dataclass

import numpy as np

from aol_ros.common.clock import NS_PER_S, jumped_back
from aol_ros.common.sizes import ImageSize

STEPS_KEPT = 256
TOLERANCE_NS = 1_000_000


@dataclass(frozen=True)
class Picture:
    """An image to measure the camera's motion in."""

    stamp_ns: int
    pixels: np.ndarray  # BGR
    box_scale: float = 1.0  # its width over that of the image which the boxes refer to
    frame_id: str = ""
    measured: bool = True  # False if it is only to be shown, as the motion was recorded


@dataclass(frozen=True)
class CameraStep:
    start_ns: int
    end_ns: int
    affine: np.ndarray  # (2, 3) from a background pixel at the start to its place at the end
    size: ImageSize  # of the images that it was measured in
    frame_id: str = ""


class CameraPath:
    def __init__(self) -> None:
        self._spans = np.empty((0, 2), dtype=np.int64)  # each step's start and end
        self._flows = np.empty((0, 6))

    def add(self, step: CameraStep) -> bool:
        """False for a step that came late, or that no camera makes."""
        change = step.affine - np.eye(2, 3)
        # In the windows' units: fractions of the longer side, from the centre.
        shift = change @ (*np.divide(step.size, 2), 1) / max(1, *step.size)
        flow = np.column_stack([change[:, :2], shift])
        if step.end_ns <= step.start_ns or not (np.abs(flow) < 1).all():
            return False
        gap_ns = step.start_ns - int(self._spans[-1, 1]) if len(self._spans) else 0
        if jumped_back(gap_ns / NS_PER_S):
            self._spans, self._flows = self._spans[:0], self._flows[:0]
        elif gap_ns < -TOLERANCE_NS:
            return False
        self._spans = np.concatenate([self._spans, [(step.start_ns, step.end_ns)]])[-STEPS_KEPT:]
        self._flows = np.concatenate([self._flows, flow.reshape(1, 6)])[-STEPS_KEPT:]
        return True

    def between(self, now_ns: int, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The flow (k, 2, 3) in the step up to each of these times, and its seconds known."""
        spans = self._spans - now_ns
        past = spans[:, 1] <= TOLERANCE_NS
        starts, ends = spans[past].T / NS_PER_S
        reached = offsets[:, None].clip(starts, ends)
        overlap = np.diff(reached, axis=0, prepend=reached[:1])
        flows = self._flows[past]
        return (overlap / (ends - starts) @ flows).reshape(-1, 2, 3), overlap.sum(axis=1)
