"""Scores forecasts against what the tracks did next, beside the best straight line."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from aol_ros.common.clock import NS_PER_S, ROUNDING_S
from aol_ros.people.frames import Frame
from aol_ros.trajectory.forecasts import CHI2_90, Forecasts, squared_radii
from aol_ros.trajectory.windows import AHEAD_S

SCORED_S = AHEAD_S[:10]
BEHIND_S = AHEAD_S[:9]
LINE_SPANS = np.array([0, 2, 4, 8])  # of BEHIND_S, over which velocity is measured
MAX_GAP_S = 0.25


@dataclass(frozen=True)
class Score:
    """Errors are mean distances between box centres over the next second, in pixels."""

    samples: int
    missing: int  # further samples that had no forecast
    error: float
    line_error: float
    coverage: float  # the share of outcomes inside their 90% ellipse

    @property
    def ratio(self) -> float:
        return self.error / self.line_error if self.line_error else np.nan


class GroundTruth:
    """What happened in a recording, at each sighting with 0.9 s of track behind and 1 s ahead."""

    def __init__(self, frames: Sequence[Frame]) -> None:
        sightings = defaultdict(list)
        for frame in frames:
            seen = frame.detections
            time = (seen.stamp_ns - frames[0].detections.stamp_ns) / NS_PER_S
            for name, box in zip(seen.ids, seen.boxes, strict=True):
                sightings[name].append((frame.number, time, *box[:2]))

        offsets = np.concatenate([[0], -BEHIND_S, SCORED_S])
        self.keys: list[tuple[int, str]] = []
        points, moments = [np.empty((0, len(offsets), 2))], [np.empty(0)]
        for name, rows in sightings.items():
            track = np.array(rows)
            gaps = np.diff(track[:, 1])
            breaks = 1 + np.flatnonzero((gaps > MAX_GAP_S + ROUNDING_S) | (gaps <= 0))
            for numbers, times, *axes in (run.T for run in np.split(track, breaks)):
                usable = (times + offsets.min() >= times[0] - ROUNDING_S) & (
                    times + offsets.max() <= times[-1] + ROUNDING_S
                )
                self.keys += [(int(number), name) for number in numbers[usable]]
                when = times[usable, None] + offsets
                points.append(np.stack([np.interp(when, times, axis) for axis in axes], axis=-1))
                moments.append(times[usable])
        self.times = np.concatenate(moments)
        splits = [1, 1 + len(BEHIND_S)]
        self.now, self.past, self.future = np.split(np.concatenate(points), splits, axis=1)
        self._rows = {key: row for row, key in enumerate(self.keys)}

    def rows(self, frame: Frame, ids: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The samples among these people, and which of the people they are."""
        rows = np.array([self._rows.get((frame.number, name), -1) for name in ids], dtype=int)
        return rows[rows >= 0], rows >= 0

    def distances(self, paths: np.ndarray) -> np.ndarray:
        return np.linalg.norm(paths - self.future, axis=-1)

    def best_line(self, found: np.ndarray) -> np.ndarray:
        """The yardstick has hindsight: whichever velocity span suits these samples best."""
        velocities = (self.now - self.past[:, LINE_SPANS]) / BEHIND_S[LINE_SPANS, None]
        choices = [np.zeros_like(velocities[:, 0]), *velocities.swapaxes(0, 1)]
        lines = (self.now + velocity[:, None] * SCORED_S[:, None] for velocity in choices)
        return min(lines, key=lambda line: self.distances(line)[found].mean())

    def gather(self, answers: Iterable[tuple[Frame, Forecasts]]) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's forecast path and covariances; NaN where it had none."""
        paths = np.full_like(self.future, np.nan)
        covariances = np.full((*paths.shape[:2], 3), np.nan)
        for frame, forecasts in answers:
            rows, people = self.rows(frame, forecasts.ids)
            paths[rows] = forecasts.futures[people, : len(SCORED_S), :2]
            covariances[rows] = forecasts.covariances[people, : len(SCORED_S)]
        return paths, covariances

    def score(self, answers: Iterable[tuple[Frame, Forecasts]]) -> Score | None:
        """None if nothing could be scored."""
        paths, covariances = self.gather(answers)
        found = np.isfinite(paths[:, 0, 0])
        if not found.any():
            return None
        return Score(
            samples=int(found.sum()),
            missing=int((~found).sum()),
            error=float(self.distances(paths)[found].mean()),
            line_error=float(self.distances(self.best_line(found))[found].mean()),
            coverage=float(
                (squared_radii(paths - self.future, covariances)[found] <= CHI2_90).mean()
            ),
        )
