"""Training samples: a window, and as much of its future as has been observed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aol_ros.trajectory.windows import CHANNELS, HORIZON_STEPS, PAST_S, X_CHANNELS


@dataclass(frozen=True)
class Samples:
    windows: np.ndarray  # (n, history, channels)
    futures: np.ndarray  # (n, horizon, 4) offsets from the latest box; NaN where not observed

    @classmethod
    def blank(cls, count: int = 0) -> "Samples":
        return cls(
            np.zeros((count, len(PAST_S), CHANNELS), dtype=np.float32),
            np.zeros((count, HORIZON_STEPS, 4), dtype=np.float32),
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

    def labelled(self) -> np.ndarray:
        """Which samples have at least one observed step."""
        return np.isfinite(self.futures[..., 0]).any(axis=1)

    def draw(self, count: int, rng: np.random.Generator) -> "Samples":
        """A random batch, about half of it flipped left to right."""
        batch = self[rng.integers(len(self), size=count)]
        sign = rng.choice([-1, 1], size=(count, 1))
        for channel in X_CHANNELS:
            batch.windows[..., channel] *= sign
        batch.futures[..., 0] *= sign
        return batch


class Replay:
    """The latest samples, in a ring."""

    def __init__(self, capacity: int) -> None:
        self._ring = Samples.blank(capacity)
        self._written = 0

    def add(self, samples: Samples) -> None:
        samples = samples[-len(self._ring) :]
        rows = (self._written + np.arange(len(samples))) % len(self._ring)
        self._ring.windows[rows] = samples.windows
        self._ring.futures[rows] = samples.futures
        self._written += len(samples)

    @property
    def samples(self) -> Samples:
        return self._ring[: self._written]
