"""The ground network's input: each person's last 3 s, in the axes of the fixed frame.

A window is a (HISTORY_STEPS + 1, CHANNELS) array, oldest point first, in units of UNIT_M.
"""

import numpy as np

from aol_ros.geometry.vectors import (
    as_vectors,
    norms,
)
from aol_ros.people.positions import Positions
from aol_ros.trajectory.ground import place
from aol_ros.trajectory.observation import Observation
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.tracks import LONGEST_GAP_S, Tracks
from aol_ros.trajectory.windows import bell, blank_windows, mean_step, steps_of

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
# Only for networks that read the place. Its points are not the past: see PlaceMemory.recall.
PLACE = slice(CHANNELS, CHANNELS + place.FEATURES)

_MIRROR_SIGNS = np.ones(PLACE.stop, dtype=np.float32)
_MIRROR_SIGNS[[x.start for x in (POSITION, MEAN, SENSOR, COMPANIONS, STREAM, PUSH, PLACE)]] = -1
_MIRROR_SIGNS[PLACE.start + place.STRETCH.stop - 1] = -1
MIRROR_SIGNS = _MIRROR_SIGNS[:CHANNELS]

# The cell of a track holds x, y, whether it is confident, and these.
CELL_SENSOR, CELL_JITTER, CELL_SIZE = slice(3, 5), slice(5, 6), 6
SUBSTEPS = 4
FINE_S = np.arange(-SUBSTEPS * (HISTORY_STEPS + 1) + 1, 1) * STEP_S / SUBSTEPS
PACE_STEPS = 5  # over which neighbours' velocities are compared
SETTLED_S = 0.5  # of track, before a velocity is worth remembering

LEAST_MOTION_M = 0.005  # per step, which is as good as standing still


class GroundWindowBuilder:
    """Keeps the tracks of positions, and turns each moment into windows."""

    def __init__(self, settings: ForecasterSettings, with_place: bool = False) -> None:
        self.settings, self._place = settings, place.PlaceMemory() if with_place else None
        self.tracks = Tracks(STEP_S - PAST_S[0], settings.max_gap, CELL_SIZE, 2, LONGEST_GAP_S)

    def observe(self, frame: Positions) -> Observation:
        cells = np.zeros((len(frame.ids), CELL_SIZE))
        cells[:, :2], cells[:, 2] = frame.points, frame.scores >= self.settings.min_confidence
        if frame.corrections is not None:
            cells[:, :2] -= frame.corrections
        if frame.sensor is not None:
            cells[:, CELL_SENSOR] = frame.sensor - frame.points
        if frame.jitters is not None:
            cells[:, CELL_JITTER] = frame.jitters[:, None]

        now, keys = frame.time, frame.ids if frame.serials is None else frame.serials.tolist()
        columns, known = self.tracks.update(now, keys, cells)
        rows, columns = np.flatnonzero(known), columns[known]
        biases, confident = frame.biases, cells[rows, 2] > 0
        channels = PLACE.stop if self._place else CHANNELS
        windows = make_windows(self.tracks, now, self.settings.ground_history, columns, channels)
        serials = self.tracks.serials[columns]
        if self._place:
            seconds = STEP_S * windows[:, -PACE_STEPS:, SEEN].sum(axis=1)
            moved = -UNIT_M * windows[:, -1 - PACE_STEPS, POSITION]
            states = np.hstack([frame.points[rows], moved / np.maximum(seconds, 0.02)])
            settled = confident & (seconds[:, 0] > SETTLED_S)
            self._place.remember(self.tracks, now, states[settled], serials[settled])
            recalled = self._place.recall(states, serials)
            recalled[..., : place.SUPPORT] /= UNIT_M
            windows[..., PLACE] = recalled
        return Observation(
            time=now,
            ids=tuple(frame.ids[row] for row in rows.tolist()),
            serials=serials,
            confident=confident,
            states=cells[rows, :2],
            windows=windows,
            least_motion=np.full(len(rows), LEAST_MOTION_M / UNIT_M),
            size=(UNIT_M, UNIT_M),
            corrections=(frame.points - cells[:, :2])[rows],
            range_covariances=None if biases is None else _along_rays(cells[rows], biases[rows]),
        )


def mirrored(windows: np.ndarray) -> np.ndarray:
    return windows * _MIRROR_SIGNS[: windows.shape[-1]]


def make_windows(
    tracks: Tracks, now: float, history: float, columns: np.ndarray, channels: int
) -> np.ndarray:
    """Any `channels` beyond CHANNELS are left for the caller to fill."""
    times = now + np.maximum(FINE_S, -history)
    cells = tracks.resample(times, columns).reshape(len(columns), len(PAST_S), SUBSTEPS, CELL_SIZE)
    seen = tracks.seconds_seen(times[SUBSTEPS - 1 :: SUBSTEPS])[columns] / STEP_S
    # As complex numbers, the points of a crowd and their pairs take a few small operations.
    fine = cells[..., 0] + 1j * cells[..., 1]
    path, ends = fine[..., -1], cells[:, :, -1]

    windows = blank_windows(len(columns), len(PAST_S), channels)
    windows[..., POSITION] = as_vectors(path - path[:, -1:]) / UNIT_M
    windows[..., SEEN] = seen[..., None]
    windows[..., MEAN] = as_vectors(np.einsum("...i->...", fine) / SUBSTEPS - path[:, -1:]) / UNIT_M
    windows[..., SENSOR] = ends[..., CELL_SENSOR] / UNIT_M
    windows[..., JITTER] = ends[..., CELL_JITTER] / UNIT_M
    _add_neighbours(windows, path, seen)
    return windows


def _add_neighbours(windows: np.ndarray, path: np.ndarray, seen: np.ndarray) -> None:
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
    windows[..., PUSH] = as_vectors(push.astype(complex) / UNIT_M)[:, None]


def _along_rays(cells: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    rays = cells[:, CELL_SENSOR]
    rays = rays * (deviations / (norms(rays) + 1e-6))[:, None]
    # A little across the ray too, so that a covariance stays invertible when it is rounded.
    x, y, across = rays[:, 0], rays[:, 1], 1e-3 * deviations**2
    return np.array([x * x + across, x * y, y * y + across]).T
