"""The folder of public data that pretraining and the benchmarks read (see docs/benchmarks.md)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from aol_ros.common.sizes import ImageSize
from aol_ros.people.frames import Frame
from aol_ros.pipeline import Pipeline
from aol_ros.recordings.tables import read_table
from aol_ros.recordings.tracks.mot import MotRecording
from aol_ros.recordings.video import Footage


@dataclass(frozen=True)
class Stream:
    name: str
    tracks: Path
    fps: float
    size: ImageSize
    video: Path | None = None

    def open(self, video: Footage | None = None) -> MotRecording:
        return MotRecording(self.tracks, self.fps, self.size, video)

    def frames(self, video: Footage | None = None) -> list[Frame]:
        """Its tracked people, with camera motion if a video is given."""
        return list(Pipeline().frames(self.open(video)))


def pretraining_streams(data: Path) -> list[Stream]:
    """JAAD's train and validation splits, and PIE. No benchmark tests on any of them."""
    return video_streams(data, "jaad", ("train", "val")) + video_streams(
        data, "pie", ("train", "val", "test")
    )


def video_streams(data: Path, name: str, splits: Sequence[str]) -> list[Stream]:
    return [
        Stream(row["video"], data / name / "gt" / f"{row['video']}.csv", fps, size)
        for row, fps, size in read_index(data / name / "index.csv", "video", "split", "boxes")
        if row["boxes"] != "0" and row["split"] in splits
    ]


def read_index(path: Path, *needed: str) -> Iterator[tuple[dict[str, str], float, ImageSize]]:
    with read_table(path, *needed, "fps", "width", "height") as rows:
        for row in rows:
            yield row, float(row["fps"]), ImageSize.parse(f"{row['width']}x{row['height']}")
