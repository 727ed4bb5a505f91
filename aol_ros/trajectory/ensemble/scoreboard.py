"""How the published forecasts, the master's and the other experts' have fared lately."""

import numpy as np

from aol_ros.trajectory.ensemble.ensemble import PRETRAINED
from aol_ros.trajectory.ensemble.mixture import LINES
from aol_ros.trajectory.ensemble.pool import MASTER

MEMORY_S, BRIEF_S = 30.0, 1.0
# A master has diverged once a member has had so much less error, in enough outcomes, for so long.
DIVERGED_RATIO, DIVERGED_OUTCOMES, DIVERGED_S = 1.5, 100, 1.0
GRACE_S = 5.0  # until the forecasts made before a rollback have played out


class Scoreboard:
    def __init__(self, experts: int) -> None:
        self._errors, self._brief = np.zeros((2, experts))
        self._published = self._outcomes = self._scored_at = self._sound_at = 0.0

    def add(self, published: float, experts: np.ndarray, outcomes: int, now: float) -> None:
        """Sums of distances over the same outcomes."""
        kept, briefly = np.exp((self._scored_at - now) / np.array([MEMORY_S, BRIEF_S]))
        self._published, self._errors = (
            kept * self._published + published,
            kept * self._errors + experts,
        )
        self._outcomes, self._brief = (
            briefly * self._outcomes + outcomes,
            briefly * self._brief + experts,
        )
        self._scored_at = now

    def inherit(self, expert: int, source: int) -> None:
        self._brief[expert] = self._brief[source]

    def rollback_target(self, members: int) -> int | None:
        """The member to roll the master back to, if it has diverged."""
        errors, now = self._brief[LINES:][:members], self._scored_at
        if errors[MASTER] <= DIVERGED_RATIO * errors.min() or self._outcomes < DIVERGED_OUTCOMES:
            self._sound_at = max(self._sound_at, now)
        if now - self._sound_at < DIVERGED_S:
            return None
        self._sound_at = now + GRACE_S
        return int(errors.argmin())

    @property
    def over_line(self) -> float | None:
        """The published error over that of whichever line has been best."""
        return self._over(self._errors[:LINES].min())

    @property
    def over_pretrained(self) -> float | None:
        """The same over the error of the member that keeps the pretrained weights."""
        return self._over(self._errors[LINES + PRETRAINED :][:1].sum())

    def _over(self, error: float) -> float | None:
        return float(self._published / error) if error > 1e-6 else None
