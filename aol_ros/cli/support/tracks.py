"""The options with which commands read a tracker's file or rows of positions."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from aol_ros.cli.support.options import read_settings, refuse_unused
from aol_ros.common.sizes import ImageSize
from aol_ros.people.settings import DetectorSettings
from aol_ros.recordings.tracks.box_formats import MEANINGS
from aol_ros.recordings.tracks.mot import MotRecording
from aol_ros.recordings.tracks.position_rows import PositionRecording
from aol_ros.recordings.video import Footage

OF_CAMERAS = (
    *("size", "video", "min_score", "detector_width", "detector_height", "detector_fit"),
    *("base_frames", "ignore_frame_id", "rectified", "person_height"),
)


def add_box_format(parser: ArgumentParser) -> None:
    choices = "; ".join(f"{name} is {meaning}" for name, meaning in MEANINGS.items())
    text = f"of a MOT file's boxes, in pixels or fractions: {choices} (default: as the file shows)"
    parser.add_argument("--box-format", choices=MEANINGS, help=text)


def open_tracks(
    path: Path, options: Namespace, fps: float | None, video: Footage | None
) -> MotRecording:
    detector, box_size = read_settings(options, DetectorSettings), None
    if width := detector.detector_width:
        box_size = ImageSize(width, detector.detector_height or width)
    classes = getattr(options, "classes", None)
    return MotRecording(path, fps, options.size, video, classes, options.box_format, box_size)


def refuse_unused_by_tracks(options: Namespace, recordings: Sequence[object]) -> None:
    """An option is refused if none of the recordings has a use for it."""
    boxes = [each for each in recordings if isinstance(each, MotRecording)]
    positions = [each for each in recordings if isinstance(each, PositionRecording)]
    if not boxes:
        refuse_unused(options, ["box_format"], "without a MOT file")
    if not recordings or len(boxes) + len(positions) < len(recordings):
        return
    if positions:
        refuse_unused(options, OF_CAMERAS, "with rows in metres")
    if not any(each.has_classes for each in boxes or positions):
        refuse_unused(options, ["classes"], "here: the rows have no class, so all are people")
    if not any(np.isfinite(each.rows[:, 6]).any() for each in boxes):
        refuse_unused(options, ["min_score"], "here: the rows have no score")
