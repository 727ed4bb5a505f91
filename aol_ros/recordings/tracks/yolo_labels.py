"""Reads the folder that ultralytics' `save_txt` fills, with a file for each frame."""

import os
import re
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from aol_ros.common.errors import InputError
from aol_ros.common.sizes import ImageSize
from aol_ros.recordings.text import check_amount, read_blocks
from aol_ros.recordings.tracks.box_formats import LARGEST_FRACTION
from aol_ros.recordings.tracks.boxes import UNTRACKED, RawBoxes
from aol_ros.recordings.tracks.classes import Classes
from aol_ros.recordings.tracks.text_rows import MAX_FRAME, blame
from aol_ros.trajectory.poses import COCO_JOINTS

LAYOUT = "rows of class cx cy w h [17 keypoints] [conf] [id], with the box in fractions"
FILE_NAME = re.compile(r"(?!\.)(.*?)(\d+)\.txt")
BOX_END = 5
POSE_WIDTHS = (0, 2 * COCO_JOINTS, 3 * COCO_JOINTS)
SEEN_JOINT = 0.5  # the confidence below which ultralytics does not draw one


def labels_folder(path: Path) -> Path | None:
    """The folder of files in a run's folder, or that folder itself."""
    for folder in (path / "labels", path):
        if folder.is_dir() and next(_files(folder), None):
            return folder
    return None


def read_yolo(folder: Path, size: ImageSize) -> RawBoxes:
    """With any keypoints as extras, in the pixels of this size."""
    files = _of_one_video(folder)
    table, joints, pose_width = array("d"), array("f"), None
    for frame, name in files.items():
        lines = (line for block in read_blocks(folder / name, LAYOUT) for line in block)
        for number, line in enumerate(lines, start=1):
            if not (cells := line.split()):
                continue
            with blame(folder / name, number):
                row = [*map(float, cells)]
                pose_width = _pose_width(row, pose_width)
            last = row[BOX_END + pose_width :]
            table.extend([frame, number, *row[:BOX_END], *last, *[np.nan] * (2 - len(last))])
            joints.extend(row[BOX_END : BOX_END + pose_width])
        check_amount(folder, joints.itemsize * len(joints), len(table) // 9)
    if not table:
        raise InputError(f"{folder}: holds no boxes; expected {LAYOUT}")
    frames, numbers, classes, *box, first, second = np.frombuffer(table).reshape(-1, 9).T
    # A box that the tracker has not taken up has no id, even where the others have.
    if np.isnan(second).all() and (np.isnan(first) | (first == first.round())).all():
        first, second = second, first
    return RawBoxes(
        folder,
        [frames, np.nan_to_num(second, nan=UNTRACKED), *box, np.nan_to_num(first, nan=np.inf)],
        lambda row: f"{folder / files[int(frames[row])]}, line {numbers[row]:.0f}",
        box_format="cxcywh",
        classes=Classes.numbered(classes),
        extras=_keypoints(joints, len(frames), size) if joints else None,
    )


def _files(folder: Path) -> Iterator[re.Match[str]]:
    with os.scandir(folder) as entries:
        yield from filter(None, (FILE_NAME.fullmatch(entry.name) for entry in entries))


def _of_one_video(folder: Path) -> dict[int, str]:
    """The name of each frame's file. A frame with nobody in it has none."""
    files: dict[int, str] = {}
    prefix = earlier = None
    for found in _files(folder):
        name, frame = found[0], int(found[2])
        if frame in files or (earlier and found[1] != prefix):
            raise InputError(
                f"{folder}: {files.get(frame, earlier)} and {name} are not frames of one video;"
                " give each video's files a folder of their own"
            )
        if frame > MAX_FRAME:
            raise InputError(f"{folder / name}: expected a frame's number, up to {MAX_FRAME}")
        files[frame], prefix, earlier = name, found[1], name
    check_amount(folder, sum((folder / name).stat().st_size for name in files.values()), 0)
    return dict(sorted(files.items()))


def _pose_width(row: list[float], before: int | None) -> int:
    """How many of the row's numbers are keypoints. That is the same in every row."""
    fitting = (width for width in POSE_WIDTHS if 0 <= len(row) - BOX_END - width <= 2)
    if (width := next(fitting, None)) is None or before not in (None, width):
        raise ValueError(f"{len(row)} columns; expected {LAYOUT}, and no outlines or rotated boxes")
    has_id = len(row) == BOX_END + width + 2
    are_whole = row[0].is_integer() and row[0] >= 0 and (not has_id or row[-1].is_integer())
    if not are_whole or not all(abs(value) <= LARGEST_FRACTION for value in row[1:BOX_END]):
        raise ValueError(f"expected {LAYOUT}")
    return width


def _keypoints(joints: "array[float]", count: int, size: ImageSize) -> np.ndarray:
    """A joint that was not found is weak, or in some versions at 0, 0."""
    values = np.frombuffer(joints, np.float32).reshape(count, COCO_JOINTS, -1)
    is_seen = values[..., :2].any(axis=-1) & (values[..., 2:] >= SEEN_JOINT).all(axis=-1)
    points = values[..., :2] * np.array(size, np.float32)
    points[~is_seen] = np.nan
    return points
