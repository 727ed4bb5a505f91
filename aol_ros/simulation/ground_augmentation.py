"""Walks in metres as a robot's sensors would have given them."""

from dataclasses import replace
from itertools import islice

import numpy as np
from scipy.spatial.transform import Rotation

from aol_ros.common.clock import NS_PER_S
from aol_ros.people.positions import Positions
from aol_ros.pipeline import Input, Pipeline
from aol_ros.recordings.shots import Shot
from aol_ros.recordings.walks import by_person, resampled, to_positions
from aol_ros.simulation.camera_shake import log_uniform
from aol_ros.simulation.crowd import STRIDE_LENGTH
from aol_ros.simulation.street import Street
from aol_ros.simulation.track_styles import IDS_EACH, TrackStyle, wandering
from aol_ros.simulation.tracker_noise import TrackerNoise

STREET_SECONDS = 25
RATES = 2, 2.5, 2.5, 5, 7, 10, 10, 15, 15
HEIGHT_M = 1.7


def relabelled(rows: np.ndarray, rng: np.random.Generator) -> list[Positions]:
    """Faster or slower, and each person labelled with more or less care."""
    tracks, scale = [], log_uniform(rng, 0.8, 1.8)
    for track in by_person(rows):
        noise = rng.normal(0, log_uniform(rng, 0.003, 0.06), (len(track), 2))
        tracks.append(np.column_stack([track[:, :2], scale * track[:, 2:] + noise]))
    return to_positions(np.concatenate(tracks))


def tracked(rows: np.ndarray, rows_period: float, rng: np.random.Generator) -> list[Positions]:
    """As a tracker or a labelling tool that works in metres would have given them."""
    fps, style, scale = (
        float(rng.choice(RATES)),
        TrackStyle.random(rng),
        log_uniform(rng, 0.85, 1.3),
    )
    # A head sways more than the body does, and a camera's stamps may be uneven.
    sway, lateness, grid = (rng.random(3) < 0.35) * rng.uniform(0, (0.05, 0.03, 0.05))
    tracks = [np.empty((0, 4))]
    walks = resampled(rows, rows_period, 1 / fps)
    delays = rng.normal(0, lateness, (1 + max((steps[-1] for steps, _ in walks), default=0), 1))
    for person, (steps, points) in enumerate(walks):
        velocities = np.gradient(points := scale * points, axis=0) * fps
        speeds = np.hypot(*velocities.T)[:, None]
        phases = 2 * np.pi * (rng.random() + speeds.cumsum(axis=0) / fps / STRIDE_LENGTH)
        swings = (
            velocities[:, ::-1] * (-1, 1) * np.sin(phases) + velocities * np.sin(2 * phases) / 3
        )
        points = points + sway * swings / (speeds + 0.3) + velocities * delays[steps]
        points = style.distort(points, HEIGHT_M, fps, rng)
        points = (points / grid).round() * grid if grid else points
        parts = style.fragments(len(steps), fps, rng)
        tracks.append(np.column_stack([steps, IDS_EACH * person + parts, points])[parts >= 0])
    return to_positions(np.concatenate(tracks), 1 / fps)


def sensed(rows: np.ndarray, rows_period: float, rng: np.random.Generator) -> list[Positions]:
    """At a camera's rate, from a robot that circles or stands, with most error along the ray."""
    period, monocular = 1 / rng.choice([2, 5, 7.5, 10, 10, 15]), rng.random() < 0.7
    scale = log_uniform(rng, 0.9, 1.4)
    middle, radius = scale * rows[:, 2:].mean(axis=0), rng.uniform(4, 18)
    turn_rate = rng.choice([0, rng.uniform(0.3, 3)]) / radius

    def sensor(steps: np.ndarray) -> np.ndarray:
        angles = turn_rate * period * steps
        return middle + radius * np.stack([np.cos(angles), np.sin(angles)], axis=-1)

    level, tracks = log_uniform(rng, 0.002, 0.03), [np.empty((0, 4))]
    for person, (steps, exact) in enumerate(resampled(rows, rows_period, period)):
        points = scale * exact
        drift = wandering(rng.standard_t(4, len(steps)), log_uniform(rng, 0.15, 1.5) / period)
        error = (
            level * log_uniform(rng, 0.6, 1.6) * (drift + rng.normal(0, rng.random(), len(steps)))
        )
        error += rng.normal(0, 0.04) * monocular
        points += (points - sensor(steps)) * error[:, None] + rng.normal(
            0, 1.5 * level, points.shape
        )
        tracks.append(np.column_stack([steps, np.full(len(steps), person), points]))
    frames = to_positions(np.concatenate(tracks), period)
    if turn_rate and frames:  # odometry errs too, for everyone alike
        slips = wandering(rng.standard_t(3, (len(frames), 2)), 0.5 / period)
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
