"""How the published forecasts have fared lately against a straight line."""

import numpy as np

from aol_ros.trajectory.lines import LINES

MEMORY_S = 30.0


class Scoreboard:
    def __init__(self) -> None:
        self._errors = np.zeros(1 + LINES)
        self._scored_at = 0.0

    def add(self, published: float, lines: np.ndarray, now: float) -> None:
        """Sums of distances over the same outcomes."""
        self._errors *= np.exp((self._scored_at - now) / MEMORY_S)
        self._errors += (published, *lines)
        self._scored_at = now

    @property
    def ratio(self) -> float | None:
        """To whichever line has been best; None until a line has missed."""
        line = self._errors[1:].min()
        return float(self._errors[0] / line) if line > 1e-6 else None
