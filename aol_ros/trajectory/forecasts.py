"""The forecaster's answer to one frame."""

from dataclasses import dataclass

import numpy as np

from aol_ros.trajectory.observation import Observation

CHI2_90 = 4.605  # the squared Mahalanobis radius that holds 90% of a 2-D Gaussian
SMALLEST_SHARE = 0.1  # of its present size, below which no forecast box shrinks
LEAST_VARIANCE = 1e-3  # keeps a covariance invertible when it is rounded


@dataclass(frozen=True)
class Forecasts:
    """States lie one step apart: a box's centre and size in pixels, or a position in metres."""

    ids: tuple[str, ...]
    histories: list[np.ndarray]  # per person (k, dims), oldest first, ending with the present
    futures: np.ndarray  # (n, horizon, dims), starting one step ahead
    covariances: np.ndarray  # (n, horizon, 3) of their positions: var x, cov xy and var y
    member: int  # the pool member that had most weight in them
    training_rounds: int  # behind the master's weights at that moment

    @classmethod
    def of(
        cls,
        observation: Observation,
        offsets: np.ndarray,
        covariances: np.ndarray,
        member: int,
        training_rounds: int,
    ) -> "Forecasts":
        extent, dims = max(observation.size), observation.states.shape[1]
        now = (observation.states + observation.corrections)[:, None]
        futures = now + offsets * extent
        futures[..., 2:] = np.maximum(futures[..., 2:], SMALLEST_SHARE * now[..., 2:])

        past = now + (observation.windows[..., :dims] - observation.windows[:, -1:, :dims]) * extent
        lengths = 1 + (observation.windows[..., dims] > 0.999).sum(axis=1)
        histories = [states[-k:] for states, k in zip(past, lengths.tolist(), strict=True)]
        covariances = covariances * extent**2
        if observation.range_covariances is not None:
            covariances += observation.range_covariances[:, None]
        spreads = covariances.astype(np.float32)
        spreads[..., ::2] += LEAST_VARIANCE
        return cls(
            observation.ids, histories, futures.astype(np.float32), spreads, member, training_rounds
        )


def ellipse(centre: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The outline of the 90% region of one forecast point."""
    variances, axes = np.linalg.eigh(covariance[np.array([[0, 1], [1, 2]])])
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return centre + circle * np.sqrt(CHI2_90 * variances.clip(min=0)) @ axes.T


def squared_radii(misses: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """The squared Mahalanobis length of each miss."""
    (dx, dy), (xx, xy, yy) = np.moveaxis(misses, -1, 0), np.moveaxis(covariances, -1, 0)
    return (yy * dx**2 - 2 * xy * dx * dy + xx * dy**2) / (xx * yy - xy**2)
