"""A street seen from a camera that is carried, driven and set down in turn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from aol_ros.common.clock import NS_PER_S
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.lens import Lens
from aol_ros.geometry.transforms import Transform
from aol_ros.people.detections import Detections
from aol_ros.recordings.shots import BASE, CAMERA, FIXED
from aol_ros.simulation.camera_shake import Shake, log_uniform
from aol_ros.simulation.crowd import Crowd

NEAREST = 1.0  # metres; nobody closer is detected
CHANGE_OVER_S = 2.0
TO_ODOM = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # x along the street, y to the left, z up


@dataclass(frozen=True)
class CameraMode:
    """One way of moving the camera."""

    speed: float  # m/s along the street
    heading: float  # radians to the right of the street
    shake: Shake

    @classmethod
    def random(cls, rng: np.random.Generator) -> "CameraMode":
        kind = rng.random()
        if kind < 0.55:
            return cls(rng.uniform(0.5, 1.6), rng.normal(0, 0.15), Shake.carried(rng))
        if kind < 0.8:
            return cls(log_uniform(rng, 0.5, 7), rng.normal(0, 0.1), Shake.wheeled(rng))
        return cls(0, rng.normal(0, 0.4), Shake.fixed(rng))


@dataclass(frozen=True)
class StreetCamera:
    size: ImageSize
    focal: float  # pixels
    position: np.ndarray  # x right, y down from the ground, z along the street
    rotation: np.ndarray  # world to optical frame

    def to_optical(self, points: np.ndarray) -> np.ndarray:
        return (points - self.position) @ self.rotation.T

    def to_pixels(self, optical: np.ndarray) -> np.ndarray:
        depth = optical[..., 2:].clip(min=0.05)
        return self.focal * optical[..., :2] / depth + np.array(self.size) / 2

    @property
    def lens(self) -> Lens:
        matrix = np.diag([self.focal, self.focal, 1.0])
        matrix[:2, 2] = np.array(self.size) / 2
        return Lens(CAMERA, self.size, matrix)

    def transforms(self, stamp_ns: int) -> list[Transform]:
        base, mount = np.eye(4), np.eye(4)
        base[:2, 3], mount[2, 3] = (TO_ODOM @ self.position)[:2], -self.position[1]
        mount[:3, :3] = TO_ODOM @ self.rotation.T
        return [
            Transform.of(stamp_ns, FIXED, BASE, base),
            Transform.of(stamp_ns, BASE, CAMERA, mount),
        ]


@dataclass(frozen=True)
class Moment:
    camera: StreetCamera
    people: Detections  # exact boxes of everyone in front of the camera, farthest first
    stride: np.ndarray  # per person, how far the legs are apart, from -1 to 1
    visible: np.ndarray  # per person, whether a detector would find them


@dataclass(frozen=True)
class Street:
    contexts: Sequence[CameraMode]
    context_seconds: float
    fps: float
    size: ImageSize
    focal: float
    camera_height: float
    people: int
    depth: float  # metres of street ahead that are populated
    pitch: float = 0.0
    runners: float = 0.0  # their share of the people

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Street":
        size = [ImageSize(640, 480), ImageSize(1280, 720), ImageSize(1240, 376)][rng.integers(3)]
        return cls(
            contexts=[CameraMode.random(rng) for _ in range(2)],
            context_seconds=rng.uniform(8, 25),
            fps=float(rng.choice([5, 7, 10, 10, 14, 15, 15, 20, 25, 30, 30, 60])),
            size=size,
            focal=size.width * log_uniform(rng, 0.5, 1.2),
            camera_height=rng.uniform(0.6, 2.0),
            people=int(log_uniform(rng, 5, 40)),
            depth=rng.uniform(15, 40),
            pitch=rng.normal(0, 0.04),
            runners=float(rng.choice([0, 0.03, 0.3])),
        )

    def moments(self, rng: np.random.Generator, start_ns: int = 0) -> Iterator[Moment]:
        crowd = Crowd(rng, self.people, self.depth, self.runners)
        position = np.array([rng.uniform(-3, 3), -self.camera_height, 0])
        for frame in count():
            time = frame / self.fps
            speed, heading, angles = self._motion(time)
            # The platform follows the camera's turns only in part, and keeps to the street.
            sideways = 0.5 * np.sin(heading + angles[0]) - 0.02 * position[0]
            position = position + np.array([sideways, 0, 1]) * speed / self.fps
            crowd.step(1 / self.fps, position[::2])
            rotation = _rotation(heading + angles[0], self.pitch + angles[1], angles[2])
            camera = StreetCamera(self.size, self.focal, position, rotation)
            yield _look(camera, crowd, start_ns + round(time * NS_PER_S))

    def _motion(self, time: float) -> tuple[float, float, np.ndarray]:
        index, since = divmod(time, self.context_seconds)
        new = self.contexts[int(index) % len(self.contexts)]
        old = self.contexts[max(int(index) - 1, 0) % len(self.contexts)]
        share = np.sin(min(since / CHANGE_OVER_S, 1) * np.pi / 2) ** 2
        return (
            share * new.speed + (1 - share) * old.speed,
            share * new.heading + (1 - share) * old.heading,
            share * new.shake.angles(time) + (1 - share) * old.shake.angles(time),
        )


def _rotation(yaw: float, pitch: float, roll: float) -> np.ndarray:
    (cy, cp, cr), (sy, sp, sr) = np.cos([yaw, pitch, roll]), np.sin([yaw, pitch, roll])
    about_y = np.array([[cy, 0, -sy], [0, 1, 0], [sy, 0, cy]])
    about_x = np.array([[1, 0, 0], [0, cp, -sp], [0, sp, cp]])
    about_z = np.array([[cr, -sr, 0], [sr, cr, 0], [0, 0, 1]])
    return about_z @ about_x @ about_y


def _look(camera: StreetCamera, crowd: Crowd, stamp_ns: int) -> Moment:
    pace = np.linalg.norm(crowd.velocity, axis=1).clip(max=1.5) / 1.5
    stride = pace * np.sin(crowd.phase)
    height = crowd.height - 0.03 * stride**2
    middle = camera.to_optical(np.insert(crowd.position, 1, -height / 2, axis=1))
    order = np.argsort(-middle[:, 2])
    order = order[middle[order, 2] > NEAREST]
    side_on = np.abs(crowd.velocity[:, 0]).clip(max=1)
    width = 0.55 + 0.3 * side_on * np.abs(stride)
    sizes = camera.focal * np.column_stack([width, height])[order] / middle[order, 2:]
    centres = camera.to_pixels(middle[order])

    low, high = centres - sizes / 2, centres + sizes / 2
    overlap = np.minimum(high[:, None], high) - np.maximum(low[:, None], low)
    covered = np.triu(overlap.clip(min=0).prod(axis=-1), k=1).max(axis=1, initial=0)
    inside = (high.clip(0, camera.size) - low.clip(0, camera.size)).prod(axis=1)
    area = sizes.prod(axis=1)
    ids = tuple(str(name) for name in crowd.ids[order])
    people = Detections(stamp_ns, ids, np.hstack([centres, sizes]), np.ones(len(ids)))
    return Moment(camera, people, stride[order], (covered < 0.85 * area) & (inside > 0.3 * area))
