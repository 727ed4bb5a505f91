"""Each person's own covariance, and its correction by the outcomes of people of their kind."""

import numpy as np
import torch
from scipy.special import expit, logit
from torch import Tensor

from aol_ros.trajectory.forecasts import CHI2_90
from aol_ros.trajectory.kinds import KINDS, LIKENESS
from aol_ros.trajectory.windows import HISTORY_STEPS

RECENCY = 0.85 ** np.arange(HISTORY_STEPS - 1)[::-1]
GROWTH = 0.8  # of the usual miss per step, in units of the difficulty

# Misses are counted in bins of the logarithm of their squared radius, over that of the ellipse.
BIN, BINS = 0.4, 40
EDGES = BIN * (np.arange(BINS + 1) - BINS // 2)
COVERAGE = 0.908  # a little over 90%, because outcomes come late and many are alike
LEAST_FACTOR = 0.05  # of a covariance, however well its forecasts have done
RECENT_S = 15.0  # time constant of the recent outcomes
MOST_PEOPLE = (
    4  # a crowd counts for no more among those, so that it does not linger when it is gone
)
# In person-seconds: over which the lasting outcomes fade, and the most that they count for.
LASTING_S, LASTING_WEIGHT_S = 600.0, 40.0
# Until there are outcomes, a covariance is taken to be right, and its misses to have heavy tails.
PRIOR_S = 3.0
PRIOR = np.diff(np.r_[0, expit(logit(COVERAGE) + EDGES[1:-1] / 0.8), 1])


def difficulty(windows: np.ndarray, lines: np.ndarray, least: np.ndarray) -> np.ndarray:
    """How far off each person's forecast is likely to be, up to a factor that is then measured."""
    seen = windows[:, 1:, lines.shape[-1]]
    path, velocities = (each[..., 0] + 1j * each[..., 1] for each in (windows, lines[1:]))
    indecision, speed = velocities.std(axis=0), np.abs(velocities.mean(axis=0))
    jolts = np.abs(path[:, 2:] - 2 * path[:, 1:-1] + path[:, :-2]) * (seen[:, :-1] > 0.999)
    roughness = jolts @ RECENCY / (seen[:, :-1] @ RECENCY + 0.3)
    youth = 1 + 1 / (1 + seen.sum(axis=1) / 2)
    return youth * np.sqrt(0.003 * (roughness + indecision + speed / 2 + least))


def guessed_covariances(
    windows: np.ndarray, lines: np.ndarray, least: np.ndarray, shape: np.ndarray, horizon: int
) -> np.ndarray:
    """(n, horizon, 3) for a network that gives none: the space's `shape`, longer along the path."""
    x, y = lines[1:, :, :2].mean(axis=0).T
    along = np.column_stack([x * x, x * y, y * y]) / (x * x + y * y + (10 * least) ** 2)[:, None]
    spreads = difficulty(windows, lines, least)[:, None] * GROWTH * np.arange(1, horizon + 1)
    return spreads[..., None] ** 2 * (shape + along / 4)[:, None]


class Calibration:
    """Scales the covariances of each kind and step, so that their 90% ellipses hold 90%.

    Outcomes are weighed in person-seconds. The recent ones fade with time, so the ellipses follow a
    change. The lasting ones fade only as others of their kind come, and serve where few pass.
    """

    def __init__(self, horizon: int) -> None:
        self._recent, self._lasting = np.zeros((2, KINDS, horizon, BINS), dtype=np.float32)
        self._factors = np.ones((KINDS, horizon, 1), dtype=np.float32)
        self._scored_at, self.outcomes = 0.0, 0

    def __call__(self, covariances: np.ndarray, kinds: np.ndarray) -> np.ndarray:
        return covariances * self._factors[kinds]

    def score(
        self, kinds: np.ndarray, steps: np.ndarray, radii: np.ndarray, seconds: float, now: float
    ) -> None:
        """Squared radii of misses under uncorrected covariances. Each stands for `seconds`."""
        cells = np.ravel_multi_index((kinds, steps, bins_of(radii)), self._recent.shape)
        new = seconds * np.bincount(cells, minlength=self._recent.size).reshape(self._recent.shape)
        self._recent *= np.exp((self._scored_at - now) / RECENT_S)
        self._lasting *= np.exp(-(news := new.sum(axis=-1, keepdims=True)) / LASTING_S)
        self._recent += new / np.maximum(1, news / (MOST_PEOPLE * seconds))
        self._lasting += new
        self._scored_at, self.outcomes = now, self.outcomes + len(radii)
        self._fit()

    def learned(self) -> dict[str, Tensor]:
        return {"misses": torch.tensor(self._lasting), "outcomes": torch.tensor(self.outcomes)}

    def resume(self, learned: dict[str, Tensor]) -> None:
        self._lasting[:], self.outcomes = learned["misses"].numpy(), int(learned["outcomes"])
        self._fit()

    def _fit(self) -> None:
        recently, ever = (
            each.sum(axis=-1, keepdims=True) for each in (self._recent, self._lasting)
        )
        lacking = LASTING_WEIGHT_S * np.exp(-recently / LASTING_WEIGHT_S)
        lasting = self._lasting * (lacking / (lacking + ever))
        counts = np.tensordot(LIKENESS, self._recent + lasting, 1) + PRIOR_S * PRIOR
        below = counts.cumsum(axis=-1)
        # The share of each bin that lies under the quantile.
        under = ((COVERAGE * below[..., -1:] - below) / counts + 1).clip(0, 1)
        logs = EDGES[0] + BIN * under.sum(axis=-1, keepdims=True)
        self._factors = np.exp(logs, dtype=np.float32).clip(min=LEAST_FACTOR)


def bins_of(radii: np.ndarray) -> np.ndarray:
    return (CHI2_90 * np.exp(EDGES[1:-1])).searchsorted(radii)
