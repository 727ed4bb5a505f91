"""Scores forecasts against what the tracks did next, beside the best straight line."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from aol_ros.recordings.recording import Frame
from aol_ros.trajectory.detections import NS_PER_S
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.tracks import TOLERANCE_S
from aol_ros.trajectory.windows import AHEAD_S

SCORED_S = AHEAD_S[:10]
VELOCITY_SPANS_S = np.array([0.1, 0.3, 0.5, 0.9])
MAX_GAP_S = 0.25


@dataclass(frozen=True)
class Score:
    """Errors are mean distances between box centres over the next second, in pixels."""

    samples: int
    missing: int  # further samples that had no forecast
    error: float
    line_error: float

    @property
    def ratio(self) -> float:
        return self.error / self.line_error


class Outcome:
    """What happened in a recording, at each sighting with 0.9 s of track behind and 1 s ahead."""

    def __init__(self, frames: Iterable[Frame]) -> None:
        sightings = defaultdict(list)
        for frame in frames:
            seen = frame.detections
            for name, box in zip(seen.ids, seen.boxes, strict=True):
                sightings[name].append((frame.number, seen.stamp_ns / NS_PER_S, *box[:2]))

        offsets = np.concatenate([[0], -VELOCITY_SPANS_S, SCORED_S])
        self._keys: list[tuple[int, str]] = []
        points = [np.empty((0, len(offsets), 2))]
        for name, rows in sightings.items():
            track = np.array(rows)
            gaps = np.flatnonzero(np.diff(track[:, 1]) > MAX_GAP_S + TOLERANCE_S)
            for numbers, times, *axes in (run.T for run in np.split(track, gaps + 1)):
                usable = (times + offsets.min() >= times[0] - TOLERANCE_S) & (
                    times + offsets.max() <= times[-1] + TOLERANCE_S
                )
                self._keys += [(int(number), name) for number in numbers[usable]]
                when = times[usable, None] + offsets
                points.append(np.stack([np.interp(when, times, axis) for axis in axes], axis=-1))
        splits = [1, 1 + len(VELOCITY_SPANS_S)]
        self._now, self._past, self._future = np.split(np.concatenate(points), splits, axis=1)

    def score(self, answers: Iterable[tuple[Frame, Forecasts]]) -> Score | None:
        """None if nothing could be scored."""
        published = {
            (frame.number, name): future[: len(SCORED_S), :2]
            for frame, forecasts in answers
            for name, future in zip(forecasts.ids, forecasts.futures, strict=True)
        }
        found = np.array([key in published for key in self._keys], dtype=bool)
        if not found.any():
            return None

        def error(paths: np.ndarray) -> float:
            return float(np.linalg.norm(paths - self._future[found], axis=-1).mean())

        # The yardstick has hindsight: whichever velocity span suits this recording best.
        now = self._now[found]
        velocities = (now - self._past[found]) / VELOCITY_SPANS_S[:, None]
        lines = [now + v[:, None] * SCORED_S[:, None] for v in velocities.swapaxes(0, 1)]
        return Score(
            samples=int(found.sum()),
            missing=int((~found).sum()),
            error=error(np.array([published[key] for key in self._keys if key in published])),
            line_error=min(map(error, [now, *lines])),
        )
