"""A MOTChallenge file as a recording."""

import configparser
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from aol_ros.common.clock import NS_PER_S
from aol_ros.common.errors import InputError
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.camera_path import Picture
from aol_ros.geometry.lens import CameraCalibration
from aol_ros.people.detections import Detections
from aol_ros.pipeline import Input
from aol_ros.recordings.shots import Shot
from aol_ros.recordings.tracks.kitti_drive import KittiDrive
from aol_ros.recordings.tracks.mot_rows import read_rows
from aol_ros.recordings.video import Footage

START_NS = NS_PER_S  # a stamp of zero means "not set" in ROS
FPS_LIMITS = (0.1, 500)


class MotRecording:
    """The pipeline's inputs for every frame from the first, also for those with nobody in them.

    A rate or size that is not given comes from the sequence's seqinfo.ini, or else from the video.
    """

    def __init__(
        self,
        path: Path,
        fps: float | None = None,
        size: ImageSize | None = None,
        video: Footage | None = None,
    ) -> None:
        self._rows = read_rows(path)
        if (fps is None or size is None) and (known := _read_seqinfo(path) or video):
            fps, size = known.fps if fps is None else fps, size or known.size
        if fps is None or size is None:
            missing = "--fps F" * (fps is None) + " --size WxH" * (size is None)
            raise InputError(f"{path}: a MOT file needs {missing.strip()}")
        self.fps, self.size, self._video = checked_fps(path, fps), size, video
        self.remarks: list[str] = []
        self._first = min(1, int(self._rows[0, 0]))

    def __len__(self) -> int:
        return int(self._rows[-1, 0]) - self._first + 1

    def __iter__(self) -> Iterator[Input]:
        yield CameraCalibration(self.size)
        scale = self._video.size.width / self.size.width if self._video else 1
        for found, image, *_ in islice(self.shots(), len(self)):
            if image is not None:
                yield Picture(found.stamp_ns, image, scale)
            yield found

    def shots(self, drive: KittiDrive | None = None) -> Iterator[Shot]:
        """Each frame's boxes with its image, to the video's end."""
        video, index = self._video, -1
        if video and not np.isclose(np.divide(*video.size), np.divide(*self.size), rtol=0.02):
            raise InputError(f"{video.path}: is {video.size}, but the tracks are for {self.size}")
        for index, image in enumerate(video or [None] * len(self)):
            shot = Shot(self._detections(index), image)
            if drive:
                transforms = drive.transforms(index, shot.detections.stamp_ns)
                shot = shot._replace(lens=drive.lens(self.size), transforms=transforms)
            yield shot
        if video and (count := index + 1) < len(self):
            raise InputError(
                f"{video.path}: ends after {count} frames; the tracks have {len(self)}"
            )

    def _detections(self, index: int) -> Detections:
        """As the file has them, at this position from 0. Past the end there are none."""
        number = self._first + index
        start, end = np.searchsorted(self._rows[:, 0], [number, number + 1])
        rows = self._rows[start:end]
        return Detections(
            stamp_ns=START_NS + round(index * NS_PER_S / self.fps),
            ids=tuple("" if track < 0 else f"{track:.0f}" for track in rows[:, 1].tolist()),
            boxes=np.hstack([rows[:, 2:4] + rows[:, 4:6] / 2, rows[:, 4:6]]),
            scores=rows[:, 6],
            number=number,
        )


def checked_fps(path: Path, fps: float) -> float:
    if not FPS_LIMITS[0] <= fps <= FPS_LIMITS[1]:
        raise InputError(f"{path}: {fps:g} is not a camera's frame rate; check --fps")
    return fps


class _SeqInfo:
    def __init__(self, path: Path) -> None:
        parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
        try:
            parser.read_string(path.read_text(encoding="utf-8-sig"))
            sequence = parser["Sequence"]
            self.fps = float(sequence["frameRate"])
            self.size = ImageSize.parse(f"{sequence['imWidth']}x{sequence['imHeight']}")
        except (configparser.Error, KeyError, ValueError) as error:
            raise InputError(
                f"{path}: expected [Sequence] with frameRate, imWidth and imHeight;"
                " mend it, or give --fps and --size"
            ) from error


def _read_seqinfo(tracks: Path) -> _SeqInfo | None:
    folder = tracks.absolute().parent
    path = (folder.parent if folder.name in ("gt", "det") else folder) / "seqinfo.ini"
    return _SeqInfo(path) if path.is_file() else None
