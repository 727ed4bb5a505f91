"""The streams of boxes that the benchmarks run on."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from aol_ros.common.errors import InputError
from aol_ros.geometry.camera_path import CameraStep
from aol_ros.people.frames import Frame
from aol_ros.recordings.datasets import Stream, read_index
from aol_ros.recordings.tables import read_table

AFFINE_COLUMNS = ("a11", "a12", "tx", "a21", "a22", "ty")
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


def with_motion_table(frames: Sequence[Frame], path: Path) -> list[Frame]:
    """Each row maps the frame before to its own, as BoT-SORT's files do."""
    with read_table(path, "frame", *AFFINE_COLUMNS) as rows:
        table = {int(row["frame"]): [float(row[name]) for name in AFFINE_COLUMNS] for row in rows}
    moved = list(frames[:1])
    for before, frame in pairwise(frames):
        if frame.number in table:
            span = before.detections.stamp_ns, frame.detections.stamp_ns
            step = CameraStep(*span, np.reshape(table[frame.number], (2, 3)), frame.size)
            frame = replace(frame, motion=(step,))
        moved.append(frame)
    return moved
