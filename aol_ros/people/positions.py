"""Where people stand at one moment, which is what the forecaster in metres is given."""

from dataclasses import dataclass, field

import numpy as np

from aol_ros.geometry.ground import Ground


@dataclass(frozen=True)
class Positions:
    time: float  # as in Frame
    stamp_ns: int
    ids: tuple[str, ...]
    points: np.ndarray  # (n, 2) metres
    scores: np.ndarray  # (n,) as in Detections
    sensor: np.ndarray | None = None  # (2,) where they were seen from
    corrections: np.ndarray | None = None  # (n, 2) the sum of each one's range corrections
    jitters: np.ndarray | None = None  # (n,) deviation of each range from frame to frame
    biases: np.ndarray | None = None  # (n,) deviation of the range's lasting error
    ground: Ground = field(default_factory=Ground)
    rows: np.ndarray | None = None  # as in Detections
    number: int = 0  # of the frame, in a recording
