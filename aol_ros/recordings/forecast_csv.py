"""Forecasts as a table with one row per person and step."""

import csv
from collections.abc import Iterable, Iterator
from functools import lru_cache
from io import StringIO
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson

from aol_ros.geometry.ground import SPREADS, Ground
from aol_ros.pipeline import InMetres, InPixels
from aol_ros.recordings.tables import as_text
from aol_ros.trajectory import windows
from aol_ros.trajectory.forecasts import Forecasts, Modes
from aol_ros.trajectory.ground import windows as ground_windows

IN_PIXELS = ("frame", "id", "t", "x", "y", "width", "height", *SPREADS[:3])
IN_METRES = ("frame", "id", "frame_id", "t", "x", "y", "z", *SPREADS, "unseen")
OF_MODES = ("mode", "probability")
SPREAD_DIGITS = 5


class PathRows(NamedTuple):
    """The rows of one path. Each has the same first and last cells, around its own numbers."""

    first: bytes
    numbers: np.ndarray  # (steps, columns)
    last: bytes = b""


def write_forecasts(path: Path, answers: Iterable[InPixels]) -> int:
    """Returns how many forecasts there were."""

    def people() -> Iterator[list[PathRows]]:
        for frame, forecasts in answers:
            numbers = _numbers(windows.AHEAD_S, forecasts.futures, 2, forecasts.covariances)
            for name, rows in zip(forecasts.ids, numbers, strict=True):
                yield [PathRows(b"%d,%b," % (frame.number, _cell(name)), rows)]

    return _write(path, IN_PIXELS, people())


def write_ground_forecasts(path: Path, answers: Iterable[InMetres], modes: bool = False) -> int:
    """With `modes`, the single forecast is mode 0, and each person's futures follow it."""

    def people() -> Iterator[list[PathRows]]:
        # Where boxes and depth share a stamp, the later answer has used both.
        for _, alike in groupby(answers, lambda answer: answer.people.number):
            *_, (everyone, forecasts) = alike
            assert everyone.ground
            yield from _in_metres(everyone.number, forecasts, everyone.ground, modes)

    return _write(path, IN_METRES + OF_MODES * modes, people())


def _in_metres(
    frame: int, forecasts: Forecasts, ground: Ground, with_modes: bool
) -> Iterator[list[PathRows]]:
    assert forecasts.unseen is not None
    modes = Modes.only(forecasts.futures, forecasts.covariances)
    if with_modes:
        modes = Modes(*map(np.hstack, zip(modes, forecasts.modes, strict=True)))
    places, spreads = ground.lift(modes.paths), modes.covariances @ ground.spreads
    numbers = _numbers(ground_windows.AHEAD_S, places, 3, spreads)
    each = forecasts.ids, forecasts.unseen.tolist(), modes.probabilities.tolist(), numbers
    for name, unseen, odds, paths in zip(*each, strict=True):
        first, last = b"%d,%b,%b," % (frame, _cell(name), _cell(ground.frame)), b",%.3f" % unseen
        yield [
            PathRows(first, paths[mode], last + b",%d,%.4g" % (mode, probability) * with_modes)
            for mode, probability in enumerate(odds)
            if probability > 0
        ]


def _numbers(
    ahead: np.ndarray, states: np.ndarray, decimals: int, spreads: np.ndarray
) -> np.ndarray:
    """Each step's time, state and covariance, rounded so that they are short in writing."""
    numbers = np.empty((*states.shape[:-1], 1 + states.shape[-1] + spreads.shape[-1]))
    numbers[..., 0] = ahead.round(1)
    numbers[..., 1 : -spreads.shape[-1]] = states.astype(float).round(decimals)
    whole_digits = np.ceil(np.log10(np.abs(spreads) + 1e-15, dtype=float))
    scales = 10 ** (SPREAD_DIGITS - whole_digits).clip(min=0)
    numbers[..., -spreads.shape[-1] :] = np.rint(spreads * scales) / scales
    return numbers


@lru_cache(maxsize=4096)
def _cell(text: str) -> bytes:
    csv.writer(line := StringIO()).writerow([as_text(text), ""])
    return line.getvalue().removesuffix(",\r\n").encode()


def _write(path: Path, columns: Iterable[str], people: Iterable[list[PathRows]]) -> int:
    count = 0
    with path.open("wb") as file:
        file.write(",".join(columns).encode() + b"\r\n")
        for paths in people:
            for first, numbers, last in paths:
                # Python's own formatting of so many numbers took longer than forecasting them.
                rows = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2]
                file.write(first + rows.replace(b"],[", last + b"\r\n" + first) + last + b"\r\n")
            count += 1
    return count
