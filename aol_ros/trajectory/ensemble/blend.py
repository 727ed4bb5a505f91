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
    published: np.ndarray  # (outcomes, 2) the misses of the blend
    steps: np.ndarray  # (outcomes,) how many steps ahead each was forecast, from 0


class Blend:
    """Finds the mixture that would have had the least error lately.

    Misses in opposite directions cancel in a mixture. So this keeps the dot products of every two
    experts' misses, and not only each expert's own error.
    """

    def __init__(self, experts: int) -> None:
        self._products = np.zeros((experts, experts))
        self._outcomes = self._scored_at = 0.0
        self._logits = np.zeros(experts)
        self._latest = np.zeros(experts + 1)  # each expert's error, then the published one

    def score(self, evidence: ExpertErrors, now: float, memory: float) -> None:
        """Add new errors. Older ones decay with the time constant `memory`, in seconds."""
        misses, errors, published, steps = evidence
        elapsed, distances = now - self._scored_at, np.hypot(*published.T)
        self._latest = np.exp(-elapsed / LATEST_S) * self._latest + np.r_[errors, distances.sum()]
        # If one expert is suddenly far better than the blend, the surroundings have probably
        # changed, so the old errors are forgotten faster.
        surprise = max(0, self._latest[-1] / (self._latest.min() + 1e-9) - USUAL_REGRET)
        fading = np.exp(-elapsed * (1 / memory + FORGETTING * surprise))
        # Each product is divided by about the published miss. The sum then grows with distance and
        # not with its square, so the huge miss of an id switch does not dominate it.
        scales = np.sqrt((distances + 0.3 * distances.mean() + 1e-6) * (steps + 1))
        scaled = misses.reshape(len(misses), -1) / scales[:, None]
        products = scaled.T @ scaled
        self._products = fading * self._products + products[::2, ::2] + products[1::2, 1::2]
        self._outcomes = np.exp(-elapsed / memory) * self._outcomes + len(misses)
        self._scored_at = now

    def inherit(self, expert: int, source: int) -> None:
        """Give a new copy of `source` the same record of errors."""
        self._products[expert] = self._products[source]
        self._products[:, expert] = self._products[:, source]
        self._logits[expert] = self._logits[source]
        self._latest[expert] = self._latest[source]

    def distances(self) -> np.ndarray:
        """(experts, experts) how far apart the recent forecasts of every two experts were."""
        own = self._products.diagonal()
        return np.sqrt((own[:, None] + own - 2 * self._products).clip(min=0))

    def weights(self, prior: np.ndarray) -> np.ndarray:
        """The weights of the first `len(prior)` experts, which sum to 1.

        Each call takes a few more steps of exponentiated gradient, regularised towards the prior.
        """
        logits, products = self._logits[: len(prior)], self._products[: len(prior), : len(prior)]
        trust = self._outcomes / (self._outcomes + PRIOR_OUTCOMES) / TEMPERATURE
        for _ in range(ITERATIONS):
            weights = _mixture(prior, logits)
            gradient = products @ weights
            error = weights @ gradient + 1e-12
            curvature = trust * max(0, weights @ products.diagonal() / error - 1)
            logits -= (trust * (gradient / error - 1) + logits) / (1.5 + curvature)
            logits[:] = (logits - logits[prior > 0].max()).clip(LEAST_LOGIT, 0)
        return _mixture(prior, logits)


def _mixture(prior: np.ndarray, logits: np.ndarray) -> np.ndarray:
    weights = prior * np.exp(logits)
    return weights / weights.sum()
