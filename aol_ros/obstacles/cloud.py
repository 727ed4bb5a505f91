"""Forecasts as points, for a collision monitor."""

import numpy as np

from aol_ros.geometry.ground import Ground
from aol_ros.geometry.vectors import (
    as_complex,
)
from aol_ros.obstacles.settings import ObstacleSettings
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.ground.windows import AHEAD_S

RING = np.exp(2j * np.pi * np.arange(8) / 8)  # on the unit circle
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
    steps = slice(AHEAD_S.searchsorted(settings.cloud_horizon + 1e-6, "right"))
    odds, modes, _ = forecasts.modes
    paths = as_complex(np.concatenate([forecasts.futures[:, None, steps], modes[:, :, steps]], 1))
    drawn = abs(paths - paths[:, :1]) > settings.person_radius / 2
    drawn[:, 0] = True
    drawn[:, 1:] &= ((odds >= settings.cloud_probability) & (odds > 0))[..., None]
    if abs(ground.velocity) > MOVING:
        bearings = as_complex(forecasts.present - ground.centre) / ground.velocity
        drawn[bearings.real < BEHIND * abs(bearings)] = False
    centres = np.concatenate([as_complex(present), paths[drawn]])
    times = np.concatenate([np.zeros(len(present)), AHEAD_S[drawn.nonzero()[-1]]])
    rings = centres[:, None] + settings.person_radius * RING
    points = np.empty((*rings.shape, 3))
    points[..., 0], points[..., 1], points[..., 2] = rings.real, rings.imag, times[:, None]
    return points.reshape(-1, 3)
