"""The rival: a constant-velocity Kalman filter, tuned in hindsight on what it is scored on."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

# A tuning is the base-10 logarithms of these, as multiples of a measurement's variance. Only such
# ratios change a filter's forecast.
ACCELERATION = slice(0, 2)  # white noise, in x and y
DRIFT = slice(2, 4)  # of the position, as in SORT; with much of it the filter does not smooth
FIRST_SPEED = slice(4, 6)  # the variance of a new track's velocity
SCALE_POWER = 6  # not a logarithm: those three grow with this power of the box's height
JITTER = 7  # the further noise along the line of sight, per square metre of jitter
LIMITS = -4.0, 10.0

# The directions in which a tuning may move. On the ground, nothing depends on the frame's axes.
IN_IMAGE = np.eye(8)[:JITTER]
ON_GROUND = np.vstack([np.eye(8)[:6].reshape(3, 2, 8).sum(axis=1), np.eye(8)[JITTER]])
# The error has flat regions and several minima, so there is a descent from the best of each group.
STARTS = [
    np.array([(q, q, drift, drift, v, v, 0, 2) for q, v in product((-1, 1, 3, 5), (0, 2, 4))])
    for drift in (-2.0, 1.0, 3.0)
]
DESCENT, NUDGE = {"maxfun": 25, "ftol": 1e-3}, 1e-4
LONGEST_PIECE = 400  # sightings; while tuning, the pieces of a long track are filtered side by side


class FilterInput(NamedTuple):
    runs: Sequence[np.ndarray]  # the rows of each track
    times: np.ndarray
    points: np.ndarray  # (n, 2)
    scales: np.ndarray  # (n,) each box's height over the usual one; 1 on the ground
    jitters: np.ndarray  # (n, 2) a range's deviation along the line of sight; 0 in the image


def tuned_forecasts(
    seen: FilterInput, rows: np.ndarray, future: np.ndarray, ahead: np.ndarray, free: np.ndarray
) -> np.ndarray:
    """The paths from these rows, by the tuning that brings them closest to `future`.

    `free` is IN_IMAGE or ON_GROUND. Each path uses only the sightings up to its own.
    """
    scored = np.zeros(len(seen.times), dtype=bool)
    scored[rows] = True
    cut = (
        piece for run in seen.runs for piece in np.array_split(run, 1 + len(run) // LONGEST_PIECE)
    )
    pieces = seen._replace(runs=[piece for piece in cut if scored[piece].any()])

    def errors(tunings: np.ndarray) -> np.ndarray:
        x, y, vx, vy = filtered(pieces, tunings)[:, :, rows]
        steps = zip(ahead, future.transpose(1, 2, 0), strict=True)
        total = sum(np.hypot(x + t * vx - end[0], y + t * vy - end[1]) for t, end in steps)
        return 100 * np.log(np.mean(total, axis=1) + 1e-9)  # so that a step of 1 is worth 1%

    def descend(starts: np.ndarray) -> tuple[float, np.ndarray]:
        start, least = starts[(coarse := errors(starts)).argmin()], coarse.min()

        def error_and_slopes(moves: np.ndarray) -> tuple[float, np.ndarray]:
            here, *nudged = errors(start + moves @ free + NUDGE * np.vstack([0 * start, free]))
            return here - least, (np.array(nudged) - here) / NUDGE

        bounds = np.subtract(LIMITS, start[free.argmax(axis=1), None])
        end = minimize(error_and_slopes, 0 * free[:, 0], jac=True, bounds=bounds, options=DESCENT)
        return least + end.fun, start + end.x @ free

    _, tuning = min(map(descend, STARTS), key=lambda found: found[0])
    states = filtered(seen, tuning[None])[:, 0, rows].T
    return states[:, None, :2] + states[:, None, 2:] * ahead[:, None]


def filtered(seen: FilterInput, tunings: np.ndarray) -> np.ndarray:
    """(4, tunings, n) x, y, vx and vy after each sighting.

    All tunings and tracks advance together, each by its own time step. They lie on the last axes,
    which numpy handles much faster than the stacks of small matrices in people/motion.py.
    """
    runs = sorted(seen.runs, key=len, reverse=True)
    order, lengths = np.concatenate(runs), np.array([len(run) for run in runs])
    firsts = lengths.cumsum() - lengths
    noises, powers = 10 ** tunings.T[..., None], tunings[:, SCALE_POWER, None]
    # A sighting is two measurements with independent errors: along the line of sight, and across.
    rays = np.exp(1j * np.angle(seen.jitters @ (1, 1j)))
    squared_jitters = (seen.jitters**2).sum(axis=1)
    position, velocity = np.array([0, 1]), np.array([2, 3])

    states = np.zeros((4, len(tunings), len(seen.times)))
    state = np.zeros((4, len(tunings), len(runs)))
    covariance, before = np.zeros((4, *state.shape)), order[firsts]
    state[:2] = seen.points[before].T[:, None]
    covariance[position, position] = 1e8
    covariance[velocity, velocity] = noises[FIRST_SPEED] * seen.scales[before] ** powers
    for index, count in enumerate(np.searchsorted(-lengths, -np.arange(lengths[0]))):
        rows = order[firsts[:count] + index]
        state, covariance = state[..., :count], covariance[..., :count]
        step, before = seen.times[rows] - seen.times[before[:count]], rows

        state[:2] += step * state[2:]
        covariance[:2] += step * covariance[2:]
        covariance[:, :2] += step * covariance[:, 2:]
        amounts = step * seen.scales[rows] ** powers
        wander = noises[ACCELERATION] * amounts
        covariance[position, position] += wander * step**2 / 3 + noises[DRIFT] * amounts
        covariance[position, velocity] += wander * step / 2
        covariance[velocity, position] += wander * step / 2
        covariance[velocity, velocity] += wander

        x, y = seen.points[rows].T
        along = 1 + noises[JITTER] * squared_jitters[rows]
        for ray, noise in ((rays[rows], along), (1j * rays[rows], 1)):
            shared = covariance[0] * ray.real + covariance[1] * ray.imag
            variance = shared[0] * ray.real + shared[1] * ray.imag + noise
            state += shared * (((x - state[0]) * ray.real + (y - state[1]) * ray.imag) / variance)
            covariance -= shared[:, None] * shared / variance
        states[:, :, rows] = state
    return states
