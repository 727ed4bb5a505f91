"""Public scenes of where people walked, in metres: ETH and UCY at 2.5 Hz, and SinD at 10 Hz."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline

from aol_ros.common.errors import InputError
from aol_ros.people.positions import Positions
from aol_ros.recordings.tables import read_table

FRAME_STEP = 10
PERIOD_S = 0.4
SIND_PERIOD_S = 0.1
ETH_SCENES = ("eth", "hotel")  # the shipped weights never see these

Walk = tuple[np.ndarray, np.ndarray]  # one person's steps, and their position at each


@dataclass(frozen=True)
class Walks:
    name: str
    test_scene: str
    rows: np.ndarray  # step, id, x, y; sorted by id and step
    first_validation_step: int

    @property
    def training_rows(self) -> np.ndarray:
        return self.rows[self.rows[:, 0] < self.first_validation_step]


def read_walks(data: Path) -> list[Walks]:
    folder, scenes = data / "eth_ucy", []
    with read_table(folder / "index.csv", "file", "test_scene", "first_val_frame") as index:
        for entry in index:
            rows = _read(folder / f"{entry['file']}.txt") / (FRAME_STEP, 1, 1, 1)
            split = int(entry["first_val_frame"]) // FRAME_STEP
            scenes.append(Walks(entry["file"], entry["test_scene"], rows, split))
    return scenes


def read_sind(data: Path) -> list[np.ndarray]:
    """The rows of each crossing, laid out as in `Walks`."""
    with read_table(data / "sind" / "index.csv", "file") as index:
        return [_read(data / "sind" / f"{entry['file']}.txt") for entry in index]


def _read(path: Path) -> np.ndarray:
    try:
        rows = np.loadtxt(path, encoding="utf-8-sig", ndmin=2)
    except ValueError as error:
        raise InputError(f"{path}: expected rows of frame, id, x and y") from error
    return rows[np.lexsort((rows[:, 0], rows[:, 1]))]


def by_person(rows: np.ndarray) -> list[np.ndarray]:
    """Each unbroken run of one person's rows."""
    breaks = (np.diff(rows[:, 1]) != 0) | (np.diff(rows[:, 0]) != 1)
    return np.split(rows, 1 + np.flatnonzero(breaks))


def resampled(rows: np.ndarray, period: float, new_period: float) -> list[Walk]:
    """Each person's steps and positions at another rate, if they have two or more."""
    walks = []
    for track in by_person(rows):
        times = track[:, 0] * period / new_period
        steps = np.arange(int(np.ceil(times[0] - 1e-6)), int(times[-1] + 1e-6) + 1)
        if len(steps) > 1:
            walks.append((steps, CubicSpline(times, track[:, 2:])(steps)))
    return walks


def to_positions(rows: np.ndarray, period: float = PERIOD_S) -> list[Positions]:
    """One for each step that has somebody in it."""
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    return [
        Positions(
            time=(people[0, 0] - rows[0, 0]) * period,
            ids=tuple(f"{name:.0f}" for name in people[:, 1]),
            points=people[:, 2:],
            scores=np.ones(len(people)),
            number=int(people[0, 0]),
        )
        for people in np.split(rows, 1 + np.flatnonzero(np.diff(rows[:, 0])))
        if len(people)
    ]
