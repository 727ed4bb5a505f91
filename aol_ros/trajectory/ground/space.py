"""Forecasting positions, in metres."""

import numpy as np
from torch import Tensor

from aol_ros.trajectory.ground import windows as w
from aol_ros.trajectory.ground.windows import GroundWindowBuilder
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.space import Space, unsteadiness
from aol_ros.trajectory.windows import steps_of

ROUND = np.array([0.6, 0, 0.6])  # so that nothing depends on the frame's axes


class GroundSpace(Space):
    def __init__(self, channels: int) -> None:
        # Ranges from one camera are so noisy that a line would send a standing person walking.
        super().__init__(
            2,
            channels,
            w.PAST_S,
            w.AHEAD_S,
            slice(0),
            line_trust=0.02,
            exit_span=1.6,
            round_seconds=4,
            rehearsed=0.16,
            miss_shape=ROUND,
        )

    def window_builder(self, settings: ForecasterSettings) -> GroundWindowBuilder:
        return GroundWindowBuilder(settings, with_place=self.channels > w.CHANNELS)

    def mirrored(self, windows: np.ndarray) -> np.ndarray:
        return w.mirrored(windows)

    def in_metres(self, offsets: np.ndarray, windows: np.ndarray) -> np.ndarray:
        return w.UNIT_M * offsets

    def headings(self, windows: np.ndarray) -> np.ndarray:
        return -windows[..., w.POSITION].sum(axis=1) @ (1, 1j)

    def displaced(self, windows: np.ndarray, metres: np.ndarray) -> np.ndarray:
        moved, shifts = windows.copy(), metres / w.UNIT_M
        moved[..., w.POSITION] += shifts
        moved[..., w.MEAN] += shifts - 0.375 * steps_of(shifts)  # a step's mean lags its end
        moved[..., w.SENSOR] -= shifts * windows[..., w.SENSOR].any(axis=-1, keepdims=True)
        return moved

    def emphasis(self, windows: Tensor) -> Tensor:
        # Where a range jitters, so does the future that is learned from.
        jitter = w.UNIT_M * windows[:, -1, w.JITTER]
        weights = ((1 + jitter / 0.3) * (w.UNIT_M * unsteadiness(windows) + 0.03)).rsqrt()
        return weights / weights.mean()

    def leaving(self, states: np.ndarray, velocities: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return np.ones(len(states), dtype=bool)  # the edge of the view is not known here


GROUND = GroundSpace(w.CHANNELS)
GROUND_WITH_PLACE = GroundSpace(w.PLACE.stop)
