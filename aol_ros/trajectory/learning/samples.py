"""Training samples: a window, and as much of its future as has been observed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aol_ros.trajectory.space import Space


@dataclass(frozen=True)
class Samples:
    windows: np.ndarray  # (n, history, channels)
    futures: np.ndarray  # (n, horizon, dims + 1) offsets from the latest state, and a weight

    @classmethod
    def blank(cls, space: Space, count: int = 0) -> "Samples":
        return cls(
            np.zeros((count, len(space.past), space.channels), dtype=np.float32),
            np.zeros((count, len(space.ahead), space.dims + 1), dtype=np.float32),
        )

    @classmethod
    def join(cls, parts: Sequence["Samples"]) -> "Samples":
        return cls(
            np.concatenate([part.windows for part in parts]),
            np.concatenate([part.futures for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.windows)

    def __getitem__(self, rows: np.ndarray | slice) -> "Samples":
        return Samples(self.windows[rows], self.futures[rows])

    def draw(self, count: int, rng: np.random.Generator) -> "Samples":
        return self[rng.integers(len(self), size=count)]

    def half_mirrored(self, space: Space) -> "Samples":
        """A copy, with every other sample flipped left to right."""
        batch = Samples(self.windows.copy(), self.futures.copy())
        batch.windows[::2] = space.mirrored(batch.windows[::2])
        batch.futures[::2, :, 0] *= -1
        return batch


class Replay:
    """The replay memory: a ring buffer of the latest samples."""

    def __init__(self, space: Space, capacity: int) -> None:
        self._ring = Samples.blank(space, capacity)
        # Writing makes the system allocate the pages now, so memory does not grow as it fills.
        self._ring.windows[:] = self._ring.futures[:] = 0
        self._written = 0

    def __len__(self) -> int:
        return min(self._written, len(self._ring))

    def add(self, samples: Samples) -> None:
        samples = samples[-len(self._ring) :]
        rows = (self._written + np.arange(len(samples))) % len(self._ring)
        self._ring.windows[rows] = samples.windows
        self._ring.futures[rows] = samples.futures
        self._written += len(samples)

    def draw(self, count: int, rng: np.random.Generator) -> Samples:
        return self._ring[: len(self)].draw(count, rng)
