"""Holds windows and the forecasts made from them until their futures have happened."""

from dataclasses import dataclass

import numpy as np

from aol_ros.trajectory.samples import WEIGHT, Samples
from aol_ros.trajectory.space import Space
from aol_ros.trajectory.tracks import TOLERANCE_S, Tracks
from aol_ros.trajectory.view import View

# Frames closer together than this are near-copies, and would only crowd the replay memory.
SAMPLE_PERIOD_STEPS = 0.6
EXIT_WEIGHT = 0.15


@dataclass(frozen=True)
class Arrivals:
    """What one frame revealed. Its arrays never change, so another thread may read them."""

    steps: np.ndarray  # (m,) how far ahead each newly observed point was forecast
    offsets: np.ndarray  # (m, 2) where the person turned out to be
    notes: np.ndarray  # (m, notes, 2) what was noted for that point when it was forecast
    finished: Samples  # nothing more will be learned of their futures
    partial: Samples  # their futures are still arriving


class Outcomes:
    def __init__(self, space: Space, notes: int = 0) -> None:
        self._space = space
        self._sampled_at = -np.inf
        self._samples = Samples.blank(space)
        self._waiting = np.empty(
            0,
            dtype=[
                ("time", float),
                ("serial", int),
                ("arrived", int),
                ("size", float, 2),
                ("state", float, space.dims),
                ("slot", int),
            ],
        )
        # Notes are large, and stay in their slots while the rows above come and go.
        self._notes = np.zeros((0, len(space.ahead), notes, 2), dtype=np.float32)

    def wants(self, view: View) -> bool:
        due = view.time - self._sampled_at >= SAMPLE_PERIOD_STEPS * self._space.step
        return due and bool(view.confident.any())

    def expect(self, view: View, notes: np.ndarray | None = None) -> None:
        """Await the futures of the confident people. `notes` is (notes, n, horizon, 2)."""
        self._sampled_at = view.time
        rows = view.confident
        new = np.zeros(rows.sum(), dtype=self._waiting.dtype)
        new["time"], new["serial"] = view.time, view.serials[rows]
        new["size"], new["state"] = view.size, view.states[rows]
        new["slot"] = self._slots(len(new))
        if notes is not None:
            self._notes[new["slot"]] = notes[:, rows].transpose(1, 2, 0, 3)
        self._waiting = np.concatenate([self._waiting, new])
        unknown = np.zeros((len(new), *self._samples.futures.shape[1:]), dtype=np.float32)
        self._samples = Samples.join([self._samples, Samples(view.windows[rows], unknown)])

    def collect(self, tracks: Tracks, now: float) -> Arrivals:
        """Fill in the steps that the tracks have reached since the last call."""
        present = np.isin(self._waiting["serial"], tracks.serials)
        columns = np.searchsorted(tracks.serials, self._waiting["serial"])
        # The extra entry stands for tracks that are gone.
        columns[~present] = -1
        last_seen = np.append(tracks.last_seen, -np.inf)[columns]
        alive = np.append(tracks.alive(now), False)[columns]

        waiting, ahead, dims = self._waiting, self._space.ahead, self._space.dims
        due = waiting["time"][:, None] + ahead
        reached = due <= last_seen[:, None] + TOLERANCE_S
        rows, steps = np.nonzero(reached & (np.arange(len(ahead)) >= waiting["arrived"][:, None]))
        waiting["arrived"] = reached.sum(axis=1)
        cells = tracks.at(due[rows, steps], columns[rows])
        confident = cells[:, dims] > 0.999  # on both sides of the interpolation
        rows, steps = rows[confident], steps[confident]
        offsets = self._label(rows, steps, cells[confident, :dims], 1)
        notes = self._notes[waiting["slot"][rows], steps]
        if len(ended := np.flatnonzero(present & ~alive)):
            self._label_exits(tracks, ended, columns[ended])

        going_on = alive & (waiting["arrived"] < len(ahead))
        samples, labelled = self._samples, self._samples.labelled()
        self._waiting, self._samples = waiting[going_on], samples[going_on]
        finished, partial = samples[labelled & ~going_on], samples[labelled & going_on]
        return Arrivals(steps, offsets[:, :2], notes, finished, partial)

    def inherit(self, note: int, source: int) -> None:
        """A copy answers for the forecasts that its source has already made."""
        self._notes[:, :, note] = self._notes[:, :, source]

    def _label(
        self, rows: np.ndarray, steps: np.ndarray, states: np.ndarray, weight: float
    ) -> np.ndarray:
        extent = self._waiting["size"][rows].max(axis=1, keepdims=True)
        offsets = (states - self._waiting["state"][rows]) / extent
        self._samples.futures[rows, steps, :WEIGHT] = offsets
        self._samples.futures[rows, steps, WEIGHT] = weight
        return offsets

    def _label_exits(self, tracks: Tracks, rows: np.ndarray, columns: np.ndarray) -> None:
        """People who walk out of view are taken to walk on.

        Otherwise only the few who come back would teach, and every exit would be forecast a U-turn.
        """
        space, waiting, end = self._space, self._waiting[rows], tracks.last_seen[columns]
        last, before = (tracks.at(end - t, columns)[:, : space.dims] for t in (0, space.exit_span))
        velocity = (last - before) / space.exit_span
        velocity[:, 2:] = 0
        left = space.leaving(last, velocity[:, :2], waiting["size"])
        left &= end - tracks.first_seen[columns] >= space.exit_span - TOLERANCE_S
        beyond = waiting["time"][:, None] + space.ahead - end[:, None]
        which, steps = np.nonzero(left[:, None] & (beyond > TOLERANCE_S))
        states = last[which] + velocity[which] * beyond[which, steps, None]
        self._label(rows[which], steps, states, EXIT_WEIGHT)

    def _slots(self, count: int) -> np.ndarray:
        if (lacking := len(self._waiting) + count - len(self._notes)) > 0:
            room = np.zeros((lacking + len(self._notes) // 2, *self._notes.shape[1:]), np.float32)
            self._notes = np.concatenate([self._notes, room])
        free = np.ones(len(self._notes), dtype=bool)
        free[self._waiting["slot"]] = False
        return np.flatnonzero(free)[:count]
