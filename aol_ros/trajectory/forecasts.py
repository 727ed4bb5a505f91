"""The forecaster's answer to one frame."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aol_ros.people.motion import mahalanobis

# Indices from the three terms of a covariance to its matrix, and back.
MATRIX, TERMS = np.array([[0, 1], [1, 2]]), ([0, 0, 1], [0, 1, 1])
CHI2_90 = 4.605  # the squared Mahalanobis radius that holds 90% of a 2-D Gaussian


class Modes(NamedTuple):
    """The ways that each person may go, likeliest first. One that they lack has probability 0."""

    probabilities: np.ndarray  # (n, modes)
    paths: np.ndarray  # (n, modes, horizon, 2)
    covariances: np.ndarray  # (n, modes, horizon, 3)

    @classmethod
    def only(cls, paths: np.ndarray, covariances: np.ndarray, modes: int = 1) -> "Modes":
        """These forecasts, each as its person's one certain mode."""
        probabilities = np.eye(1, modes, dtype=np.float32).repeat(len(paths), axis=0)
        return cls(probabilities, *(x[:, None].repeat(modes, axis=1) for x in (paths, covariances)))

    def log_likelihood(self, outcomes: np.ndarray, step: int) -> np.ndarray:
        """(n,) the log density of each person's position at this step, under their mixture."""
        spreads = self.covariances[:, :, step].astype(float)
        radii = squared_radii(self.paths[:, :, step] - outcomes[:, None], spreads)
        areas = 2 * np.pi * np.sqrt(spreads[..., 0] * spreads[..., 2] - spreads[..., 1] ** 2)
        return np.logaddexp.reduce(np.log(self.probabilities / areas + 1e-300) - radii / 2, axis=1)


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
    several: Modes | None = None  # from a network that gives several futures

    @classmethod
    def none(cls, horizon: int) -> "Forecasts":
        points, covariances = (np.empty((0, horizon, size), np.float32) for size in (2, 3))
        return cls((), [], points, covariances, member=0, training_rounds=0)

    @property
    def present(self) -> np.ndarray:
        """(n, 2) the positions that the forecasts start from."""
        return np.reshape([history[-1, :2] for history in self.histories], (-1, 2))

    @property
    def modes(self) -> Modes:
        return self.several or Modes.only(self.futures[..., :2], self.covariances)


def ellipse(centre: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The outline of the 90% region of one forecast point."""
    variances, axes = np.linalg.eigh(covariance[MATRIX])
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return centre + circle * np.sqrt(CHI2_90 * variances.clip(min=0)) @ axes.T


def squared_radii(misses: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """The squared Mahalanobis length of each miss."""
    return mahalanobis(misses, covariances[..., MATRIX])
