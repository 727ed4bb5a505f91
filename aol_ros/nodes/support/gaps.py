"""Keeps a thread's work in the gaps between messages, for it would hold the GIL against them."""

from collections import deque
from statistics import median
from threading import Event
from time import monotonic

LONGEST_WAIT_S = 0.2  # for a message that was expected, and does not come
COST_MEMORY = 0.9  # the share of a long step's time that is still feared a step later


class Gaps:
    def __init__(self) -> None:
        self._answered = Event()
        self._periods: deque[float] = deque(maxlen=9)
        self._arrived_at = self._next_at = self._resumed_at = 0.0
        self._cost = 0.0  # seconds per step

    def answered(self, arrived_at: float) -> None:
        """A gap begins: the message that came at this time is dealt with."""
        self._periods.append(arrived_at - self._arrived_at)
        self._arrived_at, self._next_at = arrived_at, arrived_at + median(self._periods)
        self._answered.set()

    def begin(self) -> None:
        """For the thread, before its first step. Each gap gets one, however long it takes."""
        self._resumed_at = monotonic()

    def between_steps(self) -> None:
        """Waits for the next gap, if another step would not fit into this one."""
        now = monotonic()
        self._cost = max(now - self._resumed_at, COST_MEMORY * self._cost)
        if -LONGEST_WAIT_S < self._next_at - now < self._cost:
            self._answered.clear()
            self._answered.wait(LONGEST_WAIT_S)
        self._resumed_at = monotonic()
