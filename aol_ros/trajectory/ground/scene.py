"""Turns positions into windows."""

import numpy as np

from aol_ros.common.clock import StreamClock
from aol_ros.geometry.ground import Ground
from aol_ros.people.positions import Positions
from aol_ros.trajectory.ground import windows as w
from aol_ros.trajectory.observation import Observation
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.tracks import Tracks

# An id that moves further than this has passed to someone else, or the odometry has leapt.
JUMP_M = 1.0
JUMP_M_PER_S = 5.0
JUMP_JITTERS = 6.0


class GroundWindowBuilder:
    def __init__(self, settings: ForecasterSettings) -> None:
        self.settings = settings
        self.clock = StreamClock()
        self.tracks = Tracks(w.STEP_S - w.PAST_S[0], settings.max_gap, w.CELL_SIZE, _jumped)
        self._ground: Ground | None = None

    def observe(self, frame: Positions) -> Observation:
        cells = np.zeros((len(frame.ids), w.CELL_SIZE))
        cells[:, :2], cells[:, 2] = frame.points, frame.scores >= self.settings.min_confidence
        if frame.corrections is not None:
            cells[:, :2] -= frame.corrections
        if frame.sensor is not None:
            cells[:, w.CELL_SENSOR] = frame.sensor - frame.points
        if frame.jitters is not None:
            cells[:, w.CELL_JITTER] = frame.jitters[:, None]

        rows = columns = np.empty(0, dtype=int)
        if self.clock.advance(frame.stamp_ns):
            before, self._ground = self._ground or frame.ground, frame.ground
            if (before.frame, before.source) != (frame.ground.frame, frame.ground.source):
                self.clock.pause()
            columns, known = self.tracks.update(self.clock.time, frame.ids, cells)
            rows, columns = np.flatnonzero(known), columns[known]
        now = self.clock.time
        return Observation(
            time=now,
            ids=tuple(frame.ids[row] for row in rows.tolist()),
            serials=self.tracks.serials[columns],
            confident=cells[rows, 2] > 0,
            states=cells[rows, :2],
            windows=w.make_windows(self.tracks, now, self.settings.ground_history, columns),
            size=(w.UNIT_M, w.UNIT_M),
            corrections=(frame.points - cells[:, :2])[rows],
            range_covariances=None
            if frame.biases is None
            else _along_rays(cells[rows], frame.biases[rows]),
        )


def _jumped(last: np.ndarray, cells: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
    jitter = np.maximum(last, cells)[:, w.CELL_JITTER.start]
    reach = JUMP_M + JUMP_M_PER_S * elapsed + JUMP_JITTERS * jitter
    return np.hypot(*(cells[:, :2] - last[:, :2]).T) > reach


def _along_rays(cells: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    rays = cells[:, w.CELL_SENSOR]
    rays = rays * (deviations / (np.hypot(*rays.T) + 1e-6))[:, None]
    return rays[:, (0, 0, 1)] * rays[:, (0, 1, 1)]
