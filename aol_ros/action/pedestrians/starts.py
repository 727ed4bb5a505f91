"""Remembers which way people have set off at each spot, as they do across a road.

A first small move that way is then likelier to be a start, and a sway to the side less likely.
"""

import numpy as np
from scipy.special import i0

from aol_ros.action.pedestrians.history import Past

KEPT = 500
REACH_M = 2.0  # a start says little about spots that are further away
CONCENTRATION = 3.0  # of a von Mises kernel, about 35 degrees wide
PRIOR_STARTS = 1.0  # in no particular direction
LEAST_RATIO = 0.2  # some people go their own way, and must not be missed
FIRST_MOVE_STEP, HEADING_STEP = 2, 5


class StartMemory:
    def __init__(self) -> None:
        self._places, self._headings = np.empty(0, complex), np.empty(0, complex)

    def remember(self, past: Past) -> None:
        """Of people with positions, who have just got under way."""
        path = past.travels @ (1, 1j)
        self._places = np.r_[self._places, path[:, HEADING_STEP]][-KEPT:]
        self._headings = np.r_[self._headings, _headings(path, HEADING_STEP)][-KEPT:]

    def likelihood_ratios(self, past: Past) -> np.ndarray:
        """Of each person's latest direction: in a start here, over by chance. 1 at a new spot."""
        path = past.travels @ (1, 1j)
        weights = np.exp(-((np.abs(path[:, :1] - self._places) / REACH_M) ** 2) / 2)
        agreements = (_headings(path, FIRST_MOVE_STEP)[:, None] / self._headings).real
        densities = np.exp(CONCENTRATION * agreements) / i0(CONCENTRATION)
        ratios = ((weights * densities).sum(1) + PRIOR_STARTS) / (weights.sum(1) + PRIOR_STARTS)
        return LEAST_RATIO + (1 - LEAST_RATIO) * ratios


def _headings(path: np.ndarray, step: int) -> np.ndarray:
    return np.exp(1j * np.angle(path[:, 0] - path[:, step]))
