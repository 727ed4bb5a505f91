"""aol benchmark camera"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from aol_ros.benchmarks.splicing import splice
from aol_ros.benchmarks.streams import benchmark_streams, with_motion_table
from aol_ros.cli.support.comparisons import show_pass
from aol_ros.cli.support.options import add_data
from aol_ros.evaluation.scoring import GroundTruth
from aol_ros.people.frames import Frame
from aol_ros.recordings.datasets import video_streams
from aol_ros.recordings.video import Video
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.networks.loading import load_network
from aol_ros.trajectory.settings import ForecasterSettings


def configure(parser: ArgumentParser) -> None:
    add_data(parser)


def run(options: Namespace) -> None:
    network = load_network()
    print(f"{'error over the line':20} {'samples':>8} {'boxes alone':>12} {'with motion':>12}")
    for name, frames in _streams(options.data):
        truth = GroundTruth(frames)
        blind, seeing = (
            truth.score(Forecaster(network, ForecasterSettings()).replay(show_pass(f, name)))
            for f in ([replace(frame, motion=()) for frame in frames], frames)
        )
        if blind and seeing:
            print(
                f"{name:20} {blind.samples:8} {blind.ratio:12.3f} {seeing.ratio:12.3f}", flush=True
            )


def _streams(data: Path) -> Iterator[tuple[str, list[Frame]]]:
    for stream in benchmark_streams(data):
        if stream.video:
            yield stream.name, stream.frames(Video(stream.video))
        elif (table := stream.tracks.with_name("camera_motion.csv")).exists():
            yield stream.name, with_motion_table(stream.frames(), table)
    clips = [
        stream.frames(Video(path))
        for stream in video_streams(data, "jaad", ("test",))
        if (path := data / "jaad" / "video" / f"{stream.name}.mp4").exists()
    ]
    yield f"{len(clips)} JAAD test clips", splice(clips)[0]
