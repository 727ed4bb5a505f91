"""A MOTChallenge file as a recording."""

import configparser
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from aol_ros.errors import InputError
from aol_ros.recordings.mot_rows import read_rows
from aol_ros.recordings.video import Video
from aol_ros.trajectory.detections import NS_PER_S, Detections, ImageSize
from aol_ros.trajectory.frames import Frame

START_NS = NS_PER_S  # a stamp of zero means "not set" in ROS
FPS_LIMITS = (0.1, 1000)


class MotRecording:
    """Yields every frame from the first, also those with nobody in them.

    A rate or size that is not given comes from the sequence's seqinfo.ini, or else from the video.
    """

    def __init__(
        self,
        path: Path,
        fps: float | None = None,
        size: ImageSize | None = None,
        video: Video | None = None,
    ) -> None:
        self._rows = read_rows(path)
        if (fps is None or size is None) and (known := _read_seqinfo(path) or video):
            fps, size = known.fps if fps is None else fps, size or known.size
        if fps is None or size is None:
            missing = "--fps F" * (fps is None) + " --size WxH" * (size is None)
            raise InputError(f"{path}: a MOT file needs {missing.strip()}")
        if not FPS_LIMITS[0] <= fps <= FPS_LIMITS[1]:
            raise InputError(f"{path}: {fps:g} is not a camera's frame rate; check --fps")
        self.fps, self.size = fps, size
        self._first = min(1, int(self._rows[0, 0]))

    def __len__(self) -> int:
        return int(self._rows[-1, 0]) - self._first + 1

    def __iter__(self) -> Iterator[Frame]:
        return map(self.frame, range(len(self)))

    def frame(self, index: int) -> Frame:
        """The frame at this position, counted from 0. Past the end there are empty ones."""
        number = self._first + index
        start, end = np.searchsorted(self._rows[:, 0], [number, number + 1])
        rows = self._rows[start:end]
        detections = Detections(
            stamp_ns=START_NS + round(index * NS_PER_S / self.fps),
            ids=tuple(f"{track:.0f}" for track in rows[:, 1]),
            boxes=np.hstack([rows[:, 2:4] + rows[:, 4:6] / 2, rows[:, 4:6]]),
            scores=rows[:, 6],
        )
        return Frame(detections, self.size, number=number)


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
    path = (folder.parent if folder.name == "gt" else folder) / "seqinfo.ini"
    return _SeqInfo(path) if path.is_file() else None
