"""Scores forecasts in metres against what the tracks did next, beside the best straight line."""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from aol_ros.benchmarks.kitti import label_places
from aol_ros.evaluation.ground import (
    BEHIND_S,
    MAX_GAP_S,
    OFFSETS_S,
    SCORED_S,
    SCORED_STEPS,
    scored_modes,
)
from aol_ros.evaluation.tracks import best_line, distances, numbered, points_around, unbroken_runs
from aol_ros.pipeline import InMetres
from aol_ros.recordings.tables import read_table
from aol_ros.recordings.tracks.kitti_drive import KittiDrive
from aol_ros.recordings.tracks.kitti_labels import FPS, read_labels
from aol_ros.recordings.tracks.position_rows import PositionRecording
from aol_ros.recordings.walks import FRAME_STEP, PERIOD_S
from aol_ros.trajectory.forecasts import CHI2_90, Modes, squared_radii
from aol_ros.trajectory.networks.ground import MODES

WALKING_M_PER_S = 0.3  # over the last 1.2 s; anyone slower stands
HELD_OUT_DRIVES = ("0017", "0019")


@dataclass(frozen=True)
class PlaceScore:
    ratio: float  # the single forecast's mean error over the line's
    modes_ratio: float  # the same for each sample's closest mode
    nll: float  # of the outcome at 3.2 s under the modes, in nats
    coverage: tuple[float, ...]  # of the 90% ellipses: everyone, those who stand, those who walk
    probabilities: np.ndarray  # of every mode that was given
    closest: np.ndarray  # whether it was its sample's closest


class PlaceProtocol:
    """A sample is a person in a frame, with 1.2 s of track behind and 3.2 s ahead."""

    def __init__(self, recording: PositionRecording) -> None:
        rows = [(n, *row) for n, rows in sorted(recording.frames.items()) for row in rows]
        times = np.array([row[0] for row in rows]) / recording.fps
        runs = unbroken_runs(numbered(row[1] for row in rows), times, MAX_GAP_S)
        samples, points = points_around(runs, times, np.array([r[2:] for r in rows]), OFFSETS_S)
        self._rows = {rows[row][:2]: sample for sample, row in enumerate(samples)}
        self._now, past, self._future = np.split(points, [1, 1 + len(BEHIND_S)], axis=1)
        self._velocities = (self._now - past) / BEHIND_S[:, None]
        self._walking = np.hypot(*self._velocities[:, -1].T) > WALKING_M_PER_S

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def line_error(self) -> float:
        """The yardstick has hindsight: whichever line suits this recording best."""
        line = best_line(self._now, self._velocities, self._future, SCORED_S)
        return float(distances(line, self._future).mean())

    def score(self, answers: Iterable[InMetres]) -> PlaceScore:
        """A sample that had no forecast makes the figures NaN."""
        shape = (len(self), 1 + MODES, self._future.shape[1])
        odds = np.zeros((len(self), MODES))
        paths, covariances = np.full((*shape, 2), np.nan), np.full((*shape, 3), np.nan)
        for people, forecasts in answers:
            modes = scored_modes(forecasts.modes)
            for person, name in enumerate(forecasts.ids):
                if (row := self._rows.get((people.number, name))) is not None:
                    odds[row] = modes.probabilities[person]
                    paths[row, 0] = forecasts.futures[person, SCORED_STEPS]
                    paths[row, 1:] = modes.paths[person]
                    covariances[row, 0] = forecasts.covariances[person, SCORED_STEPS]
                    covariances[row, 1:] = modes.covariances[person]

        errors, mixture = self._errors(paths), Modes(odds, paths[:, 1:], covariances[:, 1:])
        inside = squared_radii(paths[:, 0] - self._future, covariances[:, 0]) <= CHI2_90
        groups = inside, inside[~self._walking], inside[self._walking]
        return PlaceScore(
            ratio=errors[:, 0].mean() / self.line_error,
            modes_ratio=errors[:, 1:].min(axis=1).mean() / self.line_error,
            nll=-mixture.log_likelihood(self._future[:, -1], step=-1).mean(),
            coverage=tuple(group.mean() if group.size else np.nan for group in groups),
            probabilities=odds[odds > 0],
            closest=(errors[:, 1:].argmin(axis=1)[:, None] == np.arange(MODES))[odds > 0],
        )

    def _errors(self, paths: np.ndarray) -> np.ndarray:
        return distances(paths, self._future[:, None]).mean(axis=-1)


def reliability(scores: Iterable[PlaceScore]) -> list[tuple[int, float, float]]:
    """For each tenth of probability that has modes: their count, mean probability, and hit rate."""
    given, hits = map(
        np.concatenate, zip(*((s.probabilities, s.closest) for s in scores), strict=True)
    )
    tenths = (10 * given).astype(int).clip(max=9)
    bins = (tenths == tenth for tenth in np.unique(tenths))
    return [(int(rows.sum()), given[rows].mean(), hits[rows].mean()) for rows in bins]


def listed_places(data: Path, only: Container[str] | None = None) -> dict[str, PositionRecording]:
    with read_table(data / "places.csv", "name", "tracks", "fps") as rows:
        return {
            row["name"]: PositionRecording.read(data / row["tracks"], float(row["fps"]))
            for row in rows
            if only is None or row["name"] in only
        }


def read_eth(data: Path) -> PositionRecording:
    return PositionRecording.read(data / "eth_ucy/biwi_eth.txt", FRAME_STEP / PERIOD_S)


def held_out_places(data: Path) -> dict[str, PositionRecording]:
    """Tracks in metres that had no part in pretraining or in choosing the forecaster's defaults."""
    places = {"eth": read_eth(data)}
    for name in HELD_OUT_DRIVES:
        folder, frames = data / "kitti" / name, defaultdict(list)
        drive = KittiDrive(folder / "oxts.txt", folder / "calib.txt")
        labelled = label_places(read_labels(folder / "label_people.txt"), drive)
        for (frame, person), (x, y) in labelled.items():
            frames[int(frame)].append((f"{person:.0f}", x, y))
        places[f"kitti_{name}"] = PositionRecording(frames, FPS)
    return places
