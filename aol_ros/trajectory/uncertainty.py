"""Covariances whose 90% ellipses hold 90% of the outcomes seen lately."""

import numpy as np
import torch
from torch import Tensor

from aol_ros.trajectory.forecasts import CHI2_90
from aol_ros.trajectory.windows import HISTORY_STEPS

OUTCOMES_KEPT = 2000  # for each step ahead
MEMORY_S, FEWEST_USED = 10.0, 600  # older ones are used only to make up this number
GUESSES = 60  # stand in for outcomes at first
STEPS_PER_FRAME = 3  # are recalibrated, in turn
RECENCY = 0.85 ** np.arange(HISTORY_STEPS - 1)[::-1]


def difficulty(windows: np.ndarray, lines: np.ndarray, least: np.ndarray) -> np.ndarray:
    """How far off each person's forecast is likely to be, up to a factor that is then measured."""
    seen = windows[:, 1:, lines.shape[-1]]
    path, velocities = (each[..., 0] + 1j * each[..., 1] for each in (windows, lines[1:]))
    indecision, speed = velocities.std(axis=0), np.abs(velocities.mean(axis=0))
    jolts = np.abs(path[:, 2:] - 2 * path[:, 1:-1] + path[:, :-2]) * (seen[:, :-1] > 0.999)
    roughness = jolts @ RECENCY / (seen[:, :-1] @ RECENCY + 0.3)
    youth = 1 + 1 / (1 + seen.sum(axis=1) / 2)
    return youth * np.sqrt(0.003 * (roughness + indecision + speed / 2 + least))


class Calibration:
    """A sliding conformal estimate of the misses, each divided by its difficulty."""

    def __init__(self, horizon: int) -> None:
        growth = 0.8 * np.arange(1, horizon + 1)
        self._misses = np.zeros((horizon, OUTCOMES_KEPT, 2))
        guesses = np.random.default_rng(0).standard_normal((GUESSES, 2)) * (1, 0.5)
        self._misses[:, :GUESSES] = growth[:, None, None] * guesses
        self._written = np.zeros(horizon, dtype=int)
        self._lately, self._scored_at = np.zeros(horizon), 0.0
        self._shapes = np.array([self._fit(step) for step in range(horizon)])
        self._turn = 0

    def score(self, steps: np.ndarray, misses: np.ndarray, now: float) -> None:
        """Misses (m, 2) in units of their difficulty, each so many steps ahead."""
        order = np.argsort(steps.astype(np.uint8), kind="stable")
        steps, counts = steps[order], np.bincount(steps, minlength=len(self._written))
        places = self._written[steps] + np.arange(len(steps)) - (counts.cumsum() - counts)[steps]
        self._misses[steps, places % OUTCOMES_KEPT] = misses[order]
        self._written += counts
        self._lately = np.exp((self._scored_at - now) / MEMORY_S) * self._lately + counts
        self._lately, self._scored_at = np.minimum(self._lately, OUTCOMES_KEPT), now
        for _ in range(STEPS_PER_FRAME):
            self._turn = (self._turn + 1) % len(self._written)
            self._shapes[self._turn] = self._fit(self._turn)

    def covariances(self, difficulties: np.ndarray) -> np.ndarray:
        """(n, horizon, 3) var x, cov xy and var y."""
        return difficulties[:, None, None] ** 2 * self._shapes

    @property
    def outcomes(self) -> int:
        """How many it has learned from."""
        return int(self._written.sum())

    def learned(self) -> dict[str, Tensor]:
        return {
            "misses": torch.tensor(self._misses).float(),
            "written": torch.tensor(self._written),
        }

    def resume(self, learned: dict[str, Tensor]) -> None:
        self._misses[:], self._written[:] = learned["misses"].numpy(), learned["written"].numpy()
        self._shapes = np.array([self._fit(step) for step in range(len(self._written))])

    def _fit(self, step: int) -> np.ndarray:
        end = max(GUESSES, self._written[step])
        count = min(end, OUTCOMES_KEPT, max(FEWEST_USED, int(self._lately[step])))
        x, y = self._misses[step].take(np.arange(end - count, end) % OUTCOMES_KEPT, axis=0).T
        products = np.array([x * x, x * y, y * y])
        # Each miss counts for its direction and a little of its length, so outliers set no shape.
        xx, xy, yy = products @ (1 / (np.sqrt(products[0] + products[2]) + 1e-9))
        least = 0.01 * (xx + yy) + 1e-9
        xx, xy, yy = np.array([xx + least, xy, yy + least]) / (xx + yy + 2 * least)
        radii = np.array([yy, -2 * xy, xx]) / (xx * yy - xy**2) @ products
        # Outcomes close in time are alike, so a few hundred are a small sample that needs a margin.
        rank = int(min(0.9 + 10 / count, 0.92) * count)
        return np.array([xx, xy, yy]) * max(np.partition(radii, rank)[rank], 1e-4) / CHI2_90
