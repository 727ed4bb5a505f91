"""The published forecast: a weighted mean of straight lines and of the pool's networks.

The lines are standing still, and constant velocity measured over each of SPANS. Experts are
numbered with the lines first, so member m of the pool is expert LINES + m.
"""

from collections.abc import Callable
from copy import deepcopy

import numpy as np
import torch
from torch import nn

from aol_ros.trajectory.ensemble.pool import Pool
from aol_ros.trajectory.windows import bounded

SPANS = np.array([1, 3, 5, 9])  # steps
LINES = 1 + len(SPANS)


class Mixture:
    """The members lie close together on the master's path. So a shallow network with their mean
    weights gives their mean forecast, and the delay of an answer does not grow with the pool."""

    def __init__(self, network: nn.Module, pool: Pool, weights: np.ndarray) -> None:
        self._pool = pool
        mergeable = getattr(network, "mergeable", False)
        self._merged = deepcopy(network).eval().requires_grad_(False) if mergeable else None
        self._weights, self._shares = weights, np.ones(1, dtype=np.float32)

    @property
    def best_member(self) -> int:
        return int(self._weights[LINES:].argmax())

    def __call__(self, windows: np.ndarray, line_velocities: np.ndarray) -> np.ndarray:
        """Offsets (n, horizon, dims)."""
        weights = self._weights.astype(np.float32)
        velocity = (weights[:LINES, None, None] * line_velocities).sum(axis=0, keepdims=True)
        members = ask_both_ways(self._mean_of_members, windows, self._pool.space.aids)
        return (line_forecasts(velocity, members.shape[2]) + weights[LINES:].sum() * members)[0]

    def update(self, weights: np.ndarray) -> None:
        """Take up these weights of the experts, and the members as they are now."""
        shares = weights[LINES:] + 1e-12
        self._weights, self._shares = weights, (shares / shares.sum()).astype(np.float32)
        for name, merged in self._merged.named_parameters() if self._merged is not None else ():
            members = self._pool.weights[name][: self._pool.size].reshape(self._pool.size, -1)
            torch.mv(members.T, torch.from_numpy(self._shares), out=merged.view(-1))

    def _mean_of_members(self, windows: np.ndarray) -> np.ndarray:
        """Offsets (1, n, horizon, dims)."""
        if (merged := self._merged) is None:
            members = self._pool.forecast(windows)[: len(self._shares)]
            return np.tensordot(self._shares[None], members, 1)
        if forward_numpy := getattr(merged, "forward_numpy", None):
            # On so few people, calling into torch costs more than the arithmetic does.
            with np.errstate(all="ignore"):
                return bounded(forward_numpy(windows)[None])
        return self._pool.run(lambda inputs: merged(inputs)[None], windows, 1)


def ask_both_ways(
    forecast: Callable[[np.ndarray], np.ndarray], windows: np.ndarray, aids: slice
) -> np.ndarray:
    """The mean of the forecasts with camera motion and without it.

    Boxes often do not follow the camera as the background does: trackers smooth them, and parallax
    differs. Asked both ways, a network still gains from the motion and is seldom misled by it.
    """
    if not windows[..., aids].any():
        return forecast(windows)
    both = np.concatenate([windows, windows])
    both[len(windows) :, :, aids] = 0
    answers = forecast(both)
    return (answers[:, : len(windows)] + answers[:, len(windows) :]) / 2


def line_velocities(windows: np.ndarray, dims: int) -> np.ndarray:
    """(LINES, n, dims) per step. A track younger than a span is measured over its life."""
    lived = windows[:, ::-1, dims].cumsum(axis=1)[:, SPANS - 1, None]
    moved = windows[:, -1:, :dims] - windows[:, -1 - SPANS, :dims]
    velocities = np.zeros((LINES, len(windows), dims), dtype=np.float32)
    velocities[1:] = (moved / np.maximum(lived, 0.1)).swapaxes(0, 1)
    return velocities


def line_forecasts(velocities: np.ndarray, horizon: int) -> np.ndarray:
    """Offsets (LINES, n, horizon, dims)."""
    return velocities[:, :, None] * np.arange(1, horizon + 1, dtype=np.float32)[:, None]
