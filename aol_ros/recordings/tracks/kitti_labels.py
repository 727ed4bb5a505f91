"""KITTI's tracking labels: boxes, and where the feet are in metres."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from aol_ros.common.errors import InputError
from aol_ros.recordings.tracks.boxes import UNTRACKED, RawBoxes
from aol_ros.recordings.tracks.classes import Classes
from aol_ros.recordings.tracks.text_rows import MAX_FRAME, TextTable

FPS = 10.0
LAYOUT = "KITTI tracking labels"
BOX = {"left": 6, "top": 7, "right": 8, "bottom": 9}
FEET = {"x": 13, "y": 14, "z": 15}
WITHOUT_SCORE = 17  # columns


@dataclass(frozen=True)
class KittiLabels:
    rows: np.ndarray  # as in a MOT file, with frames from 1
    feet: np.ndarray  # (n, 3) in the rectified frame of the reference camera


def is_label(cells: Sequence[str]) -> bool:
    has_width = len(cells) in (WITHOUT_SCORE, WITHOUT_SCORE + 1)
    return has_width and bool(re.fullmatch(r"[A-Za-z]\w*", cells[2]))


def read_labels(path: Path) -> KittiLabels:
    """The pedestrians, sorted by frame and id."""
    if not is_label((table := TextTable(path, LAYOUT)).first):
        raise InputError(f"{path}: expected rows of {LAYOUT}")
    boxes = read_rows(table).people()
    assert boxes.extras is not None
    return KittiLabels(boxes.rows, boxes.extras)


def read_rows(table: TextTable) -> RawBoxes:
    """With the feet as extras."""
    scored = {"score": WITHOUT_SCORE} if len(table.first) > WITHOUT_SCORE else {}
    found = table.read({"frame": 0, "id": 1, "class": 2} | BOX | FEET | scored, ["class"])
    found.require_whole("frame", 0, MAX_FRAME)
    found.require_whole("id", UNTRACKED, 2**31)
    values, path, lines = found.values, table.path, found.lines
    scores = values["score"] if scored else np.full(len(lines), np.inf)
    return RawBoxes(
        path,
        [values["frame"] + 1, values["id"], *(values[side] for side in BOX), scores],
        lambda row: f"{path}, line {lines[row]}",
        box_format="xyxy",
        classes=Classes(values["class"].astype(np.int32), found.names["class"]),
        extras=np.column_stack([values[axis] for axis in FEET]),
    )
