"""Forecasting boxes, in pixels."""

import numpy as np
from torch import Tensor

from aol_ros.trajectory import windows as w
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.space import Space, unsteadiness
from aol_ros.trajectory.windows import ImageWindowBuilder

WIDE = np.array([0.8, 0, 0.2])  # people and cameras move sideways more than up and down
# For each of a box's numbers. Its height tells of someone who walks at the camera from 4 m away.
METRES_PER_HEIGHT = np.array([1.7, 1.7, 0, 4], dtype=np.float32)


class ImageSpace(Space):
    def __init__(self, channels: int) -> None:
        super().__init__(
            4,
            channels,
            w.PAST_S,
            w.AHEAD_S,
            w.CAMERA,
            line_trust=1,
            exit_span=0.3,
            round_seconds=8,
            rehearsed=0.08,
            miss_shape=WIDE,
        )

    def window_builder(self, settings: ForecasterSettings) -> ImageWindowBuilder:
        return ImageWindowBuilder(settings, with_pose=self.channels > w.CHANNELS)

    def mirrored(self, windows: np.ndarray) -> np.ndarray:
        return w.mirrored(windows)

    def in_metres(self, offsets: np.ndarray, windows: np.ndarray) -> np.ndarray:
        return offsets * METRES_PER_HEIGHT / windows[:, -1, w.BOX][:, 3:]

    def headings(self, windows: np.ndarray) -> np.ndarray:
        return np.ones(len(windows), dtype=complex)

    def displaced(self, windows: np.ndarray, metres: np.ndarray) -> np.ndarray:
        moved = windows.copy()
        moved[..., 0] += metres[..., 0] * windows[..., 3] / METRES_PER_HEIGHT[0]  # sideways only
        return moved

    def emphasis(self, windows: Tensor) -> Tensor:
        height = windows[:, -1, w.BOX][:, 3:]
        weights = (unsteadiness(windows) + 0.004 * height + 2e-4) ** -0.6 * (height + 0.02) ** -0.15
        return 2.5 * weights / weights.mean()

    def leaving(self, states: np.ndarray, velocities: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        front = states[:, :2] + np.sign(velocities) * states[:, 2:] / 2 + velocities / 2
        return ((front < 0) | (front > sizes)).any(axis=1)


IMAGE = ImageSpace(w.CHANNELS)
IMAGE_WITH_POSE = ImageSpace(w.POSE.stop)
