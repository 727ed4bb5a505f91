"""Scores forecasts against what the tracks did next, beside the best straight line."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from aol_ros.common.clock import NS_PER_S
from aol_ros.evaluation.tracks import (
    best_line,
    distances,
    numbered,
    points_around,
    tolerated_gap,
    unbroken_runs,
)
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
    """What happened in a recording, at each sighting with 0.9 s of track behind and 1 s ahead.

    The benchmarks take ids as they come. With `any_tracker`, a track ends where its id has passed
    to someone else, and the period of a slow detector is not a gap.
    """

    def __init__(self, frames: Sequence[Frame], any_tracker: bool = False) -> None:
        keys = [(frame.number, name) for frame in frames for name in frame.detections.ids]
        counts = [len(frame.detections.ids) for frame in frames]
        stamps = [frame.detections.stamp_ns - frames[0].detections.stamp_ns for frame in frames]
        # These three are of every sighting, scored or not.
        self.seen_at = np.repeat(np.divide(stamps, NS_PER_S), counts)
        self.boxes = np.vstack([np.empty((0, 4)), *(frame.detections.boxes for frame in frames)])
        self.tracks = numbered(_track_keys(frames) if any_tracker else (name for _, name in keys))

        gap = tolerated_gap(self.tracks, self.seen_at, MAX_GAP_S) if any_tracker else MAX_GAP_S
        runs, offsets = unbroken_runs(self.tracks, self.seen_at, gap), np.r_[0, -BEHIND_S, SCORED_S]
        self.sightings, points = points_around(runs, self.seen_at, self.boxes[:, :2], offsets)
        self.keys = [keys[row] for row in self.sightings]
        self.times = self.seen_at[self.sightings]
        self.now, self.past, self.future = np.split(points, [1, 1 + len(BEHIND_S)], axis=1)
        self._rows = {key: row for row, key in enumerate(self.keys)}

    def rows(self, frame: Frame, ids: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The samples among these people, and which of the people they are."""
        rows = np.array([self._rows.get((frame.number, name), -1) for name in ids], dtype=int)
        return rows[rows >= 0], rows >= 0

    def distances(self, paths: np.ndarray) -> np.ndarray:
        return distances(paths, self.future)

    def best_line(self, found: np.ndarray) -> np.ndarray:
        """The yardstick has hindsight: whichever velocity span suits these samples best."""
        velocities = (self.now - self.past[:, LINE_SPANS]) / BEHIND_S[LINE_SPANS, None]
        return best_line(self.now, velocities, self.future, SCORED_S, found)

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


def _track_keys(frames: Sequence[Frame]) -> Iterator[tuple[str, int, int]]:
    """Each sighting's id, how often that has passed on, and how often the stamps have gone back."""
    switches, restarts = Counter[str](), 0
    for frame in frames:
        ids, restarts = frame.detections.ids, restarts + frame.restarted
        switches.update(ids[row] for row in np.flatnonzero(frame.switched))
        yield from ((name, switches[name], restarts) for name in ids)
