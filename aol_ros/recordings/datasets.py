"""The folder of public data that pretraining and the benchmarks read (see docs/benchmarks.md)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from aol_ros.errors import InputError
from aol_ros.recordings.mot import MotRecording
from aol_ros.recordings.tables import read_table
from aol_ros.trajectory.detections import ImageSize

ETH_PLACES = ("bahnhof", "pedcross", "sunnyday")
HELD_OUT = {
    "mot15": ("TUD-Campus",),
    "mot17": ("MOT17-04",),
    "kitti": ("0001", "0002", "0011", "0014", "0017"),
}


@dataclass(frozen=True)
class Stream:
    name: str
    tracks: Path
    fps: float
    size: ImageSize
    video: Path | None = None

    def open(self) -> MotRecording:
        return MotRecording(self.tracks, self.fps, self.size)


def benchmark_streams(data: Path) -> list[Stream]:
    streams = []
    for row, fps, size in _read_index(data / "streams.csv", "name", "tracks"):
        video = data / row["video"] if row.get("video") else None
        streams.append(Stream(row["name"], data / row["tracks"], fps, size, video))
    return streams


def named_stream(data: Path, name: str) -> Stream:
    streams = {stream.name: stream for stream in benchmark_streams(data)}
    if name not in streams:
        raise InputError(f"{data / 'streams.csv'}: has no {name}, only {', '.join(streams)}")
    return streams[name]


def eth_streams(data: Path) -> list[Stream]:
    return [s for s in benchmark_streams(data) if s.name.startswith(ETH_PLACES)]


def held_out_streams(data: Path) -> list[Stream]:
    """Tracks of the sequences whose footage had no part in pretraining or in choosing defaults."""
    return [
        replace(stream, name=f"{stream.name}/{tracks.stem}", tracks=tracks)
        for name, sequences in HELD_OUT.items()
        for stream in sequence_streams(data, name)
        if stream.name in sequences
        for tracks in sorted(stream.tracks.parent.glob("*.csv"))
        if tracks.stem == "gt" or tracks.stem.startswith("tracker_")
    ]


def sequence_streams(data: Path, name: str) -> list[Stream]:
    """The labelled tracks of each sequence."""
    return [
        Stream(row["sequence"], data / name / row["sequence"] / "gt.csv", fps, size)
        for row, fps, size in _read_index(data / name / "index.csv", "sequence")
    ]


def pretraining_streams(data: Path) -> list[Stream]:
    """JAAD's train and validation splits, and PIE. No benchmark tests on any of them."""
    return video_streams(data, "jaad", ("train", "val")) + video_streams(
        data, "pie", ("train", "val", "test")
    )


def video_streams(data: Path, name: str, splits: Sequence[str]) -> list[Stream]:
    return [
        Stream(row["video"], data / name / "gt" / f"{row['video']}.csv", fps, size)
        for row, fps, size in _read_index(data / name / "index.csv", "video", "split", "boxes")
        if row["boxes"] != "0" and row["split"] in splits
    ]


def _read_index(path: Path, *needed: str) -> Iterator[tuple[dict[str, str], float, ImageSize]]:
    with read_table(path, *needed, "fps", "width", "height") as rows:
        for row in rows:
            yield row, float(row["fps"]), ImageSize.parse(f"{row['width']}x{row['height']}")
