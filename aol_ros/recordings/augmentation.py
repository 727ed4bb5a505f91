"""Variety for pretraining: recordings as other cameras and trackers would have seen them."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from aol_ros.recordings.camera_shake import Shake
from aol_ros.recordings.simulator import Street
from aol_ros.recordings.tracker_noise import TrackerNoise
from aol_ros.trajectory.detections import NS_PER_S, Detections, ImageSize

SLOWEST_FPS = 7
STREET_SECONDS = 20


def shaken(
    frames: Sequence[Detections], fps: float, size: ImageSize, rng: np.random.Generator
) -> list[Detections]:
    """The recording at a lower rate, from a less steady camera, through a noisier tracker."""
    shake = (Shake.carried if rng.random() < 0.6 else Shake.wheeled)(rng)
    noise = TrackerNoise.random(rng, size)
    stride = int(rng.integers(1, max(1, int(fps / SLOWEST_FPS)), endpoint=True))
    focal = 0.7 * max(size)
    variant = []
    for frame in frames[::stride]:
        yaw, pitch, _ = shake.angles((frame.stamp_ns - frames[0].stamp_ns) / NS_PER_S)
        boxes = frame.boxes + focal * np.array([yaw, pitch, 0, 0])
        variant.append(noise(Detections(frame.stamp_ns, frame.ids, boxes, frame.scores)))
    return variant


def random_street(rng: np.random.Generator) -> tuple[list[Detections], ImageSize]:
    """A tracker's output on a new simulated street."""
    street = Street.random(rng)
    noise = TrackerNoise.random(rng, street.size)
    moments = islice(street.moments(rng), round(STREET_SECONDS * street.fps))
    return [noise(moment.people.select(moment.visible)) for moment in moments], street.size
