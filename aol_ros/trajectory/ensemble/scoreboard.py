"""Tracks recent forecast errors, for the diagnostics and to notice a master that has diverged."""

import numpy as np

from aol_ros.trajectory.ensemble.gate import EXPERTS, PRETRAINED_EXPERT
from aol_ros.trajectory.ensemble.lines import LINES
from aol_ros.trajectory.ensemble.pool import MASTER

MEMORY_S = 30.0  # time constant of the errors that are reported
BRIEF_S = 1.0  # time constant of the errors that decide a rollback
# The master has diverged when its error stays above DIVERGED_RATIO times the best member's for
# DIVERGED_S, measured on at least DIVERGED_OUTCOMES recent outcomes.
DIVERGED_RATIO, DIVERGED_OUTCOMES, DIVERGED_S = 1.5, 100, 1.0
# After a rollback the master is not judged for this long, because the forecasts that it made
# before are still being scored.
GRACE_S = 5.0


class Scoreboard:
    def __init__(self, members: int) -> None:
        self._errors, self._brief = np.zeros(EXPERTS), np.zeros(members)
        self._published = self._outcomes = self._scored_at = self._sound_at = 0.0

    def add(
        self, published: float, experts: np.ndarray, members: np.ndarray, outcomes: int, now: float
    ) -> None:
        """Add the summed errors on new outcomes: published, of each expert, and of each member."""
        kept, briefly = np.exp((self._scored_at - now) / np.array([MEMORY_S, BRIEF_S]))
        self._published = kept * self._published + published
        self._errors = kept * self._errors + experts
        self._outcomes = briefly * self._outcomes + outcomes
        self._brief = briefly * self._brief + members
        self._scored_at = now

    def inherit(self, member: int, source: int) -> None:
        """Give a new copy of `source` its errors, so that it does not start out looking best."""
        self._brief[member] = self._brief[source]

    def rollback_target(self, members: int) -> int | None:
        """The member to roll the master back to, if it has diverged."""
        errors, now = self._brief[:members], self._scored_at
        if errors[MASTER] <= DIVERGED_RATIO * errors.min() or self._outcomes < DIVERGED_OUTCOMES:
            self._sound_at = max(self._sound_at, now)
        if now - self._sound_at < DIVERGED_S:
            return None
        self._sound_at = now + GRACE_S
        return int(errors.argmin())

    @property
    def over_line(self) -> float | None:
        """The published error divided by the best straight line's; None if that is zero."""
        return self._over(self._errors[:LINES].min())

    @property
    def over_pretrained(self) -> float | None:
        """The published error divided by the pretrained network's; None if that is zero."""
        return self._over(self._errors[PRETRAINED_EXPERT])

    def _over(self, error: float) -> float | None:
        return float(self._published / error) if error > 1e-6 else None
