"""Weighs experts by the errors that have been observed."""

from typing import NamedTuple

import numpy as np

TEMPERATURE = 0.04  # an expert that saves this share of the error gets e times its prior weight
PRIOR_OUTCOMES = 400  # with fewer recent outcomes than this, the weights stay near the prior
ITERATIONS = 4  # gradient steps per update; few are needed, as each update continues the last
LATEST_S = 1.0  # time constant of the errors that reveal a sudden change
USUAL_REGRET = 1.15  # the ratio of the blend's error to the best expert's that chance explains
FORGETTING = 40.0  # extra decay of old errors, per second and per unit of ratio above USUAL_REGRET
LEAST_LOGIT = -15.0  # a floor, so that a poor expert can regain weight within a few frames


class ExpertErrors(NamedTuple):
    """The errors of the earlier forecasts whose outcomes were observed in one frame."""

    misses: np.ndarray  # (outcomes, experts, 2) forecast minus observed position
    errors: np.ndarray  # (experts,) the summed lengths of each expert's misses
    blended: np.ndarray  # (outcomes,) the lengths of the blend's misses
    steps: np.ndarray  # (outcomes,) how many steps ahead each was forecast, from 0

    @classmethod
    def of(cls, misses: np.ndarray, blended: np.ndarray, steps: np.ndarray) -> "ExpertErrors":
        errors = np.sqrt(misses[..., 0] ** 2 + misses[..., 1] ** 2).sum(axis=0)
        return cls(misses, errors, np.hypot(*blended.T), steps)


class Blend:
    """Finds the mixture that would have had the least error lately, for each group of people.

    Misses in opposite directions cancel in a mixture. So this keeps the dot products of every two
    experts' misses, and not only each expert's own error.
    """

    def __init__(self, experts: int, groups: int = 1) -> None:
        self._products = np.zeros((groups, experts, experts))
        self._outcomes, self._scored_at = np.zeros((groups, 1)), 0.0
        self._logits = np.zeros((groups, experts))
        self._latest = np.zeros(experts + 1)  # each expert's error, then the blend's

    def score(
        self, evidence: ExpertErrors, now: float, memory: float, relevance: np.ndarray | None = None
    ) -> None:
        """Add new errors. Older ones decay with the time constant `memory`, in seconds.

        `relevance` (groups, outcomes) is how much each outcome counts for each group; else fully.
        """
        misses, errors, distances, steps = evidence
        relevance = np.ones((1, len(steps))) if relevance is None else relevance
        elapsed = now - self._scored_at
        self._latest = np.exp(-elapsed / LATEST_S) * self._latest + np.r_[errors, distances.sum()]
        # If one expert is suddenly far better than the blend, the surroundings have probably
        # changed, so the old errors are forgotten faster.
        surprise = max(0, self._latest[-1] / (self._latest.min() + 1e-9) - USUAL_REGRET)
        fading = np.exp(-elapsed * (1 / memory + FORGETTING * surprise))
        # Each product is divided by about the blend's miss. The sum then grows with distance and
        # not with its square, so the huge miss of an id switch does not dominate it.
        counts = relevance.sum(axis=1, keepdims=True)
        usual = relevance @ distances[:, None] / (counts + 1e-9)
        shares = relevance / ((distances + 0.3 * usual + 1e-6) * (steps + 1))
        x, y = misses.transpose(2, 1, 0).astype(float, order="C")
        products = np.zeros((len(shares), len(x), len(x)))
        for group in np.flatnonzero(counts):
            products[group] = (shares[group] * x) @ x.T + (shares[group] * y) @ y.T
        self._products = fading * self._products + products
        self._outcomes = np.exp(-elapsed / memory) * self._outcomes + counts
        self._scored_at = now

    def inherit(self, expert: int, source: int) -> None:
        """Give a new copy of `source` the same record of errors."""
        self._products[:, expert] = self._products[:, source]
        self._products[..., expert] = self._products[..., source]
        self._logits[:, expert] = self._logits[:, source]
        self._latest[expert] = self._latest[source]

    def distances(self) -> np.ndarray:
        """(experts, experts) how far apart the recent forecasts of every two experts were."""
        products = self._products.sum(axis=0)
        own = products.diagonal()
        return np.sqrt((own[:, None] + own - 2 * products).clip(min=0))

    def weights(self, prior: np.ndarray) -> np.ndarray:
        """For each group, the weights of as many experts as `prior` has columns. They sum to 1.

        Each call takes a few more steps of exponentiated gradient, regularised towards the prior.
        """
        count = prior.shape[-1]
        logits, products = self._logits[:, :count], self._products[:, :count, :count]
        own = products.diagonal(axis1=1, axis2=2)
        trust = self._outcomes / (self._outcomes + PRIOR_OUTCOMES) / TEMPERATURE
        for _ in range(ITERATIONS):
            weights = _mixture(prior, logits)
            gradient = (products @ weights[..., None])[..., 0]
            apart = _row_sums(weights * own)  # the error if no misses cancelled
            error = _row_sums(weights * gradient) + 1e-6 * apart + 1e-12
            curvature = trust * np.maximum(0, apart / error - 1)
            logits -= (trust * (gradient / error - 1) + logits) / (1.5 + curvature)
            highest = np.where(prior > 0, logits, -np.inf).max(axis=1, keepdims=True)
            logits[:] = (logits - highest).clip(LEAST_LOGIT, 0)
        return _mixture(prior, logits)


def _mixture(prior: np.ndarray, logits: np.ndarray) -> np.ndarray:
    weights = prior * np.exp(logits)
    return weights / _row_sums(weights)


def _row_sums(values: np.ndarray) -> np.ndarray:
    return values.sum(axis=1, keepdims=True)
