"""Covariances whose 90% ellipses hold 90% of the outcomes seen lately."""

import numpy as np

from aol_ros.trajectory.forecasts import CHI2_90
from aol_ros.trajectory.lines import line_velocities
from aol_ros.trajectory.windows import BOX, HISTORY_STEPS, HORIZON_STEPS, SEEN

OUTCOMES_KEPT = 2000  # for each step ahead
GUESSES = 60  # stand in for outcomes at first
STEPS_PER_FRAME = 3  # are recalibrated, in turn
RECENCY = 0.85 ** np.arange(HISTORY_STEPS - 1)[::-1]


def difficulty(windows: np.ndarray) -> np.ndarray:
    """How far off each person's forecast is likely to be, up to a factor that is then measured."""
    boxes, seen = windows[..., BOX], windows[:, 1:, SEEN][..., 0]
    velocities = line_velocities(windows)[1:, :, :2]
    indecision = np.linalg.norm(velocities.std(axis=0), axis=-1)
    speed = np.linalg.norm(velocities.mean(axis=0), axis=-1)
    jolts = np.linalg.norm(np.diff(boxes[..., :2], n=2, axis=1), axis=-1) * (seen[:, :-1] > 0.999)
    roughness = jolts @ RECENCY / (seen[:, :-1] @ RECENCY + 0.3)
    youth = 1 + 1 / (1 + seen.sum(axis=1) / 2)
    return youth * np.sqrt(0.003 * (roughness + indecision + speed / 2 + 0.002 * boxes[:, -1, 3]))


class Calibration:
    """A sliding conformal estimate of the misses, each divided by its difficulty."""

    def __init__(self) -> None:
        growth = 0.8 * np.arange(1, HORIZON_STEPS + 1)
        self._misses = np.zeros((HORIZON_STEPS, OUTCOMES_KEPT, 2))
        guesses = np.random.default_rng(0).standard_normal((GUESSES, 2)) * (1, 0.5)
        self._misses[:, :GUESSES] = growth[:, None, None] * guesses
        self._written = np.zeros(HORIZON_STEPS, dtype=int)
        self._shapes = np.array([self._fit(step) for step in range(HORIZON_STEPS)])
        self._turn = 0

    def score(self, steps: np.ndarray, misses: np.ndarray) -> None:
        """Misses (m, 2) in units of their difficulty, each so many steps ahead."""
        order = np.argsort(steps, kind="stable")
        steps, counts = steps[order], np.bincount(steps, minlength=HORIZON_STEPS)
        places = self._written[steps] + np.arange(len(steps)) - (counts.cumsum() - counts)[steps]
        self._misses[steps, places % OUTCOMES_KEPT] = misses[order]
        self._written += counts
        for _ in range(STEPS_PER_FRAME):
            self._turn = (self._turn + 1) % HORIZON_STEPS
            self._shapes[self._turn] = self._fit(self._turn)

    def covariances(self, difficulties: np.ndarray) -> np.ndarray:
        """(n, horizon, 2, 2)"""
        return difficulties[:, None, None, None] ** 2 * self._shapes

    def _fit(self, step: int) -> np.ndarray:
        misses = self._misses[step, : max(GUESSES, self._written[step])]
        # Each miss counts for its direction and a little of its length, so outliers set no shape.
        tamed = misses / (np.hypot(*misses.T)[:, None] + 1e-9) ** 0.5
        shape = tamed.T @ tamed
        shape += (0.01 * shape.trace() + 1e-9) * np.eye(2)
        shape /= shape.trace()
        radii = (misses @ np.linalg.inv(shape) * misses) @ (1, 1)
        rank = int(0.9 * len(radii))
        return shape * max(np.partition(radii, rank)[rank], 1e-4) / CHI2_90
