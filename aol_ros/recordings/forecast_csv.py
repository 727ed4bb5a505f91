"""Forecasts as a table with one row per person and step."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import groupby
from operator import getitem
from pathlib import Path

import numpy as np

from aol_ros.geometry.ground import SPREADS, Ground
from aol_ros.pipeline import InMetres, InPixels
from aol_ros.recordings.tables import as_text
from aol_ros.trajectory import windows
from aol_ros.trajectory.forecasts import Forecasts, Modes
from aol_ros.trajectory.ground import windows as ground_windows

BOX = ("x", "y", "width", "height")
IN_PIXELS = dict.fromkeys(BOX, "%.2f") | dict.fromkeys(SPREADS[:3], "%.5g")
IN_METRES = dict.fromkeys("xyz", "%.3f") | dict.fromkeys(SPREADS, "%.5g") | {"unseen": "%.3f"}

OF_MODES = {"mode": "%d", "probability": "%.4g"}

# The cells that start each row of one person, and their values (paths, steps, columns).
Block = tuple[Sequence[object], np.ndarray]


def write_forecasts(path: Path, answers: Iterable[InPixels]) -> int:
    """Returns how many forecasts there were."""

    def blocks() -> Iterator[Block]:
        for frame, forecasts in answers:
            values = np.concatenate([forecasts.futures, forecasts.covariances], axis=-1)
            for name, future in zip(forecasts.ids, values, strict=True):
                yield (frame.number, as_text(name)), future[None]

    return _write(path, ("frame", "id"), windows.AHEAD_S, IN_PIXELS, blocks())


def write_ground_forecasts(path: Path, answers: Iterable[InMetres], modes: bool = False) -> int:
    """With `modes`, the single forecast is mode 0, and each person's futures follow it."""

    def blocks() -> Iterator[Block]:
        # Where boxes and depth share a stamp, the later answer has used both.
        for _, alike in groupby(answers, lambda answer: answer.people.number):
            *_, (people, forecasts) = alike
            ground = people.ground
            assert ground
            for name, paths in zip(
                forecasts.ids, _in_metres(forecasts, ground, modes), strict=True
            ):
                yield (people.number, as_text(name), as_text(ground.frame)), paths

    formats = IN_METRES | OF_MODES if modes else IN_METRES
    return _write(path, ("frame", "id", "frame_id"), ground_windows.AHEAD_S, formats, blocks())


def _in_metres(forecasts: Forecasts, ground: Ground, with_modes: bool) -> Iterable[np.ndarray]:
    """The values of each person's block."""
    assert forecasts.unseen is not None
    modes = Modes.only(forecasts.futures, forecasts.covariances)
    if with_modes:
        modes = Modes(*map(np.hstack, zip(modes, forecasts.modes, strict=True)))
    odds, paths, covariances = modes
    labels = [forecasts.unseen[:, None], *([np.arange(odds.shape[1]), odds] if with_modes else [])]
    columns = [np.broadcast_to(each[..., None, None], (*paths.shape[:3], 1)) for each in labels]
    values = np.concatenate([ground.lift(paths), covariances @ ground.spreads, *columns], axis=-1)
    return map(getitem, values, odds > 0)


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
            file.write(start.join(rows) * len(values) % tuple(values.ravel().tolist()))
            count += 1
    return count
