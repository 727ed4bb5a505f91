"""Forecasts as points, for a collision monitor."""

import numpy as np

from aol_ros.geometry.ground import Ground
from aol_ros.obstacles.settings import ObstacleSettings
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.ground.windows import AHEAD_S

RING = np.exp(2j * np.pi * np.arange(8) / 8).view(float).reshape(-1, 2)  # on the unit circle
MOVING = 0.05  # m/s
BEHIND = np.cos(np.radians(120))  # from the way that the robot is going


def outline_points(
    present: np.ndarray, forecasts: Forecasts, settings: ObstacleSettings, ground: Ground
) -> np.ndarray:
    """Rows of x, y and seconds ahead: a ring around everyone now, and at each step forecast.

    The single forecast has rings, and so has each likely future where it departs from that.
    Someone whom the robot is driving away from has only the present ring. Their forecast may pass
    through the robot, and a zone ahead of it would then slow its escape.
    """
    steps = settings.cloud_horizon + 1e-6 >= AHEAD_S
    single, (odds, paths, _) = forecasts.futures[:, None, steps], forecasts.modes
    paths = np.hstack([single, paths[:, :, steps]])
    drawn = np.linalg.norm(paths - single, axis=-1) > settings.person_radius / 2
    drawn[:, 0] = True
    drawn[:, 1:] &= ((odds >= settings.cloud_probability) & (odds > 0))[..., None]
    if abs(ground.velocity) > MOVING:
        bearings = ((forecasts.present - ground.centre) @ (1, 1j)) / ground.velocity
        drawn[bearings.real < BEHIND * abs(bearings)] = False
    centres = np.vstack([present, paths[drawn]])
    times = np.r_[np.zeros(len(present)), AHEAD_S[drawn.nonzero()[-1]]]
    rings = centres[:, None] + settings.person_radius * RING
    return np.column_stack([rings.reshape(-1, 2), times.repeat(len(RING))])
