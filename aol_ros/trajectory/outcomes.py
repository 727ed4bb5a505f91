"""Holds windows and the forecasts made from them until their futures have happened."""

from dataclasses import dataclass

import numpy as np

from aol_ros.trajectory.samples import Samples
from aol_ros.trajectory.scene import View
from aol_ros.trajectory.tracks import TOLERANCE_S, Tracks
from aol_ros.trajectory.windows import AHEAD_S, HORIZON_STEPS

# Frames closer together than this are near-copies, and would only crowd the replay memory.
SAMPLE_PERIOD_S = 0.06


@dataclass(frozen=True)
class Arrivals:
    """What one frame revealed. Its arrays never change, so another thread may read them."""

    errors: np.ndarray  # (newly observed steps, members) how far off each member's forecast was
    finished: Samples  # nothing more will be learned of their futures
    partial: Samples  # their futures are still arriving


class Outcomes:
    def __init__(self, members: int = 0) -> None:
        self._sampled_at = -np.inf
        self._samples = Samples.blank()
        self._waiting = np.empty(
            0,
            dtype=[
                ("time", float),
                ("serial", int),
                ("arrived", int),
                ("extent", float),
                ("box", float, 4),
                ("forecasts", np.float32, (members, HORIZON_STEPS, 2)),
            ],
        )

    def expect(self, view: View, forecasts: np.ndarray | None = None) -> None:
        """Await the futures of the confident boxes. `forecasts` is (members, n, horizon, 4)."""
        if view.time - self._sampled_at < SAMPLE_PERIOD_S or not view.confident.any():
            return
        self._sampled_at = view.time
        new = np.zeros(len(view.ids), dtype=self._waiting.dtype)
        new["time"], new["serial"] = view.time, view.serials
        new["extent"], new["box"] = max(view.size), view.boxes
        if forecasts is not None:
            new["forecasts"] = forecasts[..., :2].swapaxes(0, 1)
        unknown = np.full((len(new), HORIZON_STEPS, 4), np.nan, dtype=np.float32)
        self._waiting = np.concatenate([self._waiting, new[view.confident]])
        samples = Samples(view.windows, unknown)[view.confident]
        self._samples = Samples.join([self._samples, samples])

    def collect(self, tracks: Tracks, now: float) -> Arrivals:
        """Fill in the steps that the tracks have reached since the last call."""
        present = np.isin(self._waiting["serial"], tracks.serials)
        columns = np.searchsorted(tracks.serials, self._waiting["serial"])
        # The extra entry stands for tracks that are gone.
        columns[~present] = -1
        last_seen = np.append(tracks.last_seen, -np.inf)[columns]
        alive = np.append(tracks.alive(now), False)[columns]

        waiting, futures = self._waiting, self._samples.futures
        due = waiting["time"][:, None] + AHEAD_S
        reached = due <= last_seen[:, None] + TOLERANCE_S
        rows, steps = np.nonzero(
            reached & (np.arange(HORIZON_STEPS) >= waiting["arrived"][:, None])
        )
        waiting["arrived"] = reached.sum(axis=1)
        cells = tracks.at(due[rows, steps], columns[rows])
        confident = cells[:, 4] > 0.999  # on both sides of the interpolation
        rows, steps, boxes = rows[confident], steps[confident], cells[confident, :4]
        futures[rows, steps] = (boxes - waiting["box"][rows]) / waiting["extent"][rows, None]
        miss = waiting["forecasts"][rows, :, steps] - futures[rows, steps][:, None, :2]

        going_on = alive & (waiting["arrived"] < HORIZON_STEPS)
        samples, labelled = self._samples, self._samples.labelled()
        self._waiting, self._samples = waiting[going_on], samples[going_on]
        return Arrivals(
            errors=np.linalg.norm(miss, axis=-1),
            finished=samples[labelled & ~going_on],
            partial=samples[labelled & going_on],
        )

    def inherit(self, member: int, source: int) -> None:
        """A copy answers for the forecasts that its source has already made."""
        self._waiting["forecasts"][:, member] = self._waiting["forecasts"][:, source]
