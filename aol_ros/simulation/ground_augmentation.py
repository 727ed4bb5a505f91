"""Walks in metres as a robot's sensors would have given them."""

from dataclasses import replace
from itertools import islice

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

from aol_ros.common.clock import NS_PER_S
from aol_ros.people.positions import Positions
from aol_ros.pipeline import Input, Pipeline
from aol_ros.recordings.shots import Shot
from aol_ros.recordings.walks import PERIOD_S, by_person, to_positions
from aol_ros.simulation.camera_shake import log_uniform
from aol_ros.simulation.street import Street
from aol_ros.simulation.tracker_noise import TrackerNoise

STREET_SECONDS = 25


def relabelled(rows: np.ndarray, rng: np.random.Generator) -> list[Positions]:
    """Faster or slower, and each person labelled with more or less care."""
    tracks, scale = [], log_uniform(rng, 0.8, 1.8)
    for track in by_person(rows):
        noise = rng.normal(0, log_uniform(rng, 0.003, 0.06), (len(track), 2))
        tracks.append(np.column_stack([track[:, :2], scale * track[:, 2:] + noise]))
    return to_positions(np.concatenate(tracks))


def sensed(rows: np.ndarray, rng: np.random.Generator) -> list[Positions]:
    """At a camera's rate, from a robot that circles or stands, with most error along the ray."""
    substeps, monocular = int(rng.choice([2, 3, 4, 6])), rng.random() < 0.7
    period, scale = PERIOD_S / substeps, log_uniform(rng, 0.9, 1.4)
    middle, radius = scale * rows[:, 2:].mean(axis=0), rng.uniform(4, 18)
    turn_rate = rng.choice([0, rng.uniform(0.3, 3)]) / radius

    def sensor(steps: np.ndarray) -> np.ndarray:
        angles = turn_rate * period * steps
        return middle + radius * np.stack([np.cos(angles), np.sin(angles)], axis=-1)

    level, tracks = log_uniform(rng, 0.002, 0.03), []
    for track in (each for each in by_person(rows) if len(each) > 1):
        steps = np.arange(track[0, 0] * substeps, track[-1, 0] * substeps + 1)
        points = CubicSpline(track[:, 0] * substeps, scale * track[:, 2:])(steps)
        drift = _wandering(rng.standard_t(4, len(steps)), log_uniform(rng, 0.15, 1.5) / period)
        error = (
            level * log_uniform(rng, 0.6, 1.6) * (drift + rng.normal(0, rng.random(), len(steps)))
        )
        error += rng.normal(0, 0.04) * monocular
        points += (points - sensor(steps)) * error[:, None] + rng.normal(
            0, 1.5 * level, points.shape
        )
        tracks.append(np.column_stack([steps, np.full(len(steps), track[0, 1]), points]))
    frames = to_positions(np.concatenate(tracks), period) if tracks else []
    if turn_rate and frames:  # odometry errs too, for everyone alike
        slips = _wandering(rng.standard_t(3, (len(frames), 2)), 0.5 / period)
        slips = log_uniform(rng, 0.005, 0.1) * period * slips.cumsum(axis=0)
        frames = [replace(f, points=f.points + slip) for f, slip in zip(frames, slips, strict=True)]
    if not monocular:
        return frames
    pixel = log_uniform(rng, 1e-3, 3e-3)
    for index, frame in enumerate(frames):
        place = sensor(np.array(frame.number))
        ranges = np.hypot(*(frame.points - place).T)
        jitters = ranges * np.hypot(0.025, pixel * ranges) / 1.7
        frames[index] = replace(frame, sensor=place, jitters=jitters)
    return frames


def located_street(rng: np.random.Generator) -> list[Positions]:
    """Simulated boxes through the real ranging, with a camera that TF places a little wrongly."""
    street = Street.random(rng)
    street = replace(street, fps=min(street.fps, 20), people=min(street.people, 20))
    tracker = replace(TrackerNoise.random(rng, street.size), crop_to=street.size)
    recording: list[Input] = []
    askew, wobble = rng.normal(0, 0.007, 3), log_uniform(rng, 1e-4, 3e-3)
    for moment in islice(street.moments(rng, NS_PER_S), int(STREET_SECONDS * street.fps)):
        error = Rotation.from_rotvec(askew + rng.normal(0, wobble, 3)).as_matrix()
        believed = replace(moment.camera, rotation=error @ moment.camera.rotation)
        people = tracker(moment.people.select(moment.visible))
        recording += Shot(
            people, None, believed.lens, believed.transforms(people.stamp_ns)
        ).inputs()
    return list(Pipeline().positions(recording))


def _wandering(noise: np.ndarray, frames: float) -> np.ndarray:
    """The noise, smoothed so that it stays alike for so many frames."""
    kept = np.exp(-1 / frames)
    return lfilter([np.sqrt(1 - kept**2)], [1, -kept], noise, axis=0)
