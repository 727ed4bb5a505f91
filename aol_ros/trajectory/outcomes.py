"""Holds windows and the forecasts made from them until their futures have happened."""

from dataclasses import dataclass

import numpy as np

from aol_ros.trajectory.samples import WEIGHT, Samples
from aol_ros.trajectory.scene import CONFIDENT, View
from aol_ros.trajectory.tracks import TOLERANCE_S, Tracks
from aol_ros.trajectory.windows import AHEAD_S, CHANNELS, HORIZON_STEPS

# Frames closer together than this are near-copies, and would only crowd the replay memory.
SAMPLE_PERIOD_S = 0.06
EXIT_SPAN_S = 0.3
EXIT_WEIGHT = 0.15


@dataclass(frozen=True)
class Arrivals:
    """What one frame revealed. Its arrays never change, so another thread may read them."""

    steps: np.ndarray  # (m,) how far ahead each newly observed point was forecast
    offsets: np.ndarray  # (m, 2) where the box's centre turned out to be
    notes: np.ndarray  # (m, notes, 2) what was noted for that point when it was forecast
    finished: Samples  # nothing more will be learned of their futures
    partial: Samples  # their futures are still arriving


class Outcomes:
    def __init__(self, notes: int = 0, channels: int = CHANNELS) -> None:
        self._sampled_at = -np.inf
        self._samples = Samples.blank(0, channels)
        self._waiting = np.empty(
            0,
            dtype=[
                ("time", float),
                ("serial", int),
                ("arrived", int),
                ("size", float, 2),
                ("box", float, 4),
                ("slot", int),
            ],
        )
        # Notes are large, and stay in their slots while the rows above come and go.
        self._notes = np.zeros((0, HORIZON_STEPS, notes, 2), dtype=np.float32)

    def expect(self, view: View, notes: np.ndarray | None = None) -> None:
        """Await the futures of the confident boxes. `notes` is (notes, n, horizon, 2)."""
        if view.time - self._sampled_at < SAMPLE_PERIOD_S or not view.confident.any():
            return
        self._sampled_at = view.time
        rows = view.confident
        new = np.zeros(rows.sum(), dtype=self._waiting.dtype)
        new["time"], new["serial"] = view.time, view.serials[rows]
        new["size"], new["box"], new["slot"] = view.size, view.boxes[rows], self._slots(len(new))
        if notes is not None:
            self._notes[new["slot"]] = notes[:, rows].transpose(1, 2, 0, 3)
        self._waiting = np.concatenate([self._waiting, new])
        unknown = np.zeros((len(new), HORIZON_STEPS, WEIGHT + 1), dtype=np.float32)
        self._samples = Samples.join([self._samples, Samples(view.windows[rows], unknown)])

    def collect(self, tracks: Tracks, now: float) -> Arrivals:
        """Fill in the steps that the tracks have reached since the last call."""
        present = np.isin(self._waiting["serial"], tracks.serials)
        columns = np.searchsorted(tracks.serials, self._waiting["serial"])
        # The extra entry stands for tracks that are gone.
        columns[~present] = -1
        last_seen = np.append(tracks.last_seen, -np.inf)[columns]
        alive = np.append(tracks.alive(now), False)[columns]

        waiting = self._waiting
        due = waiting["time"][:, None] + AHEAD_S
        reached = due <= last_seen[:, None] + TOLERANCE_S
        rows, steps = np.nonzero(
            reached & (np.arange(HORIZON_STEPS) >= waiting["arrived"][:, None])
        )
        waiting["arrived"] = reached.sum(axis=1)
        cells = tracks.at(due[rows, steps], columns[rows])
        confident = cells[:, CONFIDENT] > 0.999  # on both sides of the interpolation
        rows, steps = rows[confident], steps[confident]
        offsets = self._label(rows, steps, cells[confident, :4], 1)
        notes = self._notes[waiting["slot"][rows], steps]
        if len(ended := np.flatnonzero(present & ~alive)):
            self._label_exits(tracks, ended, columns[ended])

        going_on = alive & (waiting["arrived"] < HORIZON_STEPS)
        samples, labelled = self._samples, self._samples.labelled()
        self._waiting, self._samples = waiting[going_on], samples[going_on]
        finished, partial = samples[labelled & ~going_on], samples[labelled & going_on]
        return Arrivals(steps, offsets[:, :2], notes, finished, partial)

    def inherit(self, note: int, source: int) -> None:
        """A copy answers for the forecasts that its source has already made."""
        self._notes[:, :, note] = self._notes[:, :, source]

    def _label(
        self, rows: np.ndarray, steps: np.ndarray, boxes: np.ndarray, weight: float
    ) -> np.ndarray:
        extent = self._waiting["size"][rows].max(axis=1, keepdims=True)
        offsets = (boxes - self._waiting["box"][rows]) / extent
        self._samples.futures[rows, steps, :WEIGHT] = offsets
        self._samples.futures[rows, steps, WEIGHT] = weight
        return offsets

    def _label_exits(self, tracks: Tracks, rows: np.ndarray, columns: np.ndarray) -> None:
        """People who walk out of the image are taken to walk on.

        Otherwise only the few who come back would teach, and every exit would be forecast a U-turn.
        """
        waiting, end = self._waiting[rows], tracks.last_seen[columns]
        last, before = (tracks.at(end - ago, columns)[:, :4] for ago in (0, EXIT_SPAN_S))
        velocity = (last - before) * (1, 1, 0, 0) / EXIT_SPAN_S
        front = last[:, :2] + np.sign(velocity[:, :2]) * last[:, 2:] / 2 + velocity[:, :2] / 2
        left = ((front < 0) | (front > waiting["size"])).any(axis=1)
        beyond = waiting["time"][:, None] + AHEAD_S - end[:, None]
        which, steps = np.nonzero(left[:, None] & (beyond > TOLERANCE_S))
        boxes = last[which] + velocity[which] * beyond[which, steps, None]
        self._label(rows[which], steps, boxes, EXIT_WEIGHT)

    def _slots(self, count: int) -> np.ndarray:
        if (lacking := len(self._waiting) + count - len(self._notes)) > 0:
            room = np.zeros((lacking + len(self._notes) // 2, *self._notes.shape[1:]), np.float32)
            self._notes = np.concatenate([self._notes, room])
        free = np.ones(len(self._notes), dtype=bool)
        free[self._waiting["slot"]] = False
        return np.flatnonzero(free)[:count]
