"""People who stand, sway, set off, run, stop, sit down and fall, as clouds of points."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from aol_ros.action.pedestrians.classes import DOWN, classes_of
from aol_ros.people.people import DOWN_SHARE
from aol_ros.simulation.camera_shake import log_uniform
from aol_ros.simulation.crowd import STRIDE_LENGTH
from aol_ros.simulation.track_styles import wandering

FINE_HZ = 30
# A body's rings, from the feet up: their level as a share of its height, half their depth and
# width in metres, and how far the limbs swing them.
LEVELS, HALF_DEPTHS, HALF_WIDTHS, SWINGS = np.array(
    [
        (0, 0.13, 0.15, 0.3),
        (0.47, 0.14, 0.25, 0.15),
        (0.81, 0.13, 0.24, 0),
        (1, 0.07, 0.06, 0),
    ]
).T[..., None]
AROUND = np.exp(2j * np.pi * np.arange(8) / 8)


@dataclass
class Pedestrian:
    """Each array has a row per frame. Places on the ground are complex numbers."""

    path: np.ndarray
    speeds: np.ndarray
    facings: np.ndarray  # unit length
    fps: float
    lowering: np.ndarray | float = 1.0  # the head's level, by bending the legs
    tilts: np.ndarray | float = 0.0  # radians from upright
    sprawl: np.ndarray | float = 1.0  # a factor of the body's width

    @classmethod
    def along(cls, path: np.ndarray, fps: float, rng: np.random.Generator) -> "Pedestrian":
        velocities = np.gradient(path) * fps
        real, imaginary = (
            gaussian_filter1d(part, 0.15 * fps) for part in (velocities.real, velocities.imag)
        )
        # Someone who stands faces the way that they came or will go.
        ways = gaussian_filter1d(real, 2 * fps) + 1j * gaussian_filter1d(imaginary, 2 * fps)
        ways += 0.02 * np.exp(2j * np.pi * rng.random())
        return cls(path, np.hypot(real, imaginary), ways / np.abs(ways), fps)

    @property
    def classes(self) -> np.ndarray:
        levels = self.lowering * np.cos(self.tilts) + 0 * self.speeds
        return np.where(levels < DOWN_SHARE, DOWN, classes_of(self.speeds, self.fps))

    def surface(self, gait: float, rng: np.random.Generator) -> np.ndarray:
        """(frames, points, 3) in metres, with z up. With a `gait` of 0, no limb moves."""
        height = rng.normal(1.72, 0.1) if rng.random() < 0.9 else rng.uniform(1, 1.5)
        stride = STRIDE_LENGTH * rng.lognormal(0, 0.12) * np.sqrt(self.speeds.clip(0.5, 6) / 1.3)
        phases = 2 * np.pi * (rng.random() + (self.speeds / stride).cumsum() / self.fps)
        swings = (gait * (self.speeds / 1.3).clip(max=1.5) * np.abs(np.sin(phases)))[:, None, None]
        lowering, tilts, sprawl = (
            np.reshape(each, (-1, 1, 1)) for each in (self.lowering, self.tilts, self.sprawl)
        )
        build = rng.uniform(0.85, 1.35) * (height / 1.75) ** 0.8
        # Some detectors' boxes are as wide from the side as from the front.
        depths = HALF_DEPTHS + rng.random() ** 2 * (HALF_WIDTHS - HALF_DEPTHS)
        fidgets = 1 + gait * 0.05 * wandering(rng.standard_t(3, len(phases)), self.fps)
        ahead = build * (sprawl * depths + swings * SWINGS) * AROUND.real
        aside = build * sprawl * fidgets[:, None, None].clip(0.7, 2) * HALF_WIDTHS * AROUND.imag
        up = height * lowering * LEVELS * (1 - 0.02 * swings**2) + 0 * aside
        pivot = height * rng.choice([0, 0.5])  # they topple over their feet, or their feet slip
        ahead, up = (
            np.cos(tilts) * ahead + np.sin(tilts) * (up - pivot),
            np.cos(tilts) * (up - pivot) - np.sin(tilts) * ahead + pivot,
        )
        ground = self.path[:, None, None] + (ahead + 1j * aside) * self.facings[:, None, None]
        up -= up.min(axis=(1, 2), keepdims=True)
        return np.stack([ground.real, ground.imag, up], axis=-1).reshape(len(up), -1, 3)


def random_pedestrian(
    rng: np.random.Generator, frames: int, fps: float, restless: float, lowers: bool
) -> Pedestrian:
    """`restless` is 0 for someone who can stand quite still, and about 1 for a real person."""
    times, fine = np.arange(frames) / fps, np.arange(0, frames / fps + 1, 1 / FINE_HZ)
    speeds = _speeds(rng, fine)
    at, falls = rng.uniform(-0.2, 0.9) * fine[-1], rng.random() < 0.6
    seconds = rng.uniform(0.3, 1.1) if falls else rng.uniform(0.5, 1.8)
    rises_at = at + seconds + rng.exponential(10 if falls else 4)
    if lowers:
        slowing = at + (seconds if falls else 0)
        speeds *= 1 - _ramp(fine, slowing - 0.6, 0.6) + _ramp(fine, rises_at + 2, 1)
    turns = restless * log_uniform(rng, 0.02, 0.4) * _smooth_noise(rng, len(fine), 0.7).real
    headings = 2 * np.pi * rng.random() + (turns / (0.5 + speeds)).cumsum() / FINE_HZ
    path = (speeds * np.exp(1j * headings)).cumsum() / FINE_HZ
    path += restless * _shuffles(rng, fine) * rng.choice([0, 1], p=[0.4, 0.6])
    person = Pedestrian.along(np.interp(times, fine, path), fps, rng)
    sway = _smooth_noise(rng, len(fine), rng.uniform(0.25, 0.9))
    person.path = person.path + restless * log_uniform(rng, 0.01, 0.07) * np.interp(
        times, fine, sway
    )
    if lowers:
        sinking = ((times - at) / seconds).clip(0, 1) ** rng.uniform(1, 2)
        _lower(person, sinking - _ramp(times, rises_at, 2), falls, rng)
    return person


def _speeds(rng: np.random.Generator, times: np.ndarray) -> np.ndarray:
    def pace(moves: bool) -> float:
        paces = rng.normal(1.35, 0.25), rng.uniform(0.45, 1), rng.uniform(2.5, 6.5)
        return moves * rng.choice(paces, p=[0.76, 0.14, 0.1])

    moves, steady = rng.random() < 0.62, rng.random() < 0.35
    speeds, at = np.full(len(times), speed := pace(moves)), rng.uniform(-1, 7)
    while at < times[-1] and not steady:
        moves = not moves or rng.random() < 0.25
        new = pace(moves)
        seconds = abs(new - speed) ** 0.6 * (
            rng.uniform(0.6, 1.5) if new else rng.uniform(0.7, 2.6)
        )
        seconds = 0.05 + seconds * (1 if rng.random() < 0.88 else 0.4 * rng.random())
        speeds += (new - speed) * _ramp(times, at, seconds) ** rng.uniform(0.6, 1.1)
        speed, at = new, at + seconds + 0.7 + rng.exponential(8 if moves else 5)
    return speeds.clip(min=0)


def _shuffles(rng: np.random.Generator, times: np.ndarray) -> np.ndarray:
    """A step aside, or a shift of weight, that leads nowhere."""
    shifts = np.zeros(len(times), complex)
    for at in rng.uniform(-1, times[-1], rng.poisson(0.15 * times[-1])):
        length = log_uniform(rng, 0.04, 0.35)
        step = length * np.exp(2j * np.pi * rng.random())
        shifts += step * _ramp(times, at, rng.uniform(0.5, 1.2) + 2.5 * length)
    return shifts


def _lower(person: Pedestrian, share: np.ndarray, falls: bool, rng: np.random.Generator) -> None:
    """They topple or collapse if they fall, and else they bend, crouch or sit."""
    if rng.random() < (0.6 if falls else 0.25):
        person.tilts = share * (np.pi / 2 if falls else rng.uniform(0.4, 0.85))
        turn = np.exp(2j * np.pi * rng.random())
        person.facings = np.where(share > 0, turn, person.facings)
    else:
        lowest = rng.uniform(0.13, 0.36) if falls else rng.uniform(0.52, 0.8)
        person.lowering = 1 - share * (1 - lowest)
        person.sprawl = 1 + share * rng.random() ** 1.5 * (2.5 if falls else 0.7)


def _ramp(times: np.ndarray, start: float, seconds: float) -> np.ndarray:
    return np.sin(np.pi / 2 * ((times - start) / seconds).clip(0, 1)) ** 2


def _smooth_noise(rng: np.random.Generator, count: int, seconds: float) -> np.ndarray:
    width = seconds * FINE_HZ
    noise = gaussian_filter1d(rng.standard_normal((count, 2)), width, axis=0, mode="wrap")
    return noise @ (1, 1j) * np.sqrt(2 * np.sqrt(np.pi) * width)
