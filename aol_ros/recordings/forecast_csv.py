"""Forecasts as a table with one row per person and step."""

import csv
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from aol_ros.recordings.tables import as_text
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.windows import AHEAD_S

COLUMNS = ("frame", "id", "t", "x", "y", "width", "height", "var_x", "cov_xy", "var_y")
FORMATS = (*[".2f"] * 4, *[".5g"] * 3)


def write_forecasts(path: Path, answers: Iterable[tuple[int, Forecasts]]) -> int:
    """Write each frame's number and forecasts. Returns how many forecasts there were."""
    times = [f"{ahead:.1f}" for ahead in AHEAD_S]
    count = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for frame, forecasts in answers:
            count += len(forecasts.ids)
            values = np.concatenate([forecasts.futures, forecasts.covariances], axis=-1)
            for name, future in zip(forecasts.ids, values.tolist(), strict=True):
                text = as_text(name)
                writer.writerows(
                    (frame, text, time, *map(format, step, FORMATS))
                    for time, step in zip(times, future, strict=True)
                )
    return count
