"""Short meetings between a robot and someone close by, in which one thing goes wrong.

Each is drawn at random: the camera's mounting, lens and rate, the detector's noise, and the
person's height, build, speed and way. Bodies have arms and swinging legs, and are not round.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from aol_ros.common.clock import NS_PER_S
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.lens import CameraCalibration, Lens
from aol_ros.geometry.mounting import OPTICAL_AXES
from aol_ros.geometry.planar import PlanarPose
from aol_ros.geometry.transforms import Transform
from aol_ros.people.detections import Detections
from aol_ros.pipeline import Input
from aol_ros.recordings.shots import BASE, CAMERA, FIXED

KINDS = (
    *("walker", "missed", "out_of_view", "depth_fails", "depth_stops", "sits", "falls"),
    *("legs_hidden", "child", "short_boxes", "odometry_stops", "odometry_jumps", "slow_odometry"),
    *("slanted", "overhead", "slow_detector", "second_camera", "id_switch", "hidden_at_first"),
)
START_NS, SECONDS = 100 * NS_PER_S, 5.0
# Half of a body's width and of its depth in metres, at shares of its height, if that is 1.75 m.
SHARES = (0, 0.25, 0.48, 0.6, 0.8, 0.86, 0.93, 1)
HALF_WIDTHS = (0.15, 0.16, 0.23, 0.26, 0.24, 0.07, 0.09, 0.03)
HALF_DEPTHS = (0.13, 0.08, 0.14, 0.15, 0.13, 0.07, 0.11, 0.03)
LEVELS, AROUND = np.linspace(0, 1, 36)[:, None], np.linspace(0, 2 * np.pi, 12, endpoint=False)
LEAST_VISIBLE = 0.15  # of a body, for the detector to find it


@dataclass
class Walker:
    start: complex  # in the world
    velocity: complex
    height: float
    build: float
    facing: float
    id: str = "1"
    starts_at: float = 0.0
    stops_at: float = np.inf
    lowered: Callable[[float], float] = lambda _: 1.0  # the head's height, as a share
    tilt: Callable[[float], float] = lambda _: 0.0  # radians from upright, about the hips' place
    hidden: Callable[[float], float] = lambda _: 0.0  # metres from the ground up
    detected: Callable[[float], bool] = lambda _: True

    def place(self, time: float) -> complex:
        return self.start + self.velocity * min(max(time, self.starts_at), self.stops_at)

    def surface(self, time: float) -> np.ndarray:
        scale, speed = (
            self.build * (self.height / 1.75) ** 0.8,
            abs(self.velocity) * (self.starts_at <= time < self.stops_at),
        )
        stride = (
            0.22 * min(speed, 1.4) / 1.4 * abs(np.sin(5.5 * time)) * (1 - 2 * LEVELS).clip(min=0)
        )
        ahead = scale * (np.interp(LEVELS, SHARES, HALF_DEPTHS) + stride) * np.cos(AROUND)
        aside = scale * np.interp(LEVELS, SHARES, HALF_WIDTHS) * np.sin(AROUND)
        up = (LEVELS - 0.5) * self.height * self.lowered(time) + 0 * aside
        cos, sin = np.cos(self.tilt(time)), np.sin(self.tilt(time))
        ahead, up = cos * ahead + sin * up, cos * up - sin * ahead
        ground = self.place(time) + (ahead + 1j * aside) * np.exp(1j * self.facing)
        return np.stack([ground.real, ground.imag, up - up.min()], axis=-1).reshape(-1, 3)


@dataclass
class Encounter:
    kind: str
    rng: np.random.Generator
    lens: Lens
    mount: np.ndarray  # (4, 4) of the camera on the robot
    fps: float
    noise: float  # of a box's edges, as a share of its height
    speed: float  # of the robot, along x
    walkers: list[Walker] = field(default_factory=list)
    shortfall: float = 0.0  # pixels by which boxes stop short of the image's border
    depth: Callable[[float, float], float | None] = lambda *_: None  # of time and range: its factor
    odometry_hz: float = 50.0
    odometry_until: float = np.inf
    odometry_error: Callable[[float], PlanarPose] = lambda _: PlanarPose()

    def robot(self, time: float) -> PlanarPose:
        return PlanarPose(complex(self.speed * min(time, 3.0)))

    def frame(self, name: str, time: float) -> PlanarPose:
        """Where the fixed frame or the robot's is in the world."""
        return {FIXED: self.odometry_error(time).inverse, BASE: self.robot(time)}[name]

    def moments(self) -> Iterator[tuple[float, list[Input], list[str]]]:
        """Each frame's time, what the robot sends up to then, and who was detected."""
        inputs: list[Input] = [
            Transform.of(0, BASE, CAMERA, self.mount, static=True),
            CameraCalibration(self.lens.size, self.lens),
        ]
        ticks = list(np.arange(-1, min(SECONDS, self.odometry_until), 1 / self.odometry_hz))
        errors = {id(walker): np.zeros(4) for walker in self.walkers}
        for time in np.arange(0, SECONDS, 1 / self.fps):
            while ticks and ticks[0] <= time + 0.01:
                tick = ticks.pop(0)
                pose = (self.odometry_error(tick) @ self.robot(tick)).matrix
                inputs.append(Transform.of(_stamp(tick), FIXED, BASE, pose))
            to_camera = np.linalg.inv(self.robot(time).matrix @ self.mount)
            ids, boxes, points, factors = [], [], [], []
            for walker in (each for each in self.walkers if each.detected(time)):
                kept = np.exp(-1 / self.fps / 0.2)  # a detector errs alike for a while
                errors[id(walker)] = error = kept * errors[id(walker)] + np.sqrt(
                    1 - kept**2
                ) * self.rng.standard_t(5, 4)
                if (box := self._box(walker, time, to_camera, error)) is not None:
                    place = walker.place(time)
                    point = (to_camera @ (place.real, place.imag, walker.height / 2, 1))[:3]
                    ids.append(walker.id)
                    boxes.append(box)
                    factors.append(self.depth(time, point[2]) or np.nan)
                    points.append(point + self.rng.normal(0, 0.03, 3))
            found = Detections(
                _stamp(time),
                tuple(ids),
                np.reshape(boxes, (-1, 4)),
                np.full(len(ids), 0.9),
                frame_id=CAMERA,
            )
            inputs.append(found)
            if self.depth(time, np.inf) is not None:
                depths = np.reshape(points, (-1, 3)) * np.array(factors)[:, None]
                inputs.append(replace(found, boxes=np.ones((len(ids), 4)), points=depths))
            if self.kind == "second_camera":
                stranger = np.array([np.multiply((0.5, 0.5, 0.2, 0.7), [*self.lens.size] * 2)])
                inputs.append(
                    Detections(_stamp(time), ("1",), stranger, np.ones(1), frame_id="rear")
                )
            yield time, inputs, ids
            inputs = []

    def _box(
        self, walker: Walker, time: float, to_camera: np.ndarray, error: np.ndarray
    ) -> np.ndarray | None:
        body, size = walker.surface(time), np.array(self.lens.size)
        optical = body[body[:, 2] >= walker.hidden(time)] @ to_camera[:3, :3].T + to_camera[:3, 3]
        optical = optical[optical[:, 2] > 0.55 * np.linalg.norm(optical, axis=1)]
        if not len(optical):
            return None
        pixels = cv2.projectPoints(
            optical, np.zeros(3), np.zeros(3), self.lens.matrix, self.lens.distortion
        )[0][:, 0]
        beyond = np.abs(pixels / size - 0.5).max(axis=1) - 0.5
        if (beyond < 0).sum() < LEAST_VISIBLE * len(body):
            return None
        pixels = pixels[beyond < 0.08]
        corners = np.r_[pixels.min(axis=0), pixels.max(axis=0)]
        corners += error * (0.5 + self.noise * (corners[3] - corners[1]))
        low, high = corners.reshape(2, 2).clip(self.shortfall, size - self.shortfall)
        return np.r_[(low + high) / 2, high - low] if (high - low > 4).all() else None


def random_encounter(kind: str, seed: int) -> Encounter:
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    uniform = rng.uniform
    size = ImageSize(*[(640, 480), (1280, 720), (848, 480)][rng.integers(3)])
    matrix = np.diag([focal := size.width * uniform(0.5, 0.8), focal, 1])
    matrix[:2, 2] = np.divide(size, 2)
    lens = Lens(CAMERA, size, matrix, np.array([rng.choice([0, -0.08]), 0, 0, 0]))
    height, roll = uniform(0.3, 1.7), rng.normal(0, 1)
    pitch = 14 * (height - 0.9) + uniform(-5, 8)
    if kind == "slanted":
        roll = rng.choice([-1, 1]) * uniform(10, 180)
    if kind == "overhead":
        height, pitch = uniform(3, 5), uniform(45, 90)
    mount = np.eye(4)
    mount[:3, :3] = (
        Rotation.from_euler("YX", [pitch, roll], degrees=True).as_matrix() @ OPTICAL_AXES.T
    )
    mount[:3, 3] = uniform(0, 0.3), 0, height
    fps = uniform(1.5, 3) if kind == "slow_detector" else rng.choice([5, 10, 15, 30])
    speed = 0 if kind == "overhead" else rng.choice([0, uniform(0.2, 0.8)])
    scene = Encounter(kind, rng, lens, mount, fps, uniform(0.002, 0.015), speed)

    # They come from any direction ahead, and are close at about the time when things go wrong.
    close_at, stature = uniform(2.6, 3.4), np.clip(rng.normal(1.72, 0.09), 1.5, 2)
    if kind == "child" or rng.random() < 0.1:
        stature = uniform(0.95, 1.4)
    heading, pace = np.pi + uniform(-1.4, 1.4), uniform(0.5, 1.6)
    near = complex(uniform(1.6, 2.8), uniform(-0.6, 0.6))
    if kind == "out_of_view":
        heading, near = (
            np.pi + uniform(-0.15, 0.15),
            complex(0.8, rng.choice([-1, 1]) * uniform(0.6, 1.4)),
        )
    if kind == "overhead":
        heading, near = (
            uniform(0, 2 * np.pi),
            complex(height / np.tan(np.radians(pitch)) * 0.7, uniform(-1, 1)),
        )
    velocity = pace * np.exp(1j * heading)
    walker = Walker(
        scene.robot(close_at).shift + near - velocity * close_at,
        velocity,
        stature,
        uniform(0.9, 1.2),
        heading,
    )
    scene.walkers.append(walker)
    if kind in ("sits", "falls") or (kind not in ("missed", "out_of_view") and rng.random() < 0.5):
        walker.stops_at = close_at
    if kind not in ("missed", "out_of_view") and rng.random() < 0.25:
        walker.starts_at = close_at - uniform(0, 1)
    _go_wrong(scene, walker, close_at)
    return scene


def _go_wrong(scene: Encounter, walker: Walker, at: float) -> None:
    rng, uniform = scene.rng, scene.rng.uniform
    span, amount = uniform(0.5, 1.2), rng.random()
    match scene.kind:
        case "missed":
            walker.detected = lambda t: not at - 0.4 < t < at - 0.4 + 0.9 * span
        case "depth_fails":
            limit, bad = uniform(1.5, 3), rng.choice([np.nan, 3.0])
            scene.depth = lambda _, distance: 1 if distance > limit else bad
        case "depth_stops":
            scene.depth = lambda t, _: 1 if t < at - span else None
        case "sits":
            walker.lowered = lambda t: float(
                np.interp(t, (at, at + span), (1, 0.55 + 0.2 * amount))
            )
        case "falls" if amount < 0.5:
            walker.lowered = lambda t: float(np.interp(t, (at, at + span), (1, 0.25)))
        case "falls":
            walker.tilt = lambda t: float(np.interp(t, (at, at + span), (0, np.pi / 2)))
        case "legs_hidden" | "hidden_at_first":
            since = at - span if scene.kind == "legs_hidden" else 0
            walker.hidden = lambda t: (t >= since) * walker.height * (0.2 + 0.35 * amount)
        case "short_boxes":
            scene.shortfall = scene.lens.size.height * uniform(0.008, 0.025)
        case "odometry_stops":
            scene.odometry_until = at - span
        case "odometry_jumps":
            jump = PlanarPose(
                complex(*rng.normal(0, 0.5, 2)), complex(np.exp(1j * rng.normal(0, 0.2)))
            )
            scene.odometry_error = lambda t: jump if t > at - span / 2 else PlanarPose()
        case "slow_odometry":
            scene.odometry_hz = uniform(1.5, 4)
        case "id_switch":
            other = replace(
                walker,
                start=walker.start + 1j * rng.choice([-1, 1]) * span * 1.5,
                height=uniform(1, 1.9),
            )
            walker.detected, other.detected = lambda t: t < at, lambda t: t >= at
            walker.id = other.id = "1"
            scene.walkers.append(other)


def _stamp(time: float) -> int:
    return START_NS + round(time * NS_PER_S)
