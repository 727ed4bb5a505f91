"""Reads the text of a MOTChallenge file, as trackers and spreadsheets save it."""

import csv
import re
from pathlib import Path

import numpy as np

from aol_ros.common.errors import InputError
from aol_ros.recordings import kitti_labels

LAYOUT = "frame,id,left,top,width,height[,confidence,...]"
# Columns are read by position, so a header that names another order must not pass unnoticed.
HEADER = (
    r".*(frame|image).*",
    r".*(id|identity|track|object).*",
    r".*(left|x|x1|xmin)",
    r".*(top|y|y1|ymin)",
    r".*(width|w)",
    r".*(height|h)",
)
MAX_FRAME = 10_000_000  # four days at 30 Hz; more is a column of time stamps
PEDESTRIAN_CLASS = 1
UNTRACKED = -1


def read_rows(path: Path) -> np.ndarray:
    """Rows of frame, id, left, top, width, height and confidence, sorted by frame and id."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; expected rows of {LAYOUT}") from error
    if kitti_labels.is_label(next(filter(str.strip, lines), "")):
        return kitti_labels.read_labels(path).rows
    rows: list[list[float]] = []
    tracked: set[tuple[float, float]] = set()
    columns = 0
    for number, line in enumerate(lines, start=1):
        try:
            fields = _split(line)
            if not fields or (not columns and _is_heading(fields)):
                continue
            columns = columns or len(fields)
            row = _parse(fields, columns)
            if (row[0], row[1]) in tracked:
                raise ValueError(f"id {row[1]:.0f} appears twice in frame {row[0]:.0f}")
        except (ValueError, csv.Error) as error:
            raise InputError(f"{path}, line {number}: {error}") from error
        if not (path.name.startswith("gt") and _is_ignored_label(row)):
            # MOTChallenge writes -1 for a value that is not given.
            confidence = np.inf if len(row) == 6 or row[6] == -1 else row[6]
            rows.append([*row[:6], confidence])
            if row[1] != UNTRACKED:
                tracked.add((row[0], row[1]))
    if not rows:
        raise InputError(f"{path}: holds no boxes; expected rows of {LAYOUT}")
    return np.array(rows)[np.lexsort(np.transpose(rows)[::-1])]


def _split(line: str) -> list[str]:
    line = line.strip()
    if line.startswith("#"):
        return []
    delimiter = next((mark for mark in ";\t," if mark in line), " ")
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    fields = [cell.strip() for cell in cells]
    while fields and not fields[-1]:
        fields.pop()
    if delimiter == ";":  # where semicolons part the columns, a comma is the decimal point
        fields[2:] = [field.replace(",", ".") for field in fields[2:]]
    return fields


def _is_heading(fields: list[str]) -> bool:
    """True for a title or a header. A damaged first row is not skipped: it has numbers in it."""
    numbers = sum(bool(re.fullmatch(r"[-+.\deE]*\d", field)) for field in fields)
    if 2 * numbers >= len(fields):
        return False
    names = [re.sub(r"\(.*\)|[^a-z0-9]", "", field.lower()) for field in fields]
    is_header = len(names) >= len(HEADER) and any("frame" in name for name in names) and not numbers
    if is_header and not all(map(re.fullmatch, HEADER, names)):
        raise ValueError(f"the header reads {','.join(fields[:6])[:80]}; expected {LAYOUT}")
    return True


def _parse(fields: list[str], columns: int) -> list[float]:
    if len(fields) < 6:
        raise ValueError(f"only {len(fields)} of the columns {LAYOUT}")
    if len(fields) != columns:
        raise ValueError(f"{len(fields)} columns, where the first row has {columns}")
    row = []
    for column, field in enumerate(fields[:10], start=1):
        try:
            row.append(float(field))
        except ValueError:
            raise ValueError(f"{field[:40]!r} in column {column} is not a number") from None
    frame, track = row[:2]
    if not frame.is_integer() or not 0 <= frame <= MAX_FRAME:
        raise ValueError(f"frame {fields[0]} is not a whole number from 0 to {MAX_FRAME}")
    if not track.is_integer() or not UNTRACKED <= track < 2**53:
        raise ValueError(f"id {fields[1]} is not a whole number from -1 to 2^53")
    return row


def _is_ignored_label(row: list[float]) -> bool:
    """Official ground truth has a consider flag where trackers put confidence, then a class."""
    return row[6:7] == [0] or (len(row) == 9 and row[7] not in (PEDESTRIAN_CLASS, -1))
