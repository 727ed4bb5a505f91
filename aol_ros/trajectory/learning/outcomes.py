"""Holds windows and the forecasts made from them until their futures have happened."""

from dataclasses import dataclass

import numpy as np

from aol_ros.common.clock import ROUNDING_S
from aol_ros.trajectory.learning.losses import WEIGHT
from aol_ros.trajectory.learning.samples import Samples
from aol_ros.trajectory.observation import Observation
from aol_ros.trajectory.space import Space
from aol_ros.trajectory.tracks import Tracks

# Frames too close together are near-copies, and would only crowd the replay memory.
# In a crowd, fewer frames give as many samples.
SAMPLE_PERIOD_STEPS, PEOPLE_PER_STEP = (0.6, 3.0), 20
LONGEST_WAIT_S = 0.6
LONGEST_PERIOD_S = 0.7  # an outcome never stands for more of a track
EXIT_WEIGHT = 0.15
PARTIAL_SAMPLES = 256  # are enough for a round of training


@dataclass(frozen=True)
class NewOutcomes:
    """What the latest frames revealed. Its arrays never change, so another thread may read them."""

    steps: np.ndarray  # (m,) how far ahead each newly observed point was forecast
    offsets: np.ndarray  # (m, 2) where the person turned out to be
    notes: np.ndarray  # (m, notes) what was noted for that point when it was forecast
    seconds: float  # of one person's track that each of those stands for
    finished: Samples  # nothing more will be learned of their futures
    partial: Samples  # some of those whose futures are still arriving


class Outcomes:
    """When it is `due`, call `collect` and then `expect`."""

    def __init__(self, space: Space, notes: int = 0) -> None:
        self._space = space
        self._sampled_at = -np.inf
        self._turn = 0
        fields = [("time", float), ("size", float, 2), ("state", float, space.dims)]
        counts = [("serial", int), ("arrived", int), ("slot", int), ("labelled", int)]
        self._waiting = np.empty(0, dtype=[*fields, *counts])
        # Samples and notes are large, and stay in their slots while the rows above come and go.
        self._samples = Samples.blank(space)
        self._notes = np.zeros((0, len(space.ahead), notes), dtype=np.float32)

    def due(self, observation: Observation, thinning: float = 1.0) -> bool:
        least, most = SAMPLE_PERIOD_STEPS
        steps = thinning * min(max(len(observation.ids) / PEOPLE_PER_STEP, least), most)
        return observation.time - self._sampled_at >= min(steps * self._space.step, LONGEST_WAIT_S)

    def expect(self, observation: Observation, notes: np.ndarray | None = None) -> None:
        """Await the futures of the confident people. `notes` is (n, horizon, notes)."""
        self._sampled_at, rows = observation.time, observation.confident
        new = np.zeros(rows.sum(), dtype=self._waiting.dtype)
        new["time"], new["serial"] = observation.time, observation.serials[rows]
        new["size"], new["state"] = observation.size, observation.states[rows]
        new["slot"] = slots = self._slots(len(new))
        self._samples.windows[slots], self._samples.futures[slots] = observation.windows[rows], 0
        if notes is not None:
            self._notes[slots] = notes[rows]
        self._waiting = np.concatenate([self._waiting, new], dtype=new.dtype)

    def collect(self, tracks: Tracks, now: float) -> NewOutcomes:
        """Fill in the steps that the tracks have reached since the last call."""
        waiting, ahead, dims = self._waiting, self._space.ahead, self._space.dims
        # The extra entry stands for tracks that are gone.
        columns = np.searchsorted(tracks.serials, waiting["serial"])
        present = np.append(tracks.serials, -1)[columns] == waiting["serial"]
        columns[~present] = -1
        last_seen = np.append(tracks.last_seen, -np.inf)[columns]
        alive = np.append(tracks.alive(now), False)[columns]

        reached = np.searchsorted(ahead, last_seen - waiting["time"] + ROUNDING_S)
        counts = np.maximum(reached - waiting["arrived"], 0)
        rows = np.arange(len(waiting)).repeat(counts)
        steps = np.arange(len(rows)) + (reached - counts.cumsum())[rows]
        waiting["arrived"] = reached
        times = waiting["time"][rows] + ahead[steps]
        cells = tracks.at(times, columns[rows])
        confident = cells[:, dims] > 0.999  # on both sides of the interpolation
        # If a caller has not learned for a while, the tracks no longer reach back that far.
        confident &= times >= tracks.start - ROUNDING_S
        rows, steps = rows[confident], steps[confident]
        offsets = self._label(rows, steps, cells[confident, :dims], 1)
        notes = self._notes[waiting["slot"][rows], steps]
        if len(ended := np.flatnonzero(present & ~alive)):
            self._label_exits(tracks, ended, columns[ended])

        going_on = alive & (reached < len(ahead))
        finished = self._samples[waiting["slot"][(waiting["labelled"] > 0) & ~going_on]]
        self._waiting = waiting.compress(going_on)
        seconds, partial = (
            min(now - self._sampled_at, LONGEST_PERIOD_S),
            self.unfinished(PARTIAL_SAMPLES),
        )
        return NewOutcomes(steps, offsets[:, :2], notes, seconds, finished, partial)

    def unfinished(self, most: int | None = None) -> Samples:
        """Those of whose futures something is known; if there are too many, others each time."""
        slots = self._waiting["slot"][self._waiting["labelled"] > 0]
        stride, self._turn = 1 + len(slots) // most if most else 1, self._turn + 1
        return self._samples[slots[self._turn % stride :: stride]]

    def inherit(self, note: slice, source: slice) -> None:
        """A copy answers for the forecasts that its source has already made."""
        self._notes[:, :, note] = self._notes[:, :, source]

    def _label(
        self, rows: np.ndarray, steps: np.ndarray, states: np.ndarray, weight: float
    ) -> np.ndarray:
        waiting = self._waiting
        extent = np.maximum(*waiting["size"].T)[rows, None]
        labels = np.empty((len(rows), states.shape[1] + 1), dtype=np.float32)
        labels[:, :WEIGHT], labels[:, WEIGHT] = (states - waiting["state"][rows]) / extent, weight
        self._samples.futures[waiting["slot"][rows], steps] = labels
        waiting["labelled"][rows] = 1
        return labels

    def _label_exits(self, tracks: Tracks, rows: np.ndarray, columns: np.ndarray) -> None:
        """People who walk out of view are taken to walk on.

        Otherwise only the few who come back would teach, and every exit would be forecast a U-turn.
        """
        space, waiting, end = self._space, self._waiting[rows], tracks.last_seen[columns]
        last, before = (tracks.at(end - t, columns)[:, : space.dims] for t in (0, space.exit_span))
        velocity = (last - before) / space.exit_span
        velocity[:, 2:] = 0
        left = space.leaving(last, velocity[:, :2], waiting["size"])
        left &= end - tracks.first_seen[columns] >= space.exit_span - ROUNDING_S
        beyond = waiting["time"][:, None] + space.ahead - end[:, None]
        which, steps = np.nonzero(left[:, None] & (beyond > ROUNDING_S))
        states = last[which] + velocity[which] * beyond[which, steps, None]
        self._label(rows[which], steps, states, EXIT_WEIGHT)

    def _slots(self, count: int) -> np.ndarray:
        if (lacking := len(self._waiting) + count - len(self._notes)) > 0:
            room = lacking + len(self._notes) // 4
            self._notes = np.pad(self._notes, [(0, room), (0, 0), (0, 0)])
            self._samples = Samples.join([self._samples, Samples.blank(self._space, room)])
        free = np.ones(len(self._notes), dtype=bool)
        free[self._waiting["slot"]] = False
        return np.flatnonzero(free)[:count]
