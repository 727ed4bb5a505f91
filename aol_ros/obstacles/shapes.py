"""Forecasts as obstacles, for planners that take no account of time."""

import numpy as np

from aol_ros.obstacles.settings import ObstacleSettings
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.ground.windows import AHEAD_S

RING = np.exp(2j * np.pi * np.arange(8) / 8).view(float).reshape(-1, 2)  # on the unit circle
HIGHEST_COST = 99  # Nav2 would treat 100 as a lethal obstacle
REACH = 3.0  # standard deviations around a path; cells beyond are not computed


def outline_points(
    present: np.ndarray, forecasts: Forecasts, settings: ObstacleSettings
) -> np.ndarray:
    """Rows of x, y and seconds ahead: a ring around everyone now, and at each step forecast."""
    steps = settings.cloud_horizon + 1e-6 >= AHEAD_S
    centres = np.vstack([present, forecasts.futures[:, steps].reshape(-1, 2)])
    times = np.r_[np.zeros(len(present)), np.tile(AHEAD_S[steps], len(forecasts.ids))]
    rings = centres[:, None] + settings.person_radius * RING
    return np.column_stack([rings.reshape(-1, 2), times.repeat(len(RING))])


def occupancy(
    forecasts: Forecasts, centre: tuple[float, float], settings: ObstacleSettings
) -> tuple[np.ndarray, np.ndarray]:
    """A grid of costs, indexed [y, x], around `centre`, and its corner with the lowest x and y.

    A cell's cost is about the chance, in percent, that somebody covers it, at the step when that
    is highest. A body is a Gaussian with `person_radius` as its standard deviation, blurred by the
    forecast's covariance.
    """
    count, cell, body = settings.grid_cells, settings.grid_resolution, settings.person_radius**2
    corner = (np.floor(np.divide(centre, cell)) - count // 2) * cell
    middles = ((np.arange(count) + 0.5) * cell).astype(np.float32)
    chances = np.zeros((count, count), dtype=np.float32)
    steps = settings.grid_horizon + 1e-6 >= AHEAD_S
    own = np.array([body, 0, body])
    for row, history in enumerate(forecasts.histories):
        path = (np.vstack([history[-1], forecasts.futures[row, steps]]) - corner).astype(np.float32)
        spreads = np.vstack([np.zeros(3), forecasts.covariances[row, steps]]) + own
        reach = REACH * np.sqrt(spreads[:, ::2])
        (left, low), (right, high) = np.searchsorted(
            middles, [(path - reach).min(axis=0), (path + reach).max(axis=0)]
        )
        dx = middles[left:right] - path[:, 0, None, None]
        dy = middles[low:high, None] - path[:, 1, None, None]
        xx, xy, yy = spreads.T[..., None, None].astype(np.float32)
        determinant = xx * yy - xy**2
        falloff = (yy * dx**2 + xx * dy**2 - 2 * xy * dx * dy) / (2 * determinant)
        logs = np.log(body / np.sqrt(determinant)) - falloff
        patch = chances[low:high, left:right]
        np.maximum(patch, np.exp(logs.max(axis=0).clip(min=-20)), out=patch)
    return (HIGHEST_COST * chances).round().astype(np.int8), corner
