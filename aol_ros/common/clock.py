"""Time as a stream's stamps tell it, and the one rule for stamps that go back."""

from typing import Any

NS_PER_S = 1_000_000_000
SHORTEST_STEP_NS = NS_PER_S // 1000  # bounds the rows of a table of tracks
LATE_S = 0.5
ROUNDING_S = 1e-6  # stamps are rounded to nanoseconds; sums and differences of seconds are not
PAUSE_S = 2  # longer than any gap that a track survives


def nanoseconds(stamp: Any) -> int:
    """Of a stamp that has `sec` and `nanosec`."""
    return int(stamp.sec) * NS_PER_S + int(stamp.nanosec)


def stamp_ns(message: Any) -> int:
    return nanoseconds(message.header.stamp)


def jumped_back(step_s: float) -> bool:
    """Whether the stream has started again, as when a bag loops.

    After a smaller step back, the message is only late, and what came before it still holds.
    """
    return step_s < -LATE_S


class StreamClock:
    """Seconds since the first stamp. It never runs backwards, and skips long gaps."""

    def __init__(self) -> None:
        self.stamp_ns: int | None = None
        self._elapsed_ns = 0

    @property
    def time(self) -> float:
        return self._elapsed_ns / NS_PER_S

    def pause_after(self, other: "StreamClock") -> None:
        """Go on from a time that is a pause later than both clocks'."""
        self._elapsed_ns = max(self._elapsed_ns, other._elapsed_ns) + PAUSE_S * NS_PER_S

    def advance(self, stamp_ns: int) -> bool:
        """False for a message that came late or twice."""
        if self.stamp_ns is not None:
            step_ns, pause_ns = stamp_ns - self.stamp_ns, PAUSE_S * NS_PER_S
            if step_ns < SHORTEST_STEP_NS and not jumped_back(step_ns / NS_PER_S):
                return False
            # A jump either way counts as a pause, which ends every track and keeps what is learned.
            self._elapsed_ns += step_ns if 0 < step_ns < pause_ns else pause_ns
        self.stamp_ns = stamp_ns
        return True
