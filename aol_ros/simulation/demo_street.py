"""The street that `aol demo` shows."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from aol_ros.common.clock import NS_PER_S
from aol_ros.common.sizes import ImageSize
from aol_ros.recordings.shots import Shot
from aol_ros.simulation.camera_shake import Shake
from aol_ros.simulation.rendering import render
from aol_ros.simulation.street import CameraMode, Street
from aol_ros.simulation.tracker_noise import TrackerNoise

FPS = 15
SIZE = ImageSize(960, 540)


def demo_shots(count: int, seed: int) -> Iterator[Shot]:
    """Carried at a walk, then turned and set down, then driven."""
    rng = np.random.default_rng(seed)
    street = Street(
        contexts=[
            CameraMode(1.2, 0.0, Shake(rng, wander=0.05, gait=0.008, tremor=0.001)),
            CameraMode(0.0, 0.3, Shake.fixed(rng)),
            CameraMode(2.5, -0.1, Shake(rng, wander=0.03, gait=0, tremor=0.002)),
        ],
        context_seconds=10,
        fps=FPS,
        size=SIZE,
        focal=800,
        camera_height=1.9,
        people=16,
        depth=28,
        pitch=-0.06,
    )
    tracker = TrackerNoise(rng, crop_to=SIZE)
    for moment in islice(street.moments(rng, start_ns=NS_PER_S), count):
        people, camera = tracker(moment.people.select(moment.visible)), moment.camera
        yield Shot(people, render(moment), camera.lens, camera.transforms(people.stamp_ns))
