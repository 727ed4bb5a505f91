"""Walks in metres as a tracker's boxes, from cameras on walls, masts, robots and cars."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from aol_ros.common.clock import NS_PER_S
from aol_ros.common.sizes import ImageSize
from aol_ros.people.detections import Detections
from aol_ros.people.frames import Frame
from aol_ros.recordings.walks import Walk, resampled
from aol_ros.simulation.augmentation import MotionNoise
from aol_ros.simulation.camera_shake import Shake, log_uniform
from aol_ros.simulation.crowd import STRIDE_LENGTH
from aol_ros.simulation.track_styles import IDS_EACH, TrackStyle, wandering

SIZES = ImageSize(640, 480), ImageSize(1280, 720), ImageSize(1920, 1080), ImageSize(1240, 376)
RATES = 5, 7, 10, 10, 10, 14, 15, 15, 20, 25, 30
NEAREST_M, SMALLEST_PX = 1.0, 18


@dataclass(frozen=True)
class Shoot:
    """A camera in every frame. The world has x right, y down and z ahead, as a level camera has."""

    size: ImageSize
    focal: float
    positions: np.ndarray  # (frames, 3)
    rotations: np.ndarray  # (frames, 3, 3) from the optical frame to the world

    @classmethod
    def random(cls, rng: np.random.Generator, walks: list[Walk], fps: float) -> "Shoot":
        count = 2 + max(frames[-1] for frames, _ in walks)
        walker = max(walks, key=lambda walk: rng.random() * np.hypot(*np.ptp(walk[1], axis=0)))
        target = rng.choice(walks[rng.integers(len(walks))][1])
        height, pitch, distance = rng.uniform(0.6, 2), rng.normal(0, 0.04), log_uniform(rng, 5, 25)
        swings = wandering(wandering(rng.normal(size=(count, 2)), 1.5 * fps), fps) / np.sqrt(
            4 * fps
        )
        speeds, turns = swings[:, 0], swings[:, 1] * np.abs(swings[:, 1])
        kind = rng.choice(
            ["wall", "mast", "walk", "follow", "car"], p=[0.15, 0.15, 0.2, 0.25, 0.25]
        )
        if kind in ("wall", "mast"):
            shake, speeds, turns = Shake.fixed(rng), 0 * speeds, 0 * turns
            if kind == "mast":
                height = log_uniform(rng, 2.5, 14)
                distance = height * log_uniform(rng, 1, 5)
                pitch = -np.arctan2(height, distance)
        elif kind == "car":
            shake, height = Shake.wheeled(rng), rng.uniform(1.2, 2)
            speeds = (log_uniform(rng, 1.5, 13) + rng.uniform(0.2, 1.5) * speeds).clip(min=0)
            turns = (log_uniform(rng, 0.005, 0.2) * turns).clip(-0.6, 0.6)
            turns *= np.minimum(speeds / 3, 4 / (speeds + 0.1)).clip(max=1)
        else:
            shake = (Shake.carried if rng.random() < 0.7 else Shake.wheeled)(rng)
            speeds = rng.uniform(0.5, 1.6) * (1 + 0.3 * speeds).clip(min=0)
            turns = log_uniform(rng, 0.003, 0.06) * turns
        if kind == "follow":
            path, yaws = _behind(walker, count, fps, rng)
        else:
            yaws = rng.uniform(0, 2 * np.pi) + turns.cumsum() / fps
            forward, middle = np.column_stack([np.sin(yaws), np.cos(yaws)]), count * 2 // 3
            path = (speeds[:, None] * forward).cumsum(axis=0) / fps
            path += target + rng.normal(0, 2, 2) - distance * forward[middle] - path[middle]
        if kind in ("walk", "follow"):
            yaws = yaws + _steering(count, fps, rng)
        angles = np.array([shake.angles(frame / fps) for frame in range(count)])
        angles[:, 0] += yaws
        angles[:, 1] += pitch
        size, rotations = SIZES[rng.integers(len(SIZES))], Rotation.from_euler("YXZ", angles)
        focal = size.width * log_uniform(rng, 0.5, 1.3)
        return cls(size, focal, np.insert(path, 1, -height, axis=1), rotations.as_matrix())

    def project(self, frames: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pixel and the depth of one point of the world in each of these frames."""
        optical = np.einsum("ni,nij->nj", points - self.positions[frames], self.rotations[frames])
        depths = optical[:, 2:].clip(min=0.05)
        return self.focal * optical[:, :2] / depths + np.divide(self.size, 2), depths

    def background_shifts(self, distance: float = 20) -> np.ndarray:
        """(frames, 2, 3) the affine map of the distant background since the frame before."""
        frames = np.arange(len(self.positions))
        before = (frames - 1).clip(min=0)
        pixels, depths = self.project(
            frames, self.positions[before] + distance * self.rotations[before, :, 2]
        )
        zooms = distance / depths
        shifts = pixels - zooms * np.divide(self.size, 2)
        return np.concatenate([zooms[..., None] * np.eye(2), shifts[..., None]], axis=-1)


def _behind(
    walker: Walk, count: int, fps: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The path and yaw of a camera that goes with the crowd, a few metres behind this person."""
    (frames, points), every = walker, np.arange(count)
    pace = (points[-1] - points[0]) / len(frames)
    wobble = points - pace * frames[:, None]
    path = pace * every[:, None] + np.column_stack([np.interp(every, frames, x) for x in wobble.T])
    ahead = gaussian_filter1d(np.gradient(path, axis=0), 2 * fps, axis=0) + pace / 2
    yaws = np.unwrap(np.arctan2(*ahead.T))
    offset = (log_uniform(rng, 1.5, 6) + 1j * rng.normal(0, 0.7)) * np.exp(1j * yaws)
    path = gaussian_filter1d(path - pace * every[:, None], fps, axis=0) + pace * every[:, None]
    return path - np.column_stack([offset.imag, offset.real]), yaws


def _steering(count: int, fps: float, rng: np.random.Generator) -> np.ndarray:
    """Sudden small turns that are soon taken back, which no sum of waves gives."""
    jerks = wandering(rng.standard_t(2.5, count), log_uniform(rng, 0.1, 0.5) * fps)
    return (
        log_uniform(rng, 0.002, 0.04)
        * wandering(jerks, rng.uniform(0.4, 2) * fps)
        / np.sqrt(fps / 2)
    )


def filmed(rows: np.ndarray, period: float, rng: np.random.Generator) -> list[Frame]:
    """Of rows of step, id, x and y, which are `period` seconds apart."""
    fps, style = float(rng.choice(RATES)), TrackStyle.random(rng)
    walks = resampled(rows - (rows[:, 0].min(), 0, 0, 0), period, 1 / fps)
    if not walks:
        return []
    shoot = Shoot.random(rng, walks, fps)
    cropped, rounded, least_shown = *(rng.random(2) < (0.55, 0.5)), rng.uniform(0.1, 0.6)
    tracks, swing = [np.empty((0, 6))], log_uniform(rng, 0.01, 0.13)
    style = replace(
        style, mishap_rate=log_uniform(rng, 0.01, 0.4)
    )  # also labels shrink behind others
    for person, (frames, points) in enumerate(walks):
        corners, depths = _corners(shoot, frames, points, fps, swing, rng)
        sizes, inside = corners[:, 2:] - corners[:, :2], corners.clip(0, 2 * shoot.size)
        shown = (inside[:, 2:] - inside[:, :2]).prod(axis=1) > least_shown * sizes.prod(axis=1)
        shown &= (depths > NEAREST_M) & (sizes[:, 1] > SMALLEST_PX)
        if shown.sum() < 2:
            continue
        corners = style.distort(corners[shown], sizes[shown, 1:], fps, rng)
        corners = corners.clip(0, 2 * shoot.size) if cropped else corners
        low, high = np.hsplit(corners.round() if rounded else corners, 2)
        parts = style.fragments(len(low), fps, rng)
        track = np.column_stack(
            [frames[shown], IDS_EACH * person + parts, (low + high) / 2, high - low]
        )
        tracks.append(track[(parts >= 0) & (high - low > 2).all(axis=1)])
    return _to_frames(np.concatenate(tracks), fps, shoot, rng)


def _corners(
    shoot: Shoot,
    frames: np.ndarray,
    points: np.ndarray,
    fps: float,
    swing: float,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Left, top, right and bottom of one person's exact boxes, and their depths."""
    steps = np.gradient(points, axis=0)
    walked = np.hypot(*steps.T).cumsum() / (STRIDE_LENGTH * rng.lognormal(0, 0.12))
    stride = np.sin(phases := 2 * np.pi * (rng.random() + walked))
    # A box's centre surges and sways with the arms and legs, while the person goes on evenly.
    surge, limp, sway = swing * rng.uniform(0, (1, 0.7, 0.6))
    along = surge * np.sin(2 * phases + rng.uniform(0, 2 * np.pi)) + limp * np.cos(phases)
    swings = steps * along[:, None] + sway * steps[:, ::-1] * (-1, 1) * stride[:, None]
    points = points + swings / (np.hypot(*steps.T)[:, None] + 0.2 / fps)
    side_on = np.abs((steps * shoot.rotations[frames, ::2, 0]).sum(axis=1) * fps).clip(max=1)
    height = rng.normal(1.72, 0.1) if rng.random() < 0.93 else rng.uniform(1, 1.5)
    feet, depths = shoot.project(frames, np.insert(points, 1, 0, axis=1))
    head, _ = shoot.project(frames, np.insert(points, 1, 0.03 * stride**2 - height, axis=1))
    widths = rng.uniform(0.45, 0.7) + rng.uniform(0, 0.4) * side_on * np.abs(stride)
    margins = shoot.focal * widths[:, None] * (0.5, 0.05) / depths
    low, high = np.minimum(head, feet) - margins, np.maximum(head, feet) + margins
    return np.hstack([low, high]), depths[:, 0]


def _to_frames(rows: np.ndarray, fps: float, shoot: Shoot, rng: np.random.Generator) -> list[Frame]:
    frames, meter = [], MotionNoise(rng, shoot.size)
    for number, affine in enumerate(shoot.background_shifts()):
        time = number / fps
        people, stamp_ns = rows[rows[:, 0] == number], round((1 + time) * NS_PER_S)
        ids, motion = tuple(f"{name:.0f}" for name in people[:, 1]), meter(stamp_ns, affine)
        if ids:
            found = Detections(stamp_ns, ids, people[:, 2:], np.ones(len(ids)))
            frames.append(Frame(time, found, shoot.size, motion))
    return frames
