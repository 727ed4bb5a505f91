"""The errors that labelling tools, detectors and trackers leave in a whole track."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from aol_ros.simulation.camera_shake import log_uniform

IDS_EACH = 1000  # one person's fragments have ids of their own


@dataclass(frozen=True)
class TrackStyle:
    """Errors are in the person's heights, so that one style serves pixels and metres."""

    drift: float  # error that lasts for a while
    drift_time: float  # seconds
    jitter: float  # fresh error in every frame
    keyframe_time: float  # seconds between labels that are joined by straight lines; 0 for none
    filter_time: float  # seconds over which a tracker smooths; 0 for none
    mishap_rate: float  # per second: of gaps, of lost ids, and of jumps to a wrong place

    @classmethod
    def random(cls, rng: np.random.Generator) -> "TrackStyle":
        labelled = rng.random() < 0.35
        level = log_uniform(rng, 0.001 if labelled else 0.002, 0.04)
        return cls(
            drift=level,
            drift_time=log_uniform(rng, 0.08, 0.8),
            jitter=level * log_uniform(rng, 0.1, 1.2),
            keyframe_time=labelled * log_uniform(rng, 0.15, 1.5),
            filter_time=(not labelled and rng.random() < 0.4) * log_uniform(rng, 0.05, 0.3),
            mishap_rate=(not labelled) * log_uniform(rng, 0.01, 0.3),
        )

    def distort(
        self, values: np.ndarray, heights: np.ndarray | float, fps: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Of one person's values (frames, coordinates)."""
        frames = np.arange(len(values))
        errors = self.drift * wandering(rng.standard_t(4, values.shape), self.drift_time * fps)
        errors += self.jitter * rng.standard_normal(values.shape)
        errors *= rng.lognormal(0, 0.4)
        for start in np.flatnonzero(rng.random(len(values)) < self.mishap_rate / fps):
            end = start + 1 + int(rng.exponential(0.6) * fps)
            errors[start:end] += rng.normal(0, 6 * self.drift, values.shape[1])
        values = values + heights * errors
        if self.keyframe_time:
            usual = self.keyframe_time * fps * rng.lognormal(0, 0.4)
            keys = np.r_[0, (1 + rng.gamma(3, usual / 3, len(frames))).astype(int).cumsum()]
            keys = np.unique(keys.clip(max=frames[-1]))
            return np.column_stack([np.interp(frames, keys, axis) for axis in values[keys].T])
        if self.filter_time:  # a constant-velocity Kalman filter, once it has settled
            pole = np.exp(-1 / (self.filter_time * fps))
            gains = [1 - pole**2, 2 * pole * (pole - 1)], [1, -2 * pole, pole**2]
            return values[0] + lfilter(*gains, values - values[0], axis=0)
        return values

    def fragments(self, count: int, fps: float, rng: np.random.Generator) -> np.ndarray:
        """For each frame, how often the id has been lost so far; -1 where the person is missed."""
        lost, missed = rng.random((2, count)) < self.mishap_rate / fps * np.c_[[0.4, 1]]
        parts = lost.cumsum()
        for start in np.flatnonzero(missed):
            parts[start : start + 1 + int(rng.exponential(0.15) * fps)] = -1
        return parts


def wandering(noise: np.ndarray, frames: float) -> np.ndarray:
    """The noise, smoothed so that it stays alike for so many frames."""
    kept = np.exp(-1 / frames)
    return lfilter([np.sqrt(1 - kept**2)], [1, -kept], noise, axis=0, zi=kept * noise[-1:])[0]
