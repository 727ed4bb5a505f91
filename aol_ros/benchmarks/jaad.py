"""JAAD's published protocol: 15 frames observed, 45 predicted, squared error of the box corners."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from aol_ros.people.detections import Detections
from aol_ros.people.frames import Frame
from aol_ros.pipeline import Pipeline
from aol_ros.recordings.datasets import video_streams
from aol_ros.recordings.tables import read_table
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.windows import AHEAD_S

FPS = 30
OBSERVED, PREDICTED, STRIDE = 15, 45, 7
HISTORY_S = (OBSERVED - 1) / FPS
REPORTED_FRAMES = (15, 30, 45)


def read_videos(data: Path, *splits: str) -> list[list[Frame]]:
    """Without the boxes that are drawn around groups."""
    with read_table(data / "jaad" / "tracks.csv", "video", "id", "label") as rows:
        groups = {(row["video"], row["id"]) for row in rows if row["label"] == "people"}
    videos = []
    for stream in video_streams(data, "jaad", splits):
        recording = (
            new.select(np.array([(stream.name, i) not in groups for i in new.ids], dtype=bool))
            if isinstance(new, Detections)
            else new
            for new in stream.open()
        )
        videos.append(list(Pipeline().frames(recording)))
    return videos


class JaadProtocol:
    def __init__(self, frames: Sequence[Frame]) -> None:
        tracks = defaultdict(list)
        for frame in frames:
            for name, box in zip(frame.detections.ids, frame.detections.boxes, strict=True):
                tracks[name].append((frame.number, box))
        self._rows: dict[tuple[int, str], int] = {}
        boxes: list[list[np.ndarray]] = []
        for name, track in tracks.items():
            length = OBSERVED + PREDICTED
            for start in range(0, len(track) - length + 1 if len(track) > length else 0, STRIDE):
                self._rows[track[start + OBSERVED - 1][0], name] = len(boxes)
                boxes.append([box for _, box in track[start : start + length]])
        self._past, self._future = np.split(np.array(boxes), [OBSERVED], axis=1)

    def __len__(self) -> int:
        return len(self._past)

    def constant_velocity(self) -> np.ndarray:
        step = (self._past[:, -1:] - self._past[:, :1]) / (OBSERVED - 1)
        return self._errors(self._past[:, -1:] + step * np.arange(1, PREDICTED + 1)[:, None])

    def score(self, answers: Iterable[tuple[Frame, Forecasts]]) -> np.ndarray:
        """A window without a forecast, just after a gap in its track, counts as standing still."""
        knots = np.repeat(self._past[:, -1:], 1 + len(AHEAD_S), axis=1)
        for frame, forecasts in answers:
            for name, future in zip(forecasts.ids, forecasts.futures, strict=True):
                if (row := self._rows.get((frame.number, name))) is not None:
                    knots[row, 1:] = future
        times = np.arange(1, PREDICTED + 1) / FPS
        shares = [np.interp(times, np.r_[0, AHEAD_S], one) for one in np.eye(knots.shape[1])]
        return self._errors(np.transpose(shares) @ knots)

    def _errors(self, boxes: np.ndarray) -> np.ndarray:
        centre, size = np.split(boxes - self._future, 2, axis=-1)
        squares = np.concatenate([centre - size / 2, centre + size / 2], axis=-1) ** 2
        return np.array([squares[:, :count].mean() for count in REPORTED_FRAMES])
