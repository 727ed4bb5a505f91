"""The options with which commands name their recordings.

The readers of bags and videos are imported when needed: they load scipy, which is slow.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aol_ros.cli.support.options import add_camera, add_settings, read_settings
from aol_ros.common.errors import InputError
from aol_ros.common.notices import Notice
from aol_ros.people.frames import Frame
from aol_ros.people.settings import DetectorSettings, GroundSettings
from aol_ros.recordings.bags.reader import is_bag
from aol_ros.recordings.mot import MotRecording
from aol_ros.recordings.recording import Recording
from aol_ros.recordings.video import open_footage


def add_recordings(parser: ArgumentParser, count: int | str) -> None:
    text = "a rosbag2 or MOTChallenge file"
    parser.add_argument("inputs", type=Path, nargs=count, metavar="INPUT", help=text)
    add_camera(parser)
    parser.add_argument("--topic", help="which detections to read, if a bag has several")
    add_settings(parser, DetectorSettings, "the detector")


def open_recordings(options: Namespace) -> list[Recording[Frame]]:
    if options.video and len(options.inputs) != 1:
        raise InputError(
            "--video belongs to one MOT file; turn several into bags with `aol convert`"
        )
    return [_open(path, options) for path in options.inputs]


def open_in_space(options: Namespace, on_ground: bool) -> Sequence[Recording[Any]]:
    if not on_ground:
        return open_recordings(options)
    for path in options.inputs:
        if path.exists() and not is_bag(path):
            raise InputError(f"{path}: metres need a bag with a calibration; see `aol convert`")
    from aol_ros.recordings.bags.recording import GroundRecording

    settings = read_settings(options, DetectorSettings), read_settings(options, GroundSettings)
    return [
        GroundRecording(path, options.topic, options.size, *settings) for path in options.inputs
    ]


def remarks(recording: Recording[object]) -> list[str]:
    """What was set aside in reading it."""
    found = [notice.describe(count) for notice, count in recording.notices.items()]
    if recording.notices[Notice.OTHER_CLASS]:
        found.append(f"classes seen, for --classes: {', '.join(sorted(recording.classes_seen))}")
    return found


def _open(path: Path, options: Namespace) -> Recording[Frame]:
    detector = read_settings(options, DetectorSettings)
    if is_bag(path):
        if options.video:
            raise InputError(f"{path}: --video is for MOT files; a bag's own images are used")
        from aol_ros.recordings.bags.recording import BagRecording

        return BagRecording(path, options.topic, options.size, detector)
    film = open_footage(options.video) if options.video else None
    tracks = MotRecording(path, options.fps, options.size, film, detector)
    if not film:
        return tracks
    from aol_ros.recordings.camera_motion import FilmedRecording

    return FilmedRecording(tracks, film)
