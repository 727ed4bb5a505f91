"""95% intervals for figures over samples that are not independent.

One person's samples are alike, and so are everyone's while the camera turns. So the bootstrap draws
whole people, and whole stretches of time. The two variances are added, less the part that both hold
(two-way clustering). Student's t allows for how few people or stretches there are.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

RESAMPLES, AT_ONCE = 2000, 100
STRETCH_HORIZONS = 3  # the shortest stretch; a shorter one would share outcomes with the next
ENOUGH_STRETCHES = 30  # beyond these, longer stretches serve better than more
# What people share for about a horizon spills into the next stretch, and a third of it is not seen.
SPILL = 1.5
# With fewer than these, an interval is not given.
LEAST_PEOPLE, LEAST_STRETCHES = 8, 6


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float] | None
    # How many of equal weight the samples are worth. One who stays for long counts as one.
    people: float
    stretches: float


def stretches_of(times: np.ndarray, horizon: float) -> np.ndarray:
    """The number of each sample's stretch of time."""
    shortest = (times - times.min()) // (STRETCH_HORIZONS * horizon)
    occupied, numbers = np.unique(shortest, return_inverse=True)
    return numbers // max(1, len(occupied) // ENOUGH_STRETCHES)


def resampled_sums(groups: np.ndarray, values: np.ndarray, resamples: int) -> np.ndarray:
    """(resamples, k) the sums of `values` (k, n), when whole groups are drawn with replacement."""
    totals = np.column_stack([np.bincount(groups, each) for each in values])
    rng, chances = np.random.default_rng(0), np.full(len(totals), 1 / len(totals))
    draws = (rng.multinomial(len(totals), chances, AT_ONCE) for _ in range(resamples // AT_ONCE))
    return np.vstack([each @ totals for each in draws])


class Clusters:
    """Of samples, given the number of each one's person and of its stretch."""

    def __init__(self, people: np.ndarray, stretches: np.ndarray) -> None:
        both = people * (stretches.max() + 1) + stretches
        self._groups = [np.unique(x, return_inverse=True)[1] for x in (people, stretches, both)]

    def ratio(self, errors: np.ndarray, others: np.ndarray) -> Estimate:
        """Of the means of two methods' errors, above zero, on the same samples."""
        ratio, worth = float(errors.sum() / others.sum()), self._worth(errors + others)
        if not _enough(worth):
            return Estimate(ratio, None, *worth[:2])
        sums = (resampled_sums(g, np.array([errors, others]), RESAMPLES) for g in self._groups)
        variance = _combined([np.log(each[:, 0] / each[:, 1]).var() for each in sums], worth)
        factor = float(np.exp(_quantile(worth) * np.sqrt(variance)))
        return Estimate(ratio, (ratio / factor, ratio * factor), *worth[:2])

    def share(self, held: np.ndarray) -> Estimate:
        """The mean of values from 0 to 1."""
        ones = np.ones(len(held))
        share, worth = float(held.mean()), self._worth(ones)
        if not _enough(worth):
            return Estimate(share, None, *worth[:2])
        sums = (resampled_sums(g, np.array([held, ones]), RESAMPLES) for g in self._groups)
        variance = _combined([(each[:, 0] / each[:, 1]).var() for each in sums], worth)
        # Wilson's interval, for as many independent outcomes as would vary this much. It leans
        # away from 100%, and has a width even when every outcome was held.
        inverse_count = variance / (share * (1 - share)) if 0 < share < 1 else 1 / worth[2]
        pull = _quantile(worth) ** 2 * inverse_count
        reach = float(np.sqrt(pull * share * (1 - share) + pull**2 / 4))
        low, high = ((share + pull / 2 + each) / (1 + pull) for each in (-reach, reach))
        return Estimate(share, (max(low, 0.0), min(high, 1.0)), *worth[:2])

    def _worth(self, weights: np.ndarray) -> list[float]:
        """Kish's effective number of people, of stretches, and of people within stretches."""
        totals = (np.bincount(groups, weights) for groups in self._groups)
        return [round(float(each.sum() ** 2 / (each @ each)), 6) for each in totals]


def _enough(worth: list[float]) -> bool:
    return worth[0] >= LEAST_PEOPLE and worth[1] >= LEAST_STRETCHES


def _combined(variances: list[float], worth: list[float]) -> float:
    # A bootstrap of n groups finds only (n - 1) / n of the variance.
    people, stretches, both = (v * n / (n - 1) for v, n in zip(variances, worth, strict=True))
    return float(max(people + SPILL * max(stretches - both, 0), stretches))


def _quantile(worth: list[float]) -> float:
    return float(stdtrit(min(worth[:2]) - 1, 0.975))
