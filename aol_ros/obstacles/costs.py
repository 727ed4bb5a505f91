"""Forecasts as a grid of costs, for planners that take no account of time."""

from functools import lru_cache

import numpy as np

from aol_ros.obstacles.settings import ObstacleSettings
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.ground.windows import AHEAD_S

HIGHEST_COST = 90  # Nav2 reads 100 as lethal and, from Lyrical on, 99 as a collision
# Of the distance at which a person and the robot touch. At 0.8, Nav2 will not pass between two
# people who stand 1.2 m apart.
BODY_SPREAD = 0.6
FADING_S = 4.0  # the time constant with which later steps count for less
LEAST_RISK = 0.005  # cells where no future brings more are not computed
STEPS_AT_ONCE = 9
SLACK = 1 / 8  # of the grid's side: how far from its middle the robot may get


def place_grid(
    corner: np.ndarray | None, centre: tuple[float, float], settings: ObstacleSettings
) -> np.ndarray:
    """The grid's corner with the lowest x and y. It is the old one while the robot is well inside.

    Nav2 resizes its layer, and logs that, whenever the corner moves.
    """
    cell, side = settings.grid_resolution, settings.grid_cells * settings.grid_resolution
    centred = np.subtract(centre, side / 2)
    if corner is not None and (strayed := abs(centred - corner).max() / (SLACK * side)) < 2:
        if strayed <= 1:
            return corner
        centred += (centred - corner) * 0.9 / strayed  # more room where the robot is heading
    return np.round(centred / cell) * cell


def cost_grid(forecasts: Forecasts, corner: np.ndarray, settings: ObstacleSettings) -> np.ndarray:
    """Costs, indexed [y, x], for a robot whose centre is in each cell.

    A person's risk in a cell is that of the step at which it is highest. Risks of several people
    add up as chances do.
    """
    cell, spread = settings.grid_resolution, body_spread(settings)
    # Risks are smooth, so they are computed for every few cells and interpolated.
    nodes, to_cells = _lattice(settings.grid_cells, max(1, round(spread / 2 / cell)))
    places = forecasts.present
    peaks, paths, spreads = risk_bumps(forecasts, settings)
    paths = paths - places[:, None, None]  # small numbers keep their precision in 32 bits
    exponents = _exponents(peaks, paths, spreads)
    reach = np.sqrt(2 * np.log(np.maximum(peaks / LEAST_RISK, 1))[..., None] * spreads[..., ::2])
    lows, highs = (np.where(reach > 0, paths + side * reach, -side * np.inf) for side in (-1, 1))
    # A few steps at a time cover far fewer cells than a whole path does.
    firsts = list(range(0, paths.shape[2], STEPS_AT_ONCE))
    lows = np.minimum.reduceat(lows.min(axis=1), firsts, axis=1)
    highs = np.maximum.reduceat(highs.max(axis=1), firsts, axis=1)
    middles = (nodes + 0.5) * cell
    boxes = middles.searchsorted(np.dstack([lows, highs]) + np.tile(places - corner, 2)[:, None])

    clear = np.ones((len(nodes),) * 2, np.float32)
    powers = _powers(middles + (corner - places)[..., None])
    for person, (of_x, of_y) in enumerate(powers):
        risk = np.zeros(clear.shape, np.float32)
        bumps = exponents[person, peaks[person, :, 0] > LEAST_RISK]
        for first, (left, bottom, right, top) in zip(firsts, boxes[person].tolist(), strict=True):
            if left < right and bottom < top:
                part, box = bumps[:, first : first + STEPS_AT_ONCE], risk[bottom:top, left:right]
                terms = of_x[:, None, left:right] * of_y[:, bottom:top, None]
                np.maximum(box, _highest_sum(part, terms), out=box)
        clear *= 1 - np.minimum(risk, 1)
    return (HIGHEST_COST * (to_cells @ (1 - clear) @ to_cells.T)).round().astype(np.int8)


def body_spread(settings: ObstacleSettings) -> float:
    return BODY_SPREAD * (settings.person_radius + settings.robot_radius)


def risk_bumps(
    forecasts: Forecasts, settings: ObstacleSettings
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The risk as Gaussian bumps: heights, centres and covariances, indexed [person, mode, step].

    Step 0 is the present, whose bumps add up to 1. A bump is as wide as the two bodies and the
    future's own uncertainty together. A plain chance would then thin out so fast that a planner
    ignores whoever is hard to forecast, so half of that thinning, in logarithms, is undone.
    """
    steps, body = settings.grid_horizon + 1e-6 >= AHEAD_S, body_spread(settings) ** 2
    odds, paths, covariances = forecasts.modes
    places = forecasts.present[:, None, None]
    paths = np.concatenate([places.repeat(odds.shape[1], axis=1), paths[:, :, steps]], axis=2)
    # The single forecast's covariance stands for the spread of all the futures.
    spreads = np.zeros((len(odds), 1 + odds.shape[1], paths.shape[2], 3))
    spreads[:, 0, 1:], spreads[:, 1:, 1:] = (
        forecasts.covariances[:, steps],
        covariances[:, :, steps],
    )
    spreads += (body, 0, body)
    thinning = body / np.sqrt(spreads[..., 0] * spreads[..., 2] - spreads[..., 1] ** 2)
    fading = np.exp(-np.r_[0, AHEAD_S[steps]] / FADING_S)
    peaks = odds[..., None] * thinning[:, 1:] / np.sqrt(thinning[:, :1]) * fading
    return peaks, paths, spreads[:, 1:]


@lru_cache(maxsize=1)
def _lattice(cells: int, stride: int) -> tuple[np.ndarray, np.ndarray]:
    """Every `stride`th cell along one side, and the matrix that interpolates between those."""
    nodes = np.arange(0, cells + stride - 1, stride)
    shares = 1 - abs(np.arange(cells)[:, None] - nodes) / stride
    return nodes, shares.clip(min=0).astype(np.float32)


def _powers(coordinates: np.ndarray) -> np.ndarray:
    """From x and y (n, 2, nodes) to their factors (n, 2, 6, nodes) in x^2, xy, y^2, x, y and 1."""
    each = np.stack([np.ones_like(coordinates), coordinates, coordinates**2], axis=2)
    return each.astype(np.float32)[:, [[0], [1]], [[2, 1, 0, 1, 0, 0], [0, 1, 2, 0, 1, 0]]]


def _highest_sum(exponents: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """For each cell of `terms` (6, y, x), the sum over the modes at the step when it is highest."""
    logs = exponents.reshape(-1, 6) @ terms.reshape(6, -1)
    risks = np.exp(logs.clip(-20, 20, out=logs), out=logs)  # a subnormal number would be slow
    return risks.reshape(len(exponents), -1, *terms.shape[1:]).sum(axis=0).max(axis=0)


def _exponents(peaks: np.ndarray, means: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """Each bump's logarithm, as factors of x^2, xy, y^2, x, y and 1."""
    (x, y), (xx, xy, yy) = np.moveaxis(means, -1, 0), np.moveaxis(covariances, -1, 0)
    determinant = xx * yy - xy**2
    a, b, c = yy / determinant, -xy / determinant, xx / determinant
    along_x, along_y = a * x + b * y, b * x + c * y
    constant = np.log(peaks + 1e-30) - (along_x * x + along_y * y) / 2
    return np.stack([-a / 2, -b, -c / 2, along_x, along_y, constant], axis=-1).astype(np.float32)
