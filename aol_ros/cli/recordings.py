"""The options with which commands name their recordings."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from aol_ros.cli.options import add_camera
from aol_ros.errors import InputError
from aol_ros.recordings.opening import open_recording
from aol_ros.recordings.recording import Recording


def add_recordings(parser: ArgumentParser, count: int | str) -> None:
    text = "a rosbag2 or MOTChallenge file"
    parser.add_argument("inputs", type=Path, nargs=count, metavar="INPUT", help=text)
    add_camera(parser)
    parser.add_argument("--topic", help="which detections to read, if a bag has several")


def open_recordings(options: Namespace) -> list[Recording]:
    if options.video and len(options.inputs) != 1:
        raise InputError(
            "--video belongs to one MOT file; turn several into bags with `aol convert`"
        )
    camera = options.fps, options.size, options.video, options.topic
    return [open_recording(path, *camera) for path in options.inputs]
