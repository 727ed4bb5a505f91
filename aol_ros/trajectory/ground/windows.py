"""The ground network's input: each person's last 3 s, in the axes of the fixed frame.

A window is a (HISTORY_STEPS + 1, CHANNELS) array, oldest point first, in units of UNIT_M.
"""

import numpy as np

from aol_ros.trajectory.tracks import Tracks
from aol_ros.trajectory.windows import bell, mean_step, steps_of

STEP_S = 0.2
HISTORY_STEPS = 15
HORIZON_STEPS = 24
PAST_S = np.arange(-HISTORY_STEPS, 1) * STEP_S
AHEAD_S = np.arange(1, HORIZON_STEPS + 1) * STEP_S
UNIT_M = 10.0

POSITION = slice(0, 2)  # from the present one; held still before the first sighting
SEEN = slice(2, 3)  # the share of the step up to this point during which the track existed
MEAN = slice(3, 5)  # the mean position during that step, which is steadier at a high frame rate
SENSOR = slice(5, 7)  # from the person to the sensor; zero if that is not known
JITTER = slice(7, 8)  # of the range from the sensor; zero if that is not known
COMPANIONS = slice(8, 11)  # the mean step of those close by who go the same way, and its support
STREAM = slice(11, 14)  # the same for those ahead
PUSH = slice(14, 16)  # away from those who will be close in a second; the same at every point
CHANNELS = 16

MIRROR_SIGNS = np.ones(CHANNELS, dtype=np.float32)
MIRROR_SIGNS[[part.start for part in (POSITION, MEAN, SENSOR, COMPANIONS, STREAM, PUSH)]] = -1

# The cell of a track holds x, y, whether it is confident, and these.
CELL_SENSOR, CELL_JITTER, CELL_SIZE = slice(3, 5), slice(5, 6), 6
SUBSTEPS = 4
PACE_STEPS = 5  # over which neighbours' velocities are compared


def make_windows(tracks: Tracks, now: float, history: float, columns: np.ndarray) -> np.ndarray:
    fine = np.arange(-SUBSTEPS * (HISTORY_STEPS + 1) + 1, 1) * STEP_S / SUBSTEPS
    times = now + fine.clip(min=-history)
    cells = tracks.resample(times, columns).reshape(len(columns), len(PAST_S), SUBSTEPS, CELL_SIZE)
    points = cells[:, :, -1, :2]
    seen = tracks.seconds_seen(times[SUBSTEPS - 1 :: SUBSTEPS])[columns] / STEP_S

    windows = np.empty((len(columns), len(PAST_S), CHANNELS), dtype=np.float32)
    windows[..., POSITION] = (points - points[:, -1:]) / UNIT_M
    windows[..., SEEN] = seen[..., None]
    windows[..., MEAN] = (cells[..., :2].mean(axis=2) - points[:, -1:]) / UNIT_M
    windows[..., SENSOR] = cells[:, :, -1, CELL_SENSOR] / UNIT_M
    windows[..., JITTER] = cells[:, :, -1, CELL_JITTER] / UNIT_M
    _add_neighbours(windows, points, seen)
    return windows


def _add_neighbours(windows: np.ndarray, points: np.ndarray, seen: np.ndarray) -> None:
    # As complex numbers, the pairs of a crowd take a few small operations.
    path = points @ (1, 1j)
    seconds = STEP_S * seen[:, -PACE_STEPS:].sum(axis=1)
    velocity = ((path[:, -1] - path[:, -1 - PACE_STEPS]) / (seconds + 0.05)).astype(np.complex64)
    place = (path[:, -1] - path[:1, -1]).astype(np.complex64)
    apart, drift = place - place[:, None], velocity - velocity[:, None]
    others, unlike = 1 - np.eye(len(path), dtype=np.float32), np.abs(drift) ** 2
    beside = others * bell(np.abs(apart) ** 2 / 1.5**2 + unlike / 0.5**2)
    ahead = others * bell(np.abs(apart - 2.5 * velocity[:, None]) ** 2 / 2.5**2 + unlike / 0.8**2)
    steps = steps_of(windows[..., POSITION])
    windows[..., COMPANIONS], windows[..., STREAM] = mean_step(
        np.array([beside, ahead]), steps, seen
    )
    soon = apart + drift
    push = -(others * bell(np.abs(soon) ** 2 / 1.2**2) * soon).sum(axis=1)
    windows[..., PUSH] = np.column_stack([push.real, push.imag])[:, None] / UNIT_M
