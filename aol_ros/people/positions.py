"""Where people stand at one moment."""

from dataclasses import dataclass, field

import numpy as np

from aol_ros.geometry.ground import Ground


@dataclass(frozen=True)
class Positions:
    stamp_ns: int
    ids: tuple[str, ...]
    points: np.ndarray  # (n, 2) metres
    scores: np.ndarray  # (n,) as in Detections
    sensor: np.ndarray | None = None  # (2,) where they were seen from
    corrections: np.ndarray | None = None  # (n, 2) how far better ranging has moved each so far
    jitters: np.ndarray | None = None  # (n,) how much each range may vary from frame to frame
    biases: np.ndarray | None = None  # (n,) how far it may be off all along
    ground: Ground = field(default_factory=Ground)
    number: int = 0  # in a recording
