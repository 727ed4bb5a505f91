"""Makes exact boxes look like a real tracker's output."""

from dataclasses import dataclass

import numpy as np

from aol_ros.common.clock import NS_PER_S
from aol_ros.common.sizes import ImageSize
from aol_ros.people.detections import Detections
from aol_ros.simulation.camera_shake import log_uniform


@dataclass
class TrackerNoise:
    rng: np.random.Generator
    jitter: float = 0.004  # fresh error in every frame, in box heights
    drift: float = 0.01  # error that lasts for a while, in box heights
    drift_time: float = 0.3  # seconds
    miss_rate: float = 0.01
    crop_to: ImageSize | None = None  # most detectors stop a box at the image's edge

    def __post_init__(self) -> None:
        self._offsets: dict[str, np.ndarray] = {}
        self._stamp_ns = 0

    @classmethod
    def random(cls, rng: np.random.Generator, size: ImageSize) -> "TrackerNoise":
        """Anything from smooth labels to a poor detector."""
        level = log_uniform(rng, 0.001, 0.03)
        return cls(
            rng,
            jitter=level * log_uniform(rng, 0.05, 1),
            drift=level,
            drift_time=log_uniform(rng, 0.1, 0.8),
            miss_rate=level,
            crop_to=size if rng.random() < 0.6 else None,
        )

    def __call__(self, exact: Detections) -> Detections:
        count = len(exact.ids)
        kept = np.exp(-abs(exact.stamp_ns - self._stamp_ns) / NS_PER_S / self.drift_time)
        before = np.reshape([self._offsets.get(name, np.zeros(4)) for name in exact.ids], (-1, 4))
        # Heavy tails: now and then a box swallows a neighbour or loses the legs.
        offsets = kept * before + np.sqrt(1 - kept**2) * self.rng.standard_t(3, (count, 4))
        self._offsets, self._stamp_ns = dict(zip(exact.ids, offsets, strict=True)), exact.stamp_ns

        error = self.drift * offsets + self.jitter * self.rng.standard_normal((count, 4))
        error = error * exact.boxes[:, 3:]
        low = exact.boxes[:, :2] - exact.boxes[:, 2:] / 2 + error[:, :2]
        high = exact.boxes[:, :2] + exact.boxes[:, 2:] / 2 + error[:, 2:]
        if self.crop_to:
            low, high = low.clip(0, self.crop_to), high.clip(0, self.crop_to)
        boxes = np.hstack([(low + high) / 2, high - low])
        found = (self.rng.random(count) > self.miss_rate) & (boxes[:, 2:] > 2).all(axis=1)
        return Detections(exact.stamp_ns, exact.ids, boxes, exact.scores).select(found)
