"""What the experts are asked about."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Observation:
    """The people of one frame who were also seen before it."""

    time: float
    ids: tuple[str, ...]
    serials: np.ndarray
    confident: np.ndarray
    states: np.ndarray  # (n, dims) in pixels or metres
    windows: np.ndarray  # in units of the longer side of `size`
    least_motion: np.ndarray  # (n,) the step that is as good as standing still, in the same units
    size: tuple[float, float]
    corrections: np.ndarray | float = 0.0  # (n, dims) added to states when they are published
    range_covariances: np.ndarray | None = None  # (n, 3) of errors that no sighting will reveal
