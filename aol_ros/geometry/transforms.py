"""A buffer of TF's transforms that needs no ROS, so that nodes and offline runs agree."""

from bisect import bisect_left
from collections import deque
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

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
        rotation = Rotation.from_matrix(matrix[:3, :3]).as_quat()
        return cls(stamp_ns, parent, child, tuple(matrix[:3, 3]), tuple(rotation), static)

    @cached_property
    def matrix(self) -> np.ndarray:
        return _matrix(Rotation.from_quat(self.rotation), self.translation)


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
        ends = [np.eye(4), np.eye(4)]
        for side, frames in enumerate((up_target, up_source)):
            for frame in frames[: frames.index(common)]:
                if (link := _at(self._samples[frame], stamp_ns)) is None:
                    return None
                ends[side] = link @ ends[side]
        return np.linalg.solve(*ends)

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
    rotation = Rotation.from_quat(start.rotation)
    turn = rotation.inv() * Rotation.from_quat(end.rotation)
    shift = share * np.subtract(end.translation, start.translation)
    return _matrix(
        rotation * Rotation.from_rotvec(share * turn.as_rotvec()), start.translation + shift
    )


def _matrix(rotation: Rotation, translation: ArrayLike) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation.as_matrix(), translation
    return matrix


def _stamp(transform: Transform) -> int:
    return transform.stamp_ns
