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
    size: tuple[float, float]
    corrections: np.ndarray | float = 0.0  # (n, dims) added to states when they are published
    range_covariances: np.ndarray | None = (
        None  # (n, 3) covariances of errors that no later sighting will reveal
    )
