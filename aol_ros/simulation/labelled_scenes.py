"""Simulated pedestrians as any mix of a robot's sensors would give them, with their true labels."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from aol_ros.common.clock import NS_PER_S
from aol_ros.geometry.lens import CameraCalibration
from aol_ros.people.detections import Detections
from aol_ros.pipeline import Input
from aol_ros.recordings.shots import CAMERA, FIXED
from aol_ros.recordings.walks import Walk
from aol_ros.simulation.augmentation import MotionNoise
from aol_ros.simulation.camera_shake import log_uniform
from aol_ros.simulation.filming import NEAREST_M, RATES, SMALLEST_PX, Shoot
from aol_ros.simulation.pedestrians import Pedestrian, random_pedestrian
from aol_ros.simulation.street import StreetCamera
from aol_ros.simulation.track_styles import TrackStyle, wandering

SECONDS, WALKS_HZ = 10.0, 10.0
# What the robot has, and how often: bare boxes, a calibration too, odometry too, depth too, or
# positions alone.
SENSORS = {"boxes": 0.47, "lens": 0.07, "odometry": 0.25, "depth": 0.05, "positions": 0.16}
WITH_ODOMETRY = ("odometry", "depth")
EXACT = TrackStyle(drift=0, drift_time=1, jitter=0, keyframe_time=0, filter_time=0, mishap_rate=0)


@dataclass(frozen=True)
class LabelledScene:
    inputs: list[Input]
    classes: np.ndarray  # (frames, people) the truth; a person's id is their column


def random_scene(rng: np.random.Generator, walks: list[Walk]) -> LabelledScene:
    """Some of its people follow these real `walks`."""
    sensors = str(rng.choice(list(SENSORS), p=list(SENSORS.values())))
    fps = float(rng.choice([2.5, *RATES, 10, 10] if sensors == "positions" else [3, *RATES]))
    count, ideal = round(SECONDS * min(fps, 20)), rng.random() < 0.22
    usable = [points for _, points in walks if len(points) > count / fps * WALKS_HZ + 1]
    crowd = 24 if sensors == "positions" else int(log_uniform(rng, 3, 40))
    people = [
        _replayed(usable[rng.integers(len(usable))], WALKS_HZ / fps, count, fps, rng)
        if usable and rng.random() < 0.15
        else random_pedestrian(
            rng, count, fps, float(not ideal), sensors != "positions" and rng.random() < 0.2
        )
        for _ in range(crowd)
    ]
    style = EXACT if ideal and rng.random() < 0.6 else TrackStyle.random(rng)
    classes = np.column_stack([person.classes for person in people])
    if sensors == "positions":
        return LabelledScene(_positions(people, style, rng), classes)
    gait = 0 if ideal or rng.random() < 0.1 else rng.uniform(0.4, 1.2)
    turns = rng.random() < (0.6 if sensors in WITH_ODOMETRY else 0.2)
    shoot = _random_shoot(rng, people[0], ideal or rng.random() < 0.3, turns)
    # A brisk turn that nothing measures looks like people running by, and is rarer than they are.
    meter = MotionNoise(rng, shoot.size, 1 if turns and sensors not in WITH_ODOMETRY else 0.4)
    return LabelledScene(_filmed(people, shoot, meter, sensors, style, gait, rng), classes)


def _replayed(
    points: np.ndarray, pace: float, count: int, fps: float, rng: np.random.Generator
) -> Pedestrian:
    steps = pace * np.arange(count)
    steps += rng.uniform(0, len(points) - 1 - steps[-1])
    path = np.interp(steps, np.arange(len(points)), (points - points[0]) @ (1, 1j))
    return Pedestrian.along(path * np.exp(2j * np.pi * rng.random()), fps, rng)


def _positions(
    people: list[Pedestrian], style: TrackStyle, rng: np.random.Generator
) -> list[Input]:
    fps, count = people[0].fps, len(people[0].path)
    places = np.full((count, len(people), 2), np.nan)
    sway, lateness = (style is not EXACT) * (rng.random(2) < 0.5) * rng.uniform(0, (0.05, 0.02))
    for index, person in enumerate(people):
        phases = 2 * np.pi * (rng.random() + person.speeds.cumsum() / fps / 1.4)
        swings = (1j * np.sin(phases) + np.sin(2 * phases) / 3) * person.speeds.clip(max=1)
        path = person.path + 100 * index + sway * swings * person.facings
        path += np.gradient(person.path) * fps * lateness * rng.standard_t(3, count)
        shown = style.fragments(count, fps, rng) >= 0
        shown[: rng.integers(count // 2) * (rng.random() < 0.5)] = False
        points = style.distort(np.column_stack([path.real, path.imag]), 1.7, fps, rng)
        places[shown, index] = points[shown]
    inputs: list[Input] = []
    for frame, points in enumerate(places):
        ids, shown = _present(points)
        found = Detections.on_ground(_stamp(frame, fps), ids, points[shown], FIXED)
        inputs.append(replace(found, number=frame))
    return inputs


def _filmed(
    people: list[Pedestrian],
    shoot: Shoot,
    meter: MotionNoise,
    sensors: str,
    style: TrackStyle,
    gait: float,
    rng: np.random.Generator,
) -> list[Input]:
    fps, frames = people[0].fps, np.arange(len(people[0].path))
    close = rng.random() < 0.45
    shortfall = rng.choice([0, rng.uniform(0, 0.02), -10], p=[0.55, 0.15, 0.3]) * shoot.size.height
    boxes, points = np.zeros((len(frames), len(people), 4)), np.zeros((len(frames), len(people), 3))
    for index, person in enumerate(people):
        body = person.surface(gait, rng)[..., (0, 2, 1)] * (1, -1, 1)
        moment = int(rng.integers(len(frames)))
        body += _spot_in_view(shoot, moment, close, rng) - body[moment].mean(axis=0) * (1, 0, 1)
        optical = (body - shoot.positions[frames, None]) @ shoot.rotations[frames]
        boxes[:, index] = _boxes(optical, shoot, style, shortfall, fps, rng)
        points[:, index] = optical.mean(axis=1)
    points += log_uniform(rng, 0.01, 0.08) * rng.standard_t(4, points.shape)

    shifts = shoot.background_shifts(log_uniform(rng, 8, 80))
    # TF misses some of the camera's shake, and has the mounting a little wrong.
    wobble = log_uniform(rng, 1e-4, 4e-3) * wandering(rng.normal(size=(len(frames), 3)), fps / 4)
    errors = Rotation.from_rotvec((style is not EXACT) * (rng.normal(0, 0.007, 3) + wobble))
    believed = errors.as_matrix() @ shoot.rotations[frames].swapaxes(1, 2)
    inputs: list[Input] = []
    for frame in frames.tolist():
        stamp_ns, (ids, shown) = _stamp(frame, fps), _present(boxes[frame])
        camera = StreetCamera(shoot.size, shoot.focal, shoot.positions[frame], believed[frame])
        if not frame:
            inputs.append(
                CameraCalibration(shoot.size, None if sensors == "boxes" else camera.lens)
            )
        if sensors in WITH_ODOMETRY:
            inputs += camera.transforms(stamp_ns)
        found = Detections(stamp_ns, ids, boxes[frame, shown], np.ones(len(ids)), number=frame)
        inputs += [*meter(stamp_ns, shifts[frame]), found]
        if sensors == "depth":
            blank = np.ones((len(ids), 4))
            inputs.append(replace(found, boxes=blank, points=points[frame, shown], frame_id=CAMERA))
    return inputs


def _random_shoot(rng: np.random.Generator, person: Pedestrian, smooth: bool, turns: bool) -> Shoot:
    """A `smooth` camera stands or rolls with no shake, and may turn as briskly as a robot does.

    Some cameras are tilted further, as a small robot's or one on a ceiling is.
    """
    walk = np.arange(len(person.path)), np.column_stack([person.path.real, person.path.imag])
    shoot = Shoot.random(rng, [walk], person.fps)
    if smooth:
        times = np.arange(len(shoot.positions))[:, None] / person.fps
        rate = turns * rng.normal(0, 0.35) * np.sin(rng.uniform(0, 1.5) * times + 7 * rng.random())
        yaws = Rotation.from_rotvec(rate.cumsum(axis=0) / person.fps * (0, 1, 0))
        rotations = yaws.as_matrix() @ shoot.rotations[0]
        speed = rng.choice([0, rng.uniform(0.2, 1.6), rng.uniform(2, 12)], p=[0.5, 0.35, 0.15])
        driven = speed / person.fps * rotations[:, :, 2].cumsum(axis=0) * (1, 0, 1)
        shoot = replace(shoot, positions=shoot.positions[0] + driven, rotations=rotations)
    height, pitch = -shoot.positions[0, 1], 0.0
    if rng.random() < 0.3:
        pitch = rng.uniform(0, 0.7) if height > 2.5 else 0.25 * (height - 0.9) + rng.normal(0, 0.08)
    lowered = shoot.positions * (1, rng.uniform(0.4, 1) if height < 1 else 1, 1)
    tilted = shoot.rotations @ Rotation.from_euler("x", -pitch).as_matrix()
    return replace(shoot, positions=lowered, rotations=tilted)


def _spot_in_view(shoot: Shoot, frame: int, close: bool, rng: np.random.Generator) -> np.ndarray:
    place, rotation = shoot.positions[frame], shoot.rotations[frame]
    pixel = rng.uniform(-0.45, 0.45, 2) * shoot.size / shoot.focal
    ray = rotation @ (*pixel, 1)
    distance = log_uniform(rng, 1.6, 9) if close else log_uniform(rng, 4, 40)
    if -place[1] > 2.5:  # where the ray comes down to about the hips
        distance = min(40, (-place[1] - 0.9) / max(ray[1], 1e-3))
    return (place + distance * ray) * (1, 0, 1)


def _boxes(
    optical: np.ndarray,
    shoot: Shoot,
    style: TrackStyle,
    shortfall: float,
    fps: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """One person's box in every frame; NaN where a detector would not find them."""
    size = np.array(shoot.size)
    pixels = shoot.focal * optical[..., :2] / optical[..., 2:].clip(min=0.3) + size / 2
    whole = np.hstack([pixels.min(axis=1), pixels.max(axis=1)])
    sizes = whole[:, 2:] - whole[:, :2]
    corners = whole + _hidden_shares(len(whole), fps, rng) * np.hstack([sizes, -sizes])
    corners = style.distort(corners, sizes.max(axis=1, keepdims=True).clip(max=size[1]), fps, rng)
    inside = np.diff(whole.reshape(-1, 2, 2).clip(0, size), axis=1)[:, 0]
    shown = inside.prod(axis=1) > rng.uniform(0.08, 0.4) * sizes.prod(axis=1)
    shown &= (optical[..., 2].mean(axis=1) > NEAREST_M) & (sizes.max(axis=1) > SMALLEST_PX)
    low, high = corners.reshape(-1, 2, 2).clip(shortfall, size - shortfall).swapaxes(0, 1)
    shown &= (high - low > 3).all(axis=1) & (style.fragments(len(low), fps, rng) >= 0)
    return np.where(shown[:, None], np.hstack([(low + high) / 2, high - low]), np.nan)


def _hidden_shares(count: int, fps: float, rng: np.random.Generator) -> np.ndarray:
    """(frames, 4) how much of a box an obstacle hides, from its left, top, right and bottom."""
    shares, times = np.zeros((count, 4)), np.arange(count) / fps
    if rng.random() < 0.25:
        edge, start = rng.choice(4, p=[0.12, 0.08, 0.12, 0.68]), rng.uniform(-4, times[-1])
        # An awning or a sign cuts off a head at once. A gradual loss of height is a fall.
        seconds = 0.03 if edge == 1 else log_uniform(rng, 0.03, 1.5)
        moments = start + np.cumsum([0, seconds, 0.3 + rng.exponential(6), seconds])
        most = rng.uniform(0.15, 0.6 if edge == 1 else 0.87)
        shares[:, edge] = np.interp(times, moments, (0, most, most, 0))
    return shares


def _present(values: np.ndarray) -> tuple[tuple[str, ...], np.ndarray]:
    shown = np.flatnonzero(~np.isnan(values[:, 0]))
    return tuple(map(str, shown.tolist())), shown


def _stamp(frame: int, fps: float) -> int:
    return NS_PER_S + round(frame * NS_PER_S / fps)
