"""A network's covariances, which it gives at a few steps and which are interpolated between."""

import numpy as np

from aol_ros.trajectory.futures import Array, constant, library_of, product


def interpolation(knots: list[int]) -> np.ndarray:
    """(knots, steps) from values at these steps to a value at every step up to the last."""
    steps = np.arange(1, knots[-1] + 1)
    return np.array([np.interp(steps, knots, row) for row in np.eye(len(knots))], np.float32)


def decode_spreads(knots: Array, between: np.ndarray, pace: Array, least: float) -> Array:
    """From (..., 3, knots) to a log size and a stretch (..., 3, steps), as in futures.py.

    An output of zero stands for a miss of a quarter of the way that is walked at this pace.
    """
    xp, values = library_of(knots), product(knots, between)
    walked = pace * constant(np.arange(1, between.shape[1] + 1, dtype=np.float32) / 4, knots)
    sizes = xp.log(least + walked * xp.exp(values[..., :1, :].clip(-9, 5)))
    return xp.concatenate([sizes, values[..., 1:, :]], -2)
