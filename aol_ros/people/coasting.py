"""Finds boxes that an upstream tracker extrapolated while its detector saw nobody there."""

import numpy as np

from aol_ros.people.detections import Detections

FRESH_SCORES = 4  # in a row, before a repeated one is no coincidence
SATURATED = 0.99


class Coasting:
    """Such a box has a score of zero, which `min_confidence` covers, or repeats the last one."""

    def __init__(self) -> None:
        self._scores: dict[str, tuple[float, int]] = {}  # the last, and how many had differed

    def __call__(self, people: Detections) -> np.ndarray:
        before, self._scores = self._scores, {}
        coasted = []
        for name, score in zip(people.ids, people.scores.tolist(), strict=True):
            last, fresh = before.get(name, (None, 0))
            coasted.append(score == last and fresh >= FRESH_SCORES and score < SATURATED)
            self._scores[name] = score, fresh if coasted[-1] else (fresh + 1) * (score != last)
        return np.array(coasted, dtype=bool)
