"""Adds camera motion to a MOT file's frames, from its video or from a table."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from aol_ros.geometry.camera_motion import MotionEstimator
from aol_ros.geometry.camera_path import CameraStep
from aol_ros.people.frames import Frame
from aol_ros.recordings.bags.writer import mot_shots
from aol_ros.recordings.mot import MotRecording
from aol_ros.recordings.tables import read_table
from aol_ros.recordings.video import Footage

AFFINE_COLUMNS = ("a11", "a12", "tx", "a21", "a22", "ty")

Estimate = Callable[[int, np.ndarray, np.ndarray], CameraStep | None]


class FilmedRecording:
    def __init__(
        self,
        tracks: MotRecording,
        video: Footage,
        estimator: Callable[[], Estimate] = MotionEstimator,
    ) -> None:
        self.tracks, self.video, self._estimator = tracks, video, estimator
        self.notices, self.classes_seen = tracks.notices, tracks.classes_seen

    def __len__(self) -> int:
        return len(self.tracks)

    def __iter__(self) -> Iterator[Frame]:
        estimate, boxes = self._estimator(), np.empty((0, 4))
        scale = self.video.size.width / self.tracks.size.width
        shots = mot_shots(self.tracks, self.video)
        for frame, (_, image, *_) in zip(self.tracks, shots, strict=False):
            assert image is not None
            people = frame.detections
            step = estimate(people.stamp_ns, image, scale * boxes)
            boxes = people.boxes
            yield replace(frame, motion=(step,) if step else ())


def with_motion_table(tracks: MotRecording, path: Path) -> Iterator[Frame]:
    """Each row maps the frame before to its own, as BoT-SORT's files do."""
    with read_table(path, "frame", *AFFINE_COLUMNS) as rows:
        table = {int(row["frame"]): [float(row[name]) for name in AFFINE_COLUMNS] for row in rows}
    start_ns = None
    for frame in tracks:
        end_ns = frame.detections.stamp_ns
        if start_ns and frame.number in table:
            affine = np.reshape(table[frame.number], (2, 3))
            frame = replace(frame, motion=(CameraStep(start_ns, end_ns, affine, tracks.size),))
        yield frame
        start_ns = end_ns
