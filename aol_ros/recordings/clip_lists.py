"""Finds labelled clips: in a subfolder per class, or through an index."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from aol_ros.common.errors import InputError
from aol_ros.recordings.tables import read_table

VIDEO_SUFFIXES = {
    *(".3gp", ".avi", ".flv", ".gif", ".m2ts", ".m4v", ".mjpeg", ".mkv", ".mov", ".mp4", ".mpeg"),
    *(".mpg", ".mts", ".ogv", ".ts", ".webm", ".wmv"),
}
OWN_FEATURES = ".npy"

Boxes = Mapping[int, np.ndarray]  # frame, from 0, to centre x, centre y, width and height


@dataclass(frozen=True)
class ClipEntry:
    path: Path
    label: str = ""
    group: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)  # of its row in an index
    fps: float | None = None  # where the file does not say, or says wrong


def list_folder(folder: Path) -> list[ClipEntry]:
    """FOLDER/class/clip, or FOLDER/class/group/clip for clips that must be held out together."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    entries = []
    for subfolder in sorted(folder.iterdir()):
        for path in sorted(subfolder.rglob("*")) if subfolder.is_dir() else ():
            steps = path.relative_to(folder).parts
            hidden = any(step.startswith((".", "__MACOSX")) for step in steps)
            if not hidden and path.suffix.lower() in (*VIDEO_SUFFIXES, OWN_FEATURES):
                entries.append(ClipEntry(path, steps[0], steps[1] if len(steps) > 2 else str(path)))
    if not entries:
        raise InputError(f"{folder}: expected a subfolder of videos for each class")
    return entries


def list_index(folder: Path, index: Path, *columns: str) -> list[ClipEntry]:
    with read_table(index, "file", "label", *columns) as rows:
        return [
            ClipEntry(folder / r["file"], r["label"], r.get("group") or r["file"], r) for r in rows
        ]


def read_boxes(folder: Path, path: Path) -> dict[Path, Boxes]:
    """The actor's box in the frames of each clip."""
    boxes: dict[Path, dict[int, np.ndarray]] = defaultdict(dict)
    numbers = "frame", "x0", "y0", "x1", "y1"
    with read_table(path, "file", *numbers) as rows:
        for row in rows:
            values = np.asarray_chkfinite([float(row[name]) for name in numbers])
            low, high = values[1:].reshape(2, 2)
            box = np.concatenate([(low + high) / 2, high - low])
            boxes[folder / row["file"]][round(values[0])] = box
    return dict(boxes)
