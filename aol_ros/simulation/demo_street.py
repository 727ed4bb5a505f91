"""The street that `aol demo` shows."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy.spatial.transform import Rotation

from aol_ros.common.clock import NS_PER_S
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.transforms import Transform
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
        transforms = _turned_with_camera(*camera.transforms(people.stamp_ns))
        yield Shot(people, render(moment), camera.lens, transforms)


def _turned_with_camera(base: Transform, mount: Transform) -> list[Transform]:
    """The same camera on a robot that faces where it looks, so that RViz's view turns with it."""
    turn, ahead = np.eye(4), mount.matrix[:, 2]
    turn[:3, :3] = Rotation.from_rotvec((0, 0, np.arctan2(ahead[1], ahead[0]))).as_matrix()
    return [
        Transform.of(base.stamp_ns, base.parent, base.child, base.matrix @ turn),
        Transform.of(mount.stamp_ns, mount.parent, mount.child, turn.T @ mount.matrix),
    ]
