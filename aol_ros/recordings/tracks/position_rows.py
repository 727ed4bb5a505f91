"""A text file of positions in metres as a recording."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from math import isfinite
from pathlib import Path

import numpy as np

from aol_ros.common.clock import NS_PER_S
from aol_ros.common.errors import InputError
from aol_ros.common.sizes import MAX_METRES
from aol_ros.people.detections import Detections
from aol_ros.people.settings import GroundSettings
from aol_ros.recordings.tracks.mot import START_NS, checked_fps
from aol_ros.recordings.tracks.text_rows import FRAME_AND_ID, RowLayout, blame, frame_in, number_in

LAYOUT = RowLayout("frame id x y", (*FRAME_AND_ID, r".*xm?|xpos.*", r".*ym?|ypos.*"))

Row = tuple[str, float, float]  # id, x and y


@dataclass(frozen=True)
class PositionRecording:
    """Only frames that have rows are played, since some data sets label every tenth frame."""

    frames: dict[int, list[Row]]
    fps: float
    frame_id: str = GroundSettings.fixed_frame
    remarks: tuple[str, ...] = ()

    @classmethod
    def read(cls, path: Path, fps: float | None) -> "PositionRecording":
        frames = _read_frames(path)
        if fps is None:
            raise InputError(f"{path}: rows of {LAYOUT.text} need --fps F")
        return cls(frames, checked_fps(path, fps))

    def __len__(self) -> int:
        return len(self.frames)

    def __iter__(self) -> Iterator[Detections]:
        for number, rows in sorted(self.frames.items()):
            ids, *axes = zip(*sorted(rows), strict=True)
            stamp_ns = START_NS + round(number * NS_PER_S / self.fps)
            found = Detections.on_ground(stamp_ns, ids, np.column_stack(axes), self.frame_id)
            yield replace(found, number=number)


def _read_frames(path: Path) -> dict[int, list[Row]]:
    frames, tracked = defaultdict(list), set()
    for number, fields in LAYOUT.rows(path, LAYOUT.lines(path)):
        with blame(path, number):
            if len(fields) > len(LAYOUT.header):
                raise ValueError(
                    f"{len(fields)} columns; metres need rows of {LAYOUT.text}, or a bag with a"
                    " calibration (see `aol convert`)"
                )
            frame, name = frame_in(fields), _id(fields[1])
            x, y = number_in(fields, 2), number_in(fields, 3)
            if any(isfinite(value) and abs(value) >= MAX_METRES for value in (x, y)):
                raise ValueError(f"positions must be within {MAX_METRES:g} m; subtract an origin")
            if name and (frame, name) in tracked:
                raise ValueError(f"id {name[:40]} appears twice in frame {frame}")
        tracked.add((frame, name))
        frames[frame].append((name, x, y))
    if not frames:
        raise InputError(f"{path}: holds no positions; expected rows of {LAYOUT.text}")
    return frames


def _id(field: str) -> str:
    """Tools write whole numbers as 7.0 or 7.000e+00, and -1 for someone who is not tracked."""
    if "." in field:
        with suppress(ValueError):
            field = f"{float(field):.0f}" if float(field).is_integer() else field
    return "" if field == "-1" else field
