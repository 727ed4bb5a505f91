"""Weighs experts by the errors that have been observed."""

from typing import NamedTuple

import numpy as np

TEMPERATURE = 0.04  # the share of the error that must be saved to outweigh the prior e-fold
DOUBT = 400  # outcomes; with fewer than this to go by, the blend stays near its prior
ITERATIONS = 4  # per frame, each going on from the last
LATEST_S = 1.0
USUAL_REGRET = 1.15  # by chance alone, the luckiest expert does this much better than the blend
FORGETTING = 40.0  # per second, for each further unit of that ratio
LEAST_LOGIT = -15.0  # from which an expert can still come back within a few frames


class ExpertErrors(NamedTuple):
    """How earlier forecasts of one frame's outcomes turned out."""

    misses: np.ndarray  # (outcomes, experts, 2)
    errors: np.ndarray  # (experts,) the sums of their lengths
    published: np.ndarray  # (outcomes, 2) the misses of the blend
    steps: np.ndarray  # (outcomes,) how far ahead they were forecast


class Blend:
    """Finds the mixture that would have had the least error lately.

    Experts who err in opposite directions are worth more together, so this keeps the products of
    their misses, not their errors alone.
    """

    def __init__(self, experts: int) -> None:
        self._products = np.zeros((experts, experts))
        self._outcomes = self._scored_at = 0.0
        self._logits = np.zeros(experts)
        self._latest = np.zeros(experts + 1)  # errors, ending with those of what was published

    def score(self, evidence: ExpertErrors, now: float, memory: float) -> None:
        misses, errors, published, steps = evidence
        elapsed, distances = now - self._scored_at, np.hypot(*published.T)
        self._latest = np.exp(-elapsed / LATEST_S) * self._latest + np.r_[errors, distances.sum()]
        # An expert who is suddenly far better than the blend means that the place has changed.
        surprise = max(0, self._latest[-1] / (self._latest.min() + 1e-9) - USUAL_REGRET)
        fading = np.exp(-elapsed * (1 / memory + FORGETTING * surprise))
        # Divided by the distance, squares sum like distances, and an id switch counts for little.
        scales = np.sqrt((distances + 0.3 * distances.mean() + 1e-6) * (steps + 1))
        scaled = misses.reshape(len(misses), -1) / scales[:, None]
        products = scaled.T @ scaled
        self._products = fading * self._products + products[::2, ::2] + products[1::2, 1::2]
        self._outcomes = np.exp(-elapsed / memory) * self._outcomes + len(misses)
        self._scored_at = now

    def inherit(self, expert: int, source: int) -> None:
        self._products[expert] = self._products[source]
        self._products[:, expert] = self._products[:, source]
        self._logits[expert] = self._logits[source]
        self._latest[expert] = self._latest[source]

    def distances(self) -> np.ndarray:
        """How differently each two experts have forecast lately."""
        own = self._products.diagonal()
        return np.sqrt((own[:, None] + own - 2 * self._products).clip(min=0))

    def weights(self, prior: np.ndarray) -> np.ndarray:
        """For the first `len(prior)` experts, by mirror descent with a pull towards the prior."""
        logits, products = self._logits[: len(prior)], self._products[: len(prior), : len(prior)]
        trust = self._outcomes / (self._outcomes + DOUBT) / TEMPERATURE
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
