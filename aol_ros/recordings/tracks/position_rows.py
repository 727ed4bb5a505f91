"""A text file of positions in metres as a recording."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from aol_ros.common.clock import NS_PER_S
from aol_ros.common.errors import InputError
from aol_ros.common.sizes import MAX_METRES
from aol_ros.people.detections import Detections
from aol_ros.people.settings import GroundSettings
from aol_ros.recordings.tracks.classes import Classes, find_people
from aol_ros.recordings.tracks.headers import find_header
from aol_ros.recordings.tracks.mot import START_NS, checked_fps
from aol_ros.recordings.tracks.text_rows import (
    MAX_FRAME,
    Columns,
    TextTable,
    repeats,
    within_memory,
)

USUAL = ("frame", "id", "x", "y")
TEXTS = ("id", "class")  # which may be empty
LAYOUT = " ".join(USUAL)
NOT_METRES = re.compile(r"[xy][\W_]+(px|pixels?|[cmk]m|ft|feet|deg)\b", re.IGNORECASE)
NEEDS = f"metres need rows of {LAYOUT}, or a bag with a calibration (see `aol convert --fov`)"

Row = tuple[str, float, float]  # id, x and y


@dataclass(frozen=True)
class PositionRecording:
    """Only frames that have rows are played, since some data sets label every tenth frame."""

    frames: Mapping[int, list[Row]]
    fps: float
    frame_id: str = GroundSettings.fixed_frame
    remarks: tuple[str, ...] = ()
    has_classes: bool = False

    @classmethod
    def read(
        cls, path: Path, fps: float | None, classes: Collection[str] | None = None
    ) -> "PositionRecording":
        if path.is_dir() or path.suffix.lower() == ".zip":
            raise InputError(f"{path}: holds boxes; {NEEDS}")
        with within_memory(path):
            found = _read_columns(path)
            keep, remarks = np.ones(len(found.lines), bool), list[str]()
            if has_classes := "class" in found.names:
                kinds = Classes(found.values["class"].astype(np.int32), found.names["class"])
                keep, remarks = find_people(path, kinds, keep, None, classes)
            frames = _Frames(found, keep)
        if fps is None:
            raise InputError(f"{path}: rows of {LAYOUT} need --fps F")
        return cls(frames, checked_fps(path, fps), remarks=tuple(remarks), has_classes=has_classes)

    def __len__(self) -> int:
        return len(self.frames)

    def __iter__(self) -> Iterator[Detections]:
        for number in sorted(self.frames):
            ids, *axes = zip(*sorted(self.frames[number]), strict=True)
            stamp_ns = START_NS + round(number * NS_PER_S / self.fps)
            found = Detections.on_ground(stamp_ns, ids, np.column_stack(axes), self.frame_id)
            yield replace(found, number=number)


class _Frames(Mapping[int, list[Row]]):
    """Holds arrays, which take a fifth of the memory of the rows that it hands out."""

    def __init__(self, found: Columns, keep: np.ndarray) -> None:
        values, names = found.values, [_id(name) for name in found.names["id"]]
        # Spellings of one id get one code, and no id gets -1, which is the last name.
        self._names = [*dict.fromkeys(filter(None, names)), ""]
        codes = {name: code for code, name in enumerate(self._names)} | {"": -1}
        ids = np.array([codes[name] for name in names], np.int32)[values["id"].astype(np.int32)]
        frames, order = values["frame"], np.lexsort((ids, values["frame"]))
        order, is_new = order[keep[order]], np.ones(len(ids), bool)
        is_new[order] = ~repeats(frames[order], ids[order])
        found.require(
            is_new,
            lambda row: f"id {self._names[ids[row]][:40]} appears twice in frame {frames[row]:.0f}",
        )
        order = np.argsort(frames, kind="stable")
        order = order[keep[order]]
        self._ids, self._x, self._y = ids[order], values["x"][order], values["y"][order]
        self._numbers, starts = np.unique(frames[order].astype(int), return_index=True)
        self._bounds = np.r_[starts, len(order)]

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[int]:
        return iter(self._numbers.tolist())

    def __getitem__(self, number: int) -> list[Row]:
        at = int(self._numbers.searchsorted(number))
        if at == len(self) or self._numbers[at] != number:
            raise KeyError(number)
        span = slice(*self._bounds[at : at + 2])
        names = [self._names[code] for code in self._ids[span].tolist()]
        return [*zip(names, self._x[span].tolist(), self._y[span].tolist(), strict=True)]


def _read_columns(path: Path) -> Columns:
    table = TextTable(path, LAYOUT)
    if not table.first:
        raise InputError(f"{path}: holds no positions; expected rows of {LAYOUT}")
    header = find_header(table, USUAL, [USUAL, ("left", "top"), ("cx", "cy")])
    named = header.roles if header else {role: column for column, role in enumerate(USUAL)}
    is_box = {"width", "height"} <= named.keys() or not set(USUAL) <= named.keys()
    if is_box or len(table.first) > (header.width if header else len(USUAL)):
        raise InputError(f"{path}: {len(table.first)} columns; {NEEDS}")
    if header and (unit := NOT_METRES.search(header.text)):
        raise InputError(f"{path}: the header gives positions in {unit[1]}; convert them to metres")
    width = table.cells(header.width) if header else 0
    roles = {role: named[role] for role in USUAL}
    if named.get("class", width) < width:
        roles["class"] = named["class"]
    found = table.read(roles, TEXTS, TEXTS, width)
    found.require_whole("frame", 0, MAX_FRAME)
    for axis in (found.values["x"], found.values["y"]):
        found.require(
            ~np.isfinite(axis) | (np.abs(axis) < MAX_METRES),
            lambda _: f"positions must be within {MAX_METRES:g} m; subtract an origin",
        )
    return found


def _id(field: str) -> str:
    """Tools write whole numbers as 7.0 or 7.000e+00, and -1 for someone who is not tracked."""
    if "." in field:
        with suppress(ValueError):
            field = f"{float(field):.0f}" if float(field).is_integer() else field
    return "" if field == "-1" else field
