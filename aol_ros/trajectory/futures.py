"""The output of a network that knows its own uncertainty: (n, 1 + modes, horizon, dims + EXTRA).

Row 0 is the single forecast. Any others are the modes: the ways that the person may go.
"""

from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

EXTRA = 4
OFFSET = slice(0, -EXTRA)
# A covariance is exp(2 size) [[c + a, b], [b, c - a]], with c = sqrt(1 + a^2 + b^2). So any three
# numbers give a valid one, and turning it by an angle turns (a, b) by twice that.
LOG_SIZE, STRETCH = -4, slice(-3, -1)
LOGIT = -1  # of a mode's probability; the same at every step
SINGLE, MODES = 0, slice(1, None)
LARGEST_OFFSET = 5.0  # in the windows' units
LARGEST_EXTRA = 12.0  # with logarithms and logits among the outputs

Array = TypeVar("Array", Tensor, np.ndarray)


def library_of(array: Tensor | np.ndarray) -> Any:
    return torch if isinstance(array, Tensor) else np


def constant(values: np.ndarray, like: Array) -> Array:
    return like.new_tensor(values) if isinstance(like, Tensor) else values


def product(values: Array, matrix: np.ndarray) -> Array:
    """`values @ matrix` as one product, where numpy would make many tiny ones."""
    rows = values.reshape(-1, len(matrix)) @ constant(matrix, values)
    return rows.reshape(*values.shape[:-1], matrix.shape[1])


def offsets_of(outputs: np.ndarray) -> np.ndarray:
    """The single forecasts (members, n, horizon, dims), from either kind of network."""
    return outputs if outputs.ndim == 4 else outputs[:, :, SINGLE, :, OFFSET]


def bounded(outputs: np.ndarray) -> np.ndarray:
    """Cuts down several members' outputs where they are absurd, or not a number."""
    limit = LARGEST_EXTRA if outputs.ndim > 4 else LARGEST_OFFSET
    return np.fmax(np.fmin(outputs, limit), -limit)


def covariances_of(futures: np.ndarray) -> np.ndarray:
    """(..., 3) var x, cov xy and var y."""
    stretch, area = futures[..., STRETCH], np.exp(2 * futures[..., LOG_SIZE])
    a, b = stretch[..., 0], stretch[..., 1]
    c = np.sqrt(1 + a * a + b * b)
    # Each term is whole in memory, so that numpy's loops over them are long ones.
    return np.moveaxis(np.array([c + a, b, c - a]) * area, 0, -1)
