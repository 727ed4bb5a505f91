"""The forecaster's answer to one frame."""

from dataclasses import dataclass

import numpy as np

from aol_ros.people.motion import mahalanobis

# Indices from the three terms of a covariance to its matrix, and back.
MATRIX, TERMS = np.array([[0, 1], [1, 2]]), ([0, 0, 1], [0, 1, 1])
CHI2_90 = 4.605  # the squared Mahalanobis radius that holds 90% of a 2-D Gaussian


@dataclass(frozen=True)
class Forecasts:
    """States lie one step apart: a box's centre and size in pixels, or a position in metres."""

    ids: tuple[str, ...]
    histories: list[np.ndarray]  # per person (k, dims), oldest first, ending with the present
    futures: np.ndarray  # (n, horizon, dims), starting one step ahead
    covariances: np.ndarray  # (n, horizon, 3) of their positions: var x, cov xy and var y
    member: int  # the pool member that had most weight in them
    training_rounds: int  # behind the master's weights at that moment
    unseen: np.ndarray | None = None  # (n,) in metres: seconds since each person was measured


def ellipse(centre: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The outline of the 90% region of one forecast point."""
    variances, axes = np.linalg.eigh(covariance[MATRIX])
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return centre + circle * np.sqrt(CHI2_90 * variances.clip(min=0)) @ axes.T


def squared_radii(misses: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """The squared Mahalanobis length of each miss."""
    return mahalanobis(misses, covariances[..., MATRIX])
