"""Variety for pretraining: recordings as other cameras and trackers would have seen them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np

from aol_ros.common.clock import NS_PER_S
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.camera_path import CameraStep
from aol_ros.people.frames import Frame
from aol_ros.pipeline import Input, Pipeline
from aol_ros.simulation.camera_shake import Shake, log_uniform
from aol_ros.simulation.street import Street
from aol_ros.simulation.tracker_noise import TrackerNoise

SLOWEST_FPS = 7
STREET_SECONDS = 20


def shaken(
    frames: Sequence[Frame], fps: float, size: ImageSize, rng: np.random.Generator
) -> list[Frame]:
    """The recording at a lower rate, from a less steady camera, through a noisier tracker."""
    shake = (Shake.carried if rng.random() < 0.6 else Shake.wheeled)(rng)
    noise, meter = TrackerNoise.random(rng, size), MotionNoise(rng, size)
    stride = int(rng.integers(1, max(1, int(fps / SLOWEST_FPS)), endpoint=True))
    recording: list[Input] = []
    before = np.zeros(2)
    for frame in frames[::stride]:
        exact = frame.detections
        seconds = (exact.stamp_ns - frames[0].detections.stamp_ns) / NS_PER_S
        shift = 0.7 * max(size) * shake.angles(seconds)[:2]
        moved = replace(exact, boxes=exact.boxes + np.r_[shift, 0, 0])
        motion = meter(exact.stamp_ns, np.column_stack([np.eye(2), shift - before]))
        recording += [*motion, noise(moved)]
        before = shift
    return list(Pipeline(size=size).frames(recording))


def random_street(rng: np.random.Generator) -> list[Frame]:
    """A tracker's output on a new simulated street."""
    street = Street.random(rng)
    noise, meter = TrackerNoise.random(rng, street.size), MotionNoise(rng, street.size)
    # The background: points all over the image, from a few metres away to far off.
    rays = (rng.random((24, 2)) - 0.5) * street.size / street.focal
    points = (
        np.column_stack([rays, np.ones(24)])
        * log_uniform(rng, 4, 30)
        * rng.lognormal(0, 0.5, (24, 1))
    )
    recording: list[Input] = []
    moments = islice(street.moments(rng), round(STREET_SECONDS * street.fps))
    for before, now in pairwise(moments):
        world = points @ before.camera.rotation + before.camera.position
        start, end = (
            before.camera.to_pixels(points),
            now.camera.to_pixels(now.camera.to_optical(world)),
        )
        motion = meter(now.people.stamp_ns, _similarity(start, end))
        recording += [*motion, noise(now.people.select(now.visible))]
    return list(Pipeline(size=street.size).frames(recording))


class MotionNoise:
    """Camera motion as a robot gets it: absent, noisy, or a frame behind the detections."""

    def __init__(self, rng: np.random.Generator, size: ImageSize, presence: float = 0.4) -> None:
        self._rng, self._size = rng, size
        self._present, self._late = rng.random(2) < (presence, 0.3)
        self._noise = max(size) * log_uniform(rng, 5e-5, 8e-4)
        self._stamp_ns: int | None = None
        self._held: tuple[CameraStep, ...] = ()

    def __call__(self, stamp_ns: int, affine: np.ndarray) -> tuple[CameraStep, ...]:
        start_ns, self._stamp_ns = self._stamp_ns, stamp_ns
        if start_ns is None or not self._present:
            return ()
        error = np.column_stack([np.zeros((2, 2)), self._rng.normal(0, self._noise, 2)])
        before, self._held = (
            self._held,
            (CameraStep(start_ns, stamp_ns, affine + error, self._size),),
        )
        return before if self._late else self._held


def _similarity(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    a, b = start @ (1, 1j), end @ (1, 1j)
    turn = np.vdot(a - a.mean(), b - b.mean()) / a.var() / len(a)
    shift = b.mean() - turn * a.mean()
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
