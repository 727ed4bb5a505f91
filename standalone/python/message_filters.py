"""The part of ROS's message_filters that aol_ros uses, for machines without ROS."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any


class SimpleFilter:
    def __init__(self) -> None:
        self._callbacks: list[Callable[..., None]] = []

    def registerCallback(self, callback: Callable[..., None]) -> None:
        self._callbacks.append(callback)

    def signalMessage(self, *messages: Any) -> None:
        for callback in self._callbacks:
            callback(*messages)


class ApproximateTimeSynchronizer(SimpleFilter):
    """Pairs the messages of two filters. Like upstream's, a full queue drops its oldest stamp."""

    def __init__(self, fs: Sequence[SimpleFilter], queue_size: int, slop: float) -> None:
        super().__init__()
        self._queue_size = queue_size
        self._slop_ns = slop * 1e9
        self._queues: tuple[dict[int, Any], ...] = ({}, {})
        for side, source in zip((0, 1), fs, strict=True):
            source.registerCallback(partial(self._add, side))

    def _add(self, side: int, message: Any) -> None:
        mine, other = self._queues[side], self._queues[1 - side]
        stamp = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
        mine[stamp] = message
        if len(mine) > self._queue_size:
            del mine[min(mine)]
        nearest = min(other, key=lambda candidate: abs(candidate - stamp), default=None)
        if stamp in mine and nearest is not None and abs(nearest - stamp) < self._slop_ns:
            pair = [mine.pop(stamp), other.pop(nearest)]
            self.signalMessage(*(reversed(pair) if side else pair))
