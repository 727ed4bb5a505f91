"""Reads the rows of a MOTChallenge file."""

from pathlib import Path

import numpy as np

from aol_ros.common.errors import InputError
from aol_ros.recordings.tracks import kitti_labels
from aol_ros.recordings.tracks.text_rows import FRAME_AND_ID, RowLayout, blame, frame_in, number_in

BOX = r".*(left|x|x1|xmin)", r".*(top|y|y1|ymin)", r".*(width|w)", r".*(height|h)"
LAYOUT = RowLayout("frame,id,left,top,width,height[,confidence,...]", FRAME_AND_ID + BOX)
PEDESTRIAN_CLASS = 1
UNTRACKED = -1


def read_rows(path: Path) -> np.ndarray:
    """Rows of frame, id, left, top, width, height and confidence, sorted by frame and id."""
    lines = LAYOUT.lines(path)
    if kitti_labels.is_label(next(filter(str.strip, lines), "")):
        return kitti_labels.read_labels(path).rows
    rows: list[list[float]] = []
    tracked: set[tuple[float, float]] = set()
    for number, fields in LAYOUT.rows(path, lines):
        with blame(path, number):
            row = _parse(fields)
            if (row[0], row[1]) in tracked:
                raise ValueError(f"id {row[1]:.0f} appears twice in frame {row[0]:.0f}")
        if not (path.name.startswith("gt") and _is_ignored_label(row)):
            # MOTChallenge writes -1 for a value that is not given.
            confidence = np.inf if len(row) == 6 or row[6] == -1 else row[6]
            rows.append([*row[:6], confidence])
            if row[1] != UNTRACKED:
                tracked.add((row[0], row[1]))
    if not rows:
        raise InputError(f"{path}: holds no boxes; expected rows of {LAYOUT.text}")
    return np.array(rows)[np.lexsort(np.transpose(rows)[::-1])]


def _parse(fields: list[str]) -> list[float]:
    row = [frame_in(fields), *(number_in(fields, c) for c in range(1, min(len(fields), 10)))]
    if not row[1].is_integer() or not UNTRACKED <= row[1] < 2**53:
        raise ValueError(f"id {fields[1]} is not a whole number from -1 to 2^53")
    return row


def _is_ignored_label(row: list[float]) -> bool:
    """Official ground truth has a consider flag where trackers put confidence, then a class."""
    return row[6:7] == [0] or (len(row) == 9 and row[7] not in (PEDESTRIAN_CLASS, -1))
