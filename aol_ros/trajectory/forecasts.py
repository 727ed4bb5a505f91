"""The forecaster's answer to one frame."""

from dataclasses import dataclass

import numpy as np

from aol_ros.trajectory.scene import View
from aol_ros.trajectory.windows import BOX, CORNER, SEEN

CHI2_90 = 4.605  # the squared Mahalanobis radius that holds 90% of a 2-D Gaussian
SMALLEST_SHARE = 0.1  # of its present size, below which no forecast box shrinks
LEAST_VARIANCE = 1e-3  # square pixels; keeps a covariance invertible when it is rounded


@dataclass(frozen=True)
class Forecasts:
    """Boxes are centre x, centre y, width and height in pixels, and lie STEP_S apart."""

    ids: tuple[str, ...]
    histories: list[np.ndarray]  # per person (k, 4), oldest first, ending with the present box
    futures: np.ndarray  # (n, horizon, 4), starting one step ahead
    covariances: np.ndarray  # (n, horizon, 3) of their centres: var x, cov xy and var y
    member: int  # the pool member that had most weight in them
    training_rounds: int  # behind the master's weights at that moment

    @classmethod
    def of(
        cls,
        view: View,
        offsets: np.ndarray,
        covariances: np.ndarray,
        member: int,
        training_rounds: int,
    ) -> "Forecasts":
        extent, now = max(view.size), view.boxes[:, None]
        futures = now + offsets * extent
        futures[..., 2:] = np.maximum(futures[..., 2:], SMALLEST_SHARE * now[..., 2:])

        past = view.windows[..., BOX] * extent
        past[..., :2] += view.windows[..., CORNER] * extent
        lengths = 1 + (view.windows[..., SEEN] > 0.999).sum(axis=(1, 2))
        histories = [boxes[-length:] for boxes, length in zip(past, lengths, strict=True)]
        spreads = (covariances[..., (0, 0, 1), (0, 1, 1)] * extent**2).astype(np.float32)
        spreads[..., ::2] += LEAST_VARIANCE
        return cls(
            view.ids, histories, futures.astype(np.float32), spreads, member, training_rounds
        )


def ellipse(centre: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The outline of the 90% region of one forecast point."""
    variances, axes = np.linalg.eigh(covariance[np.array([[0, 1], [1, 2]])])
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return centre + circle * np.sqrt(CHI2_90 * variances.clip(min=0)) @ axes.T
