"""The ETH and UCY scenes: where people walked, in metres, at 2.5 Hz."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from aol_ros.common.errors import InputError
from aol_ros.people.positions import Positions
from aol_ros.recordings.tables import read_table

FRAME_STEP = 10
PERIOD_S = 0.4
ETH_SCENES = ("eth", "hotel")  # the shipped weights never see these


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
            path = folder / f"{entry['file']}.txt"
            try:
                rows = np.loadtxt(path, encoding="utf-8-sig", ndmin=2) / (FRAME_STEP, 1, 1, 1)
            except ValueError as error:
                raise InputError(f"{path}: expected rows of frame, id, x and y") from error
            split = int(entry["first_val_frame"]) // FRAME_STEP
            rows = rows[np.lexsort((rows[:, 0], rows[:, 1]))]
            scenes.append(Walks(entry["file"], entry["test_scene"], rows, split))
    return scenes


def by_person(rows: np.ndarray) -> list[np.ndarray]:
    """Each unbroken run of one person's rows."""
    breaks = (np.diff(rows[:, 1]) != 0) | (np.diff(rows[:, 0]) != 1)
    return np.split(rows, 1 + np.flatnonzero(breaks))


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
    ]
