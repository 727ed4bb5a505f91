"""Forecasts as obstacles, for planners that take no account of time."""

import numpy as np

from aol_ros.obstacles.settings import ObstacleSettings
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.ground.windows import AHEAD_S

RING = np.exp(2j * np.pi * np.arange(8) / 8).view(float).reshape(-1, 2)  # on the unit circle
HIGHEST_COST = 99  # Nav2 would treat 100 as a lethal obstacle
STEPS_AT_ONCE = 8
LEAST_CHANCE = 0.004  # cells that no future covers with more are not computed


def outline_points(
    present: np.ndarray, forecasts: Forecasts, settings: ObstacleSettings
) -> np.ndarray:
    """Rows of x, y and seconds ahead: a ring around everyone now, and at each step forecast.

    The single forecast has rings, and so has each likely future where it departs from that.
    """
    steps = settings.cloud_horizon + 1e-6 >= AHEAD_S
    single, (odds, paths, _) = forecasts.futures[:, None, steps], forecasts.modes
    paths = np.hstack([single, paths[:, :, steps]])
    drawn = np.linalg.norm(paths - single, axis=-1) > settings.person_radius / 2
    drawn[:, 0] = True
    drawn[:, 1:] &= ((odds >= settings.cloud_probability) & (odds > 0))[..., None]
    centres = np.vstack([present, paths[drawn]])
    times = np.r_[np.zeros(len(present)), AHEAD_S[drawn.nonzero()[-1]]]
    rings = centres[:, None] + settings.person_radius * RING
    return np.column_stack([rings.reshape(-1, 2), times.repeat(len(RING))])


def occupancy(
    forecasts: Forecasts, centre: tuple[float, float], settings: ObstacleSettings
) -> tuple[np.ndarray, np.ndarray]:
    """A grid of costs, indexed [y, x], around `centre`, and its corner with the lowest x and y.

    A cell's cost is about the chance, in percent, that somebody covers it, at the step when that
    is highest. A body is a Gaussian with `person_radius` as its standard deviation. It is blurred
    by each future's covariance, and the futures are added up by their probabilities.
    """
    count, cell, body = settings.grid_cells, settings.grid_resolution, settings.person_radius**2
    corner = (np.floor(np.divide(centre, cell)) - count // 2) * cell
    chances = np.zeros((count, count), dtype=np.float32)
    steps = settings.grid_horizon + 1e-6 >= AHEAD_S
    odds, paths, covariances = forecasts.modes
    # Each person's cells are measured from where they are now, which is their first step.
    places = np.reshape([history[-1] for history in forecasts.histories], (-1, 2))
    from_now = [(0, 0), (0, 0), (1, 0), (0, 0)]
    paths = np.pad(paths[:, :, steps] - places[:, None, None], from_now)
    spreads = np.pad(covariances[:, :, steps], from_now) + np.array([body, 0, body])
    exponents, peaks = _exponents(odds[..., None] * body, paths, spreads)
    reach = np.sqrt(2 * (peaks - np.log(LEAST_CHANCE)).clip(min=0)[..., None] * spreads[..., ::2])
    lows, highs = (np.where(reach > 0, paths + side * reach, -side * np.inf) for side in (-1, 1))
    middles = corner[:, None] + (np.arange(count) + 0.5) * cell
    # A few steps at a time cover far fewer cells than a whole path does.
    for first in range(0, paths.shape[2], STEPS_AT_ONCE):
        part = np.s_[:, :, first : first + STEPS_AT_ONCE]
        ends = np.stack([lows[part].min(axis=(1, 2)), highs[part].max(axis=(1, 2))])
        (lefts, rights), (bottoms, tops) = (
            middles[axis].searchsorted(ends[..., axis] + places[:, axis]) for axis in (0, 1)
        )
        for row in np.flatnonzero((lefts < rights) & (bottoms < tops)):
            columns, lines = slice(lefts[row], rights[row]), slice(bottoms[row], tops[row])
            x, y = middles[0, columns] - places[row, 0], middles[1, lines] - places[row, 1]
            covered = _highest_sum(exponents[part][row, odds[row] > LEAST_CHANCE], x, y[:, None])
            np.maximum(chances[lines, columns], covered, out=chances[lines, columns])
    return (HIGHEST_COST * chances.clip(max=1)).round().astype(np.int8), corner


def _highest_sum(exponents: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each cell, the sum over the modes, at the step when it is highest."""
    powers = np.empty((6, len(y), len(x)), dtype=np.float32)
    powers[0], powers[1], powers[2], powers[3], powers[4], powers[5] = x * x, x * y, y * y, x, y, 1
    logs = exponents.reshape(-1, 6) @ powers.reshape(6, -1)
    chances = np.exp(np.maximum(logs, -20, out=logs), out=logs)
    return chances.reshape(len(exponents), -1, len(y), len(x)).sum(axis=0).max(axis=0)


def _exponents(
    weights: np.ndarray, means: np.ndarray, covariances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each Gaussian's logarithm as factors of x^2, xy, y^2, x, y and 1, and its highest value."""
    (x, y), (xx, xy, yy) = np.moveaxis(means, -1, 0), np.moveaxis(covariances, -1, 0)
    determinant = xx * yy - xy**2
    peaks = np.log(weights / np.sqrt(determinant) + 1e-30)
    a, b, c = yy / determinant, -xy / determinant, xx / determinant
    along_x, along_y = a * x + b * y, b * x + c * y
    factors = [-a / 2, -b, -c / 2, along_x, along_y, peaks - (along_x * x + along_y * y) / 2]
    return np.stack(factors, axis=-1, dtype=np.float32), peaks
