"""A MOTChallenge file as a recording."""

import configparser
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from aol_ros.common.clock import NS_PER_S
from aol_ros.common.errors import InputError
from aol_ros.common.notices import Notice
from aol_ros.common.sizes import ImageSize
from aol_ros.people.detections import Detections
from aol_ros.people.frames import Frame
from aol_ros.people.intake import Intake
from aol_ros.people.settings import DetectorSettings
from aol_ros.recordings.mot_rows import read_rows
from aol_ros.recordings.video import Footage

START_NS = NS_PER_S  # a stamp of zero means "not set" in ROS
FPS_LIMITS = (0.1, 500)


class MotRecording:
    """Yields every frame from the first, also those with nobody in them.

    A rate or size that is not given comes from the sequence's seqinfo.ini, or else from the video.
    """

    def __init__(
        self,
        path: Path,
        fps: float | None = None,
        size: ImageSize | None = None,
        video: Footage | None = None,
        detector: DetectorSettings | None = None,
    ) -> None:
        self._detector = detector or DetectorSettings()
        self.notices: Counter[Notice] = Counter()
        self.classes_seen: set[str] = set()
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
        self.notices.clear()
        intake = Intake(self._detector, self.notices)
        for frame in map(self.frame, range(len(self))):
            yield replace(frame, detections=intake(frame.detections, self.size))

    def frame(self, index: int) -> Frame:
        """As the file has it, at this position from 0. Past the end there are empty ones."""
        number = self._first + index
        start, end = np.searchsorted(self._rows[:, 0], [number, number + 1])
        rows = self._rows[start:end]
        detections = Detections(
            stamp_ns=START_NS + round(index * NS_PER_S / self.fps),
            ids=tuple("" if track < 0 else f"{track:.0f}" for track in rows[:, 1].tolist()),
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
    path = (folder.parent if folder.name in ("gt", "det") else folder) / "seqinfo.ini"
    return _SeqInfo(path) if path.is_file() else None
