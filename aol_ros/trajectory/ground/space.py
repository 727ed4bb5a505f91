"""Forecasting positions, in metres."""

import numpy as np
from torch import Tensor

from aol_ros.trajectory.ground import windows as w
from aol_ros.trajectory.ground.windows import GroundWindowBuilder
from aol_ros.trajectory.learning.losses import displacement_loss
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.space import Space


class GroundSpace(Space):
    def __init__(self) -> None:
        # Ranges from one camera are so noisy that a line would send a standing person walking.
        super().__init__(
            2, w.CHANNELS, w.PAST_S, w.AHEAD_S, slice(0), line_trust=0.02, exit_span=1.6
        )

    def window_builder(self, settings: ForecasterSettings) -> GroundWindowBuilder:
        return GroundWindowBuilder(settings)

    def mirrored(self, windows: np.ndarray) -> np.ndarray:
        return windows * w.MIRROR_SIGNS

    def loss(self, forecasts: Tensor, windows: Tensor, futures: Tensor) -> Tensor:
        # Where a range jitters, so does the future that is learned from.
        jitter = w.UNIT_M * windows[:, -1, w.JITTER]
        return displacement_loss(forecasts, futures, (1 + jitter / 0.3).rsqrt())

    def leaving(self, states: np.ndarray, velocities: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return np.ones(len(states), dtype=bool)  # the edge of the view is not known here


GROUND = GroundSpace()
