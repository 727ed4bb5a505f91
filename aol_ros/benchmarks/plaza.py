"""A crowd of any size before a fixed camera, for measuring speed and endurance."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from aol_ros.common.clock import NS_PER_S
from aol_ros.common.sizes import ImageSize
from aol_ros.people.detections import Detections
from aol_ros.recordings.shots import Shot
from aol_ros.simulation.street import StreetCamera

SIZE = ImageSize(1280, 720)
CAMERA = StreetCamera(SIZE, 800, np.array([0, -1.5, 0]), np.eye(3))
MOUNT = CAMERA.transforms(0)
NEAR, FAR = (-5, 10), (5, 22)  # the corners between which people turn up
JITTER = 0.004  # box heights


def plaza(people: int, fps: float, stay_s: float = 8.0, seed: int = 0) -> Iterator[Shot]:
    """Exactly so many people, who walk in curves and are each replaced by a stranger in time."""
    rng = np.random.default_rng(seed)
    ids, born = np.arange(people), -rng.uniform(0, stay_s, people)
    traits = _traits(people, rng)
    for frame in count():
        time, stamp_ns = frame / fps, NS_PER_S + round(frame * NS_PER_S / fps)
        if (gone := np.flatnonzero(time - born > stay_s)).size:
            ids[gone], born[gone] = ids.max() + 1 + np.arange(len(gone)), time
            traits[gone] = _traits(len(gone), rng)
        x, z, height, radius, phase, speed = traits.T
        angle = phase + speed / radius * (time - born)
        middles = np.column_stack(
            [x + radius * np.cos(angle), -height / 2, z + radius * np.sin(angle)]
        )
        optical = CAMERA.to_optical(middles)
        sizes = CAMERA.focal * np.column_stack([height / 3, height]) / optical[:, 2:]
        boxes = np.hstack([CAMERA.to_pixels(optical), sizes])
        boxes += JITTER * sizes[:, 1:] * rng.standard_normal(boxes.shape)
        found = Detections(stamp_ns, tuple(map(str, ids.tolist())), boxes, np.ones(people))
        yield Shot(found, None, CAMERA.lens, [replace(t, stamp_ns=stamp_ns) for t in MOUNT])


def _traits(people: int, rng: np.random.Generator) -> np.ndarray:
    """The centre of a circle, a height, the circle's radius, a place on it and a speed."""
    low, high = (*NEAR, 1.6, 1.5, 0, -1.5), (*FAR, 1.9, 4, 2 * np.pi, 1.5)
    return rng.uniform(low, high, (people, len(low)))
