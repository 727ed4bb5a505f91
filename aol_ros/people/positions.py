"""Where people were measured at one moment, which is what the forecaster in metres is given."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Positions:
    time: float  # seconds; the same as in the moment before if a second sensor has added to it
    ids: tuple[str, ...]
    points: np.ndarray  # (n, 2) metres
    scores: np.ndarray  # (n,) as in Detections
    serials: np.ndarray | None = None  # (n,) who is who, if an id can change or pass to another
    sensor: np.ndarray | None = None  # (2,) or (n, 2) where they were seen from
    corrections: np.ndarray | None = None  # (n, 2) the sum of each one's range corrections
    jitters: np.ndarray | None = None  # (n,) deviation of each range from frame to frame
    biases: np.ndarray | None = None  # (n,) deviation of the range's lasting error
    number: int = 0  # of the frame, in a recording
