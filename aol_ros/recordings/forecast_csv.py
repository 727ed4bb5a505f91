"""Forecasts as a table with one row per person and step."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import groupby
from pathlib import Path

import numpy as np

from aol_ros.geometry.ground import SPREADS
from aol_ros.pipeline import InMetres, InPixels
from aol_ros.recordings.tables import as_text
from aol_ros.trajectory import windows
from aol_ros.trajectory.ground import windows as ground_windows

BOX = ("x", "y", "width", "height")
IN_PIXELS = dict.fromkeys(BOX, "%.2f") | dict.fromkeys(SPREADS[:3], "%.5g")
IN_METRES = dict.fromkeys("xyz", "%.3f") | dict.fromkeys(SPREADS, "%.5g") | {"unseen": "%.3f"}

# The cells that start each row of one person, and the values (steps, columns) that follow.
Block = tuple[Sequence[object], np.ndarray]


def write_forecasts(path: Path, answers: Iterable[InPixels]) -> int:
    """Returns how many forecasts there were."""

    def blocks() -> Iterator[Block]:
        for frame, forecasts in answers:
            values = np.concatenate([forecasts.futures, forecasts.covariances], axis=-1)
            for name, future in zip(forecasts.ids, values, strict=True):
                yield (frame.number, as_text(name)), future

    return _write(path, ("frame", "id"), windows.AHEAD_S, IN_PIXELS, blocks())


def write_ground_forecasts(path: Path, answers: Iterable[InMetres]) -> int:
    def blocks() -> Iterator[Block]:
        # Where boxes and depth share a stamp, the later answer has used both.
        for _, alike in groupby(answers, lambda answer: answer.people.number):
            *_, (people, forecasts) = alike
            ground, futures, unseen = people.ground, forecasts.futures, forecasts.unseen
            assert ground
            assert unseen is not None
            unseen = np.broadcast_to(unseen[:, None, None], (*futures.shape[:2], 1))
            values = [ground.lift(futures), forecasts.covariances @ ground.spreads, unseen]
            for name, future in zip(forecasts.ids, np.concatenate(values, axis=-1), strict=True):
                yield (people.number, as_text(name), as_text(ground.frame)), future

    return _write(path, ("frame", "id", "frame_id"), ground_windows.AHEAD_S, IN_METRES, blocks())


def _write(
    path: Path,
    keys: Sequence[str],
    ahead: np.ndarray,
    formats: dict[str, str],
    blocks: Iterable[Block],
) -> int:
    # A person's rows are formatted in one go: cell by cell, writing took longer than forecasting.
    rows = ["", *(f",{time:.1f},{','.join(formats.values())}\r\n" for time in ahead)]
    count = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerow([*keys, "t", *formats])
        for cells, values in blocks:
            csv.writer(line := StringIO()).writerow(cells)
            start = line.getvalue().removesuffix("\r\n").replace("%", "%%")
            file.write(start.join(rows) % tuple(values.ravel().tolist()))
            count += 1
    return count
