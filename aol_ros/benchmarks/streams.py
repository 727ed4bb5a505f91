"""The streams of boxes that the benchmarks run on."""

from dataclasses import replace
from pathlib import Path

from aol_ros.common.errors import InputError
from aol_ros.recordings.datasets import Stream, read_index

ETH_PLACES = ("bahnhof", "pedcross", "sunnyday")
HELD_OUT = {
    "mot15": ("TUD-Campus",),
    "mot17": ("MOT17-04",),
    "kitti": ("0001", "0002", "0011", "0014", "0017"),
}


def benchmark_streams(data: Path) -> list[Stream]:
    streams = []
    for row, fps, size in read_index(data / "streams.csv", "name", "tracks"):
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
        for row, fps, size in read_index(data / name / "index.csv", "sequence")
    ]
