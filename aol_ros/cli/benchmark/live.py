"""aol benchmark live"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from aol_ros.benchmarks.streams import named_stream
from aol_ros.cli.support.live import play_and_score
from aol_ros.cli.support.options import add_data
from aol_ros.common.errors import InputError
from aol_ros.recordings.video import Video


def configure(parser: ArgumentParser) -> None:
    add_data(parser)
    parser.add_argument("--stream", default="sunnyday_sort", help="(default: sunnyday_sort)")
    parser.add_argument(
        "--out", type=Path, default=Path("overlay.mp4"), help="(default: overlay.mp4)"
    )


def run(options: Namespace) -> None:
    stream = named_stream(options.data, options.stream)
    if not stream.video:
        raise InputError(f"{options.data}: {stream.name} has no video")
    tracks = stream.open(Video(stream.video))
    play_and_score(tracks.shots(), len(tracks), stream.fps, stream.size, options.out)
