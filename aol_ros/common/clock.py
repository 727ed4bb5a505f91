"""Time as a stream's stamps tell it."""

NS_PER_S = 1_000_000_000
SHORTEST_STEP_NS = NS_PER_S // 1000  # bounds the rows of a table of tracks
LATE_NS = NS_PER_S // 2  # a stamp further back than this is a new beginning
PAUSE_NS = 2 * NS_PER_S  # longer than any gap that a track survives


class StreamClock:
    """Follows the stamps, but never runs backwards and never leaps far."""

    def __init__(self) -> None:
        self.stamp_ns: int | None = None
        self._elapsed_ns = 0

    @property
    def time(self) -> float:
        return self._elapsed_ns / NS_PER_S

    def advance(self, stamp_ns: int) -> bool:
        """False for a message that came late or twice."""
        if self.stamp_ns is not None:
            step_ns = stamp_ns - self.stamp_ns
            if -LATE_NS <= step_ns < SHORTEST_STEP_NS:
                return False
            # A leap either way (a looping bag, a clock being set) is a pause.
            self._elapsed_ns += step_ns if 0 < step_ns < PAUSE_NS else PAUSE_NS
        self.stamp_ns = stamp_ns
        return True

    def pause(self) -> None:
        """Ends every track."""
        self._elapsed_ns += PAUSE_NS
