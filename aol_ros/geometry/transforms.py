"""A buffer of TF's transforms that needs no ROS, so that nodes and offline runs agree."""

from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import atan2, dist, hypot, sin

import numpy as np

from aol_ros.common.clock import NS_PER_S, jumped_back
from aol_ros.common.notices import Notice

MEMORY_NS = 10 * NS_PER_S
SAMPLES_KEPT = 2000  # of each frame
FRAMES_KEPT = 1000
# Nothing waits for TF, so a transform that is still on its way is extrapolated from the last ones.
# It may be late by this much, on top of the usual time between them.
GRACE_NS = NS_PER_S // 4
VELOCITY_SPAN_NS = NS_PER_S // 25
LONGEST_INTERPOLATION_NS = 2 * NS_PER_S
IDENTITY = np.eye(4)


@dataclass(frozen=True)
class Transform:
    """Where `child` is in `parent`."""

    stamp_ns: int
    parent: str
    child: str
    translation: tuple[float, ...]
    rotation: tuple[float, ...]  # x, y, z, w
    static: bool = False

    @classmethod
    def of(
        cls, stamp_ns: int, parent: str, child: str, matrix: np.ndarray, static: bool = False
    ) -> "Transform":
        from scipy.spatial.transform import Rotation  # slow to import, and no node needs it

        rotation = Rotation.from_matrix(matrix[:3, :3]).as_quat()
        return cls(stamp_ns, parent, child, tuple(matrix[:3, 3]), tuple(rotation), static)

    @cached_property
    def matrix(self) -> np.ndarray:
        return _matrix(self.rotation, self.translation)


class TransformBuffer:
    def __init__(self) -> None:
        self._samples: dict[str, deque[Transform]] = {}  # by child, oldest first

    def add(self, new: Transform) -> Notice | None:
        """Returns what was wrong with it, if anything. One that comes late is put in its place."""
        length = sum(value * value for value in new.rotation)
        finite = abs(length - 1) < 0.1 and all(abs(value) < 1e9 for value in new.translation)
        if not finite or not new.child or new.child == new.parent:
            return Notice.TF_MALFORMED
        if new.child not in self._samples and len(self._samples) >= FRAMES_KEPT:
            del self._samples[min(self._samples, key=self._worth)]
        samples = self._samples.setdefault(new.child, deque(maxlen=SAMPLES_KEPT))
        if samples:
            last = samples[-1]
            if new.static or last.static or new.parent != last.parent:
                samples.clear()
            elif jumped_back((new.stamp_ns - last.stamp_ns) / NS_PER_S):
                self._samples[new.child] = deque([new], maxlen=SAMPLES_KEPT)
                return Notice.TF_JUMP_BACK
            elif new.stamp_ns <= last.stamp_ns:
                index = bisect_left(samples, new.stamp_ns, key=_stamp)
                if samples[index].stamp_ns != new.stamp_ns and len(samples) < SAMPLES_KEPT:
                    samples.insert(index, new)
                return Notice.TF_OUT_OF_ORDER
        samples.append(new)
        while samples[0].stamp_ns < new.stamp_ns - MEMORY_NS:
            samples.popleft()
        return None

    def lookup(self, target: str, source: str, stamp_ns: int) -> np.ndarray | None:
        """(4, 4) from points in `source` to `target`, or None if TF cannot tell."""
        up_target, up_source = self._ancestors(target), self._ancestors(source)
        common = next((frame for frame in up_source if frame in up_target), None)
        if common is None:
            return None
        up, down = (frames[: frames.index(common)] for frames in (up_source, up_target))
        matrix = IDENTITY.copy()
        for frame in (*up, *reversed(down)):
            if (link := _at(self._samples[frame], stamp_ns)) is None:
                return None
            matrix = np.linalg.solve(link, matrix) if frame in down else link @ matrix
        return matrix

    def knows(self, frame: str) -> bool:
        return frame in self._samples

    def _ancestors(self, frame: str) -> list[str]:
        chain = [frame]
        while chain[-1] in self._samples:
            if (parent := self._samples[chain[-1]][-1].parent) in chain:
                break
            chain.append(parent)
        return chain

    def _worth(self, child: str) -> tuple[bool, int]:
        return self._samples[child][-1].static, self._samples[child][-1].stamp_ns


def _at(samples: deque[Transform], stamp_ns: int) -> np.ndarray | None:
    first, last = samples[0], samples[-1]
    if last.static:
        return last.matrix
    period_ns = (last.stamp_ns - first.stamp_ns) // max(1, len(samples) - 1)
    if not first.stamp_ns <= stamp_ns <= last.stamp_ns + min(period_ns, NS_PER_S) + GRACE_NS:
        return None
    if stamp_ns > last.stamp_ns:
        earlier = bisect_left(samples, last.stamp_ns - VELOCITY_SPAN_NS, key=_stamp)
        return _between(samples[max(0, earlier - 1)], last, stamp_ns)
    after = bisect_left(samples, stamp_ns, key=_stamp)
    end = samples[after]
    start = end if end.stamp_ns == stamp_ns else samples[after - 1]
    if end.stamp_ns - start.stamp_ns > LONGEST_INTERPOLATION_NS:
        return None
    return _between(start, end, stamp_ns)


def _between(start: Transform, end: Transform, stamp_ns: int) -> np.ndarray:
    share = (stamp_ns - start.stamp_ns) / ((end.stamp_ns - start.stamp_ns) or np.inf)
    if not share:
        return start.matrix
    shift = [a + share * (b - a) for a, b in zip(start.translation, end.translation, strict=True)]
    return _matrix(_slerp(start.rotation, end.rotation, share), shift)


# These two run for every message, and scipy's Rotation takes ten times as long for one quaternion.


def _slerp(start: Sequence[float], end: Sequence[float], share: float) -> list[float]:
    """At a constant rate of turn, the short way round. The result need not have a length of 1."""
    start, end = _unit(start), _unit(end)
    # A quaternion and its negative are the same rotation.
    end, opposite = sorted((end, [-value for value in end]), key=lambda each: dist(start, each))
    angle = max(2 * atan2(dist(start, end), dist(start, opposite)), 1e-12)
    before, after = sin((1 - share) * angle), sin(share * angle)
    return [before * a + after * b for a, b in zip(start, end, strict=True)]


def _matrix(rotation: Sequence[float], translation: Sequence[float]) -> np.ndarray:
    x, y, z, w = _unit(rotation)
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), translation[0]],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), translation[1]],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), translation[2]],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )


def _unit(quaternion: Sequence[float]) -> list[float]:
    length = hypot(*quaternion)
    return [float(value) / length for value in quaternion]


def _stamp(transform: Transform) -> int:
    return transform.stamp_ns
