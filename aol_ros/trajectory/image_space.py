"""Forecasting boxes, in pixels."""

import numpy as np
from torch import Tensor

from aol_ros.trajectory import windows as w
from aol_ros.trajectory.learning.losses import displacement_loss
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.space import Space
from aol_ros.trajectory.windows import ImageWindowBuilder


class ImageSpace(Space):
    def __init__(self, channels: int) -> None:
        super().__init__(4, channels, w.PAST_S, w.AHEAD_S, w.CAMERA, line_trust=1, exit_span=0.3)

    def window_builder(self, settings: ForecasterSettings) -> ImageWindowBuilder:
        return ImageWindowBuilder(settings, with_pose=self.channels > w.CHANNELS)

    def mirrored(self, windows: np.ndarray) -> np.ndarray:
        return w.mirrored(windows)

    def loss(self, forecasts: Tensor, windows: Tensor, futures: Tensor) -> Tensor:
        # Between pixels, which favour close people, and box heights, which favour distant ones.
        height = windows[:, -1, w.BOX][:, 3:]
        return displacement_loss(forecasts, futures, (height + 0.02).rsqrt())

    def leaving(self, states: np.ndarray, velocities: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        front = states[:, :2] + np.sign(velocities) * states[:, 2:] / 2 + velocities / 2
        return ((front < 0) | (front > sizes)).any(axis=1)


IMAGE = ImageSpace(w.CHANNELS)
IMAGE_WITH_POSE = ImageSpace(w.POSE.stop)
