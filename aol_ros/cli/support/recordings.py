"""The options with which commands name their recordings, and the pipeline that they set up."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from aol_ros.cli.support.options import add_camera, add_settings, read_settings, refuse_unused
from aol_ros.cli.support.progress import progress
from aol_ros.cli.support.tracks import add_box_format, open_tracks, refuse_unused_by_tracks
from aol_ros.common.errors import InputError
from aol_ros.common.notices import Notice
from aol_ros.people.detections import Detections
from aol_ros.people.settings import DetectorSettings, GroundSettings
from aol_ros.pipeline import Input, Pipeline
from aol_ros.recordings.bags.reader import is_bag
from aol_ros.recordings.bags.recording import BagRecording
from aol_ros.recordings.tracks.mot import MotRecording, is_folder_of_tracks
from aol_ros.recordings.tracks.position_rows import PositionRecording
from aol_ros.recordings.video import open_footage

OF_METRES = ("UNCALIBRATED", "UNKNOWN_CAMERA", "BAD_CAMERA_INFO", "NO_TF")
IN_PIXELS = ("network", "weights", "history")
IN_METRES = ("ground_network", "ground_weights", "ground_history")
OF_LEARNING = (
    *("train_period", "train_steps", "batch_size", "learning_rate", "replay_size"),
    *("review_period", "device"),
)

Recording = BagRecording | MotRecording | PositionRecording


def add_recordings(parser: ArgumentParser, count: int | str) -> None:
    text = "a rosbag2, or a tracker's file or folder; for metres, a bag or rows of frame id x y"
    parser.add_argument("inputs", type=Path, nargs=count, metavar="INPUT", help=text)
    add_camera(parser)
    add_box_format(parser)
    parser.add_argument("--topic", help="which detections to read, if a bag has several")
    text = "the camera_info topic or namespace of their camera, if their frame does not tell"
    parser.add_argument("--camera", metavar="TOPIC", help=text)
    add_settings(parser, DetectorSettings, "the detector")


def open_recordings(
    options: Namespace, metres: bool = False, labels: bool = False, pictures: bool = False
) -> list[Recording]:
    if not read_settings(options, DetectorSettings).detector_width:
        refuse_unused(options, ("detector_height", "detector_fit"), "without --detector-width")
    if options.video and len(options.inputs) != 1:
        raise InputError(
            "--video belongs to one MOT file; turn several into bags with `aol convert`"
        )
    places = [path.resolve() for path in options.inputs]
    for path, place in zip(options.inputs, places, strict=True):
        if places.count(place) > 1:
            raise InputError(f"{path}: is given twice, which would count as more evidence")
    recordings = [_open(path, options, metres, labels, pictures) for path in options.inputs]
    refuse_unused_by_tracks(options, recordings)
    return recordings


def make_pipeline(options: Namespace, metres: bool = False) -> Pipeline:
    ground = read_settings(options, GroundSettings) if metres else None
    return Pipeline({}, read_settings(options, DetectorSettings), ground, options.size)


def progress_through(recording: Recording, label: str) -> Iterator[Input]:
    frames = progress(range(len(recording)), label, "frame")
    for new in recording:
        if isinstance(new, Detections):
            next(frames, None)
        yield new


def remarks(recording: Recording, pipeline: Pipeline, metres: bool = False) -> list[str]:
    """What the reader and the pipeline have left out, and why. For after the recording's end."""
    counts = {k: n for k, n in pipeline.notices.items() if metres or k.name not in OF_METRES}
    found = [*recording.remarks, *(notice.describe(count) for notice, count in counts.items())]
    if pipeline.notices[Notice.OTHER_CLASS]:
        found.append(f"classes seen, for --classes: {', '.join(sorted(pipeline.classes_seen))}")
    return found


def unlearned(pipeline: Pipeline, space: str, frozen: bool, only_unsure: bool) -> list[str]:
    """Why the forecaster of this space has learned nothing, if it should have."""
    if frozen or not only_unsure:
        return []
    if space == "ground" and pipeline.notices[Notice.NO_TF]:
        return ["nothing was learned: that needs TF to the fixed frame"]
    return ["nothing was learned: every detection scores less than min_confidence"]


def print_remarks(path: Path, found: Iterable[str]) -> None:
    for remark in found:
        print(f"{path}: {remark}", file=sys.stderr)


def refuse_unused_forecasting(options: Namespace, metres: bool) -> None:
    """Of the forecaster's settings, those for the other kind of forecast, or for no learning."""
    if metres:
        refuse_unused(options, IN_PIXELS, "with --ground; see --ground-network and its kin")
    else:
        refuse_unused(options, IN_METRES, "without --ground")
    if getattr(options, "frozen", False):
        refuse_unused(options, OF_LEARNING, "with --frozen")


def _open(path: Path, options: Namespace, metres: bool, labels: bool, pictures: bool) -> Recording:
    ground = read_settings(options, GroundSettings)
    if (is_bag(path) and not is_folder_of_tracks(path)) or (metres and not path.exists()):
        refuse_unused(options, ("fps", "video"), f"with the bag {path}, which has its own")
        return BagRecording(
            path,
            options.topic,
            options.size,
            camera=options.camera,
            metres=metres,
            labels=labels,
            pictures=pictures,
            rectified=ground.rectified,
        )
    refuse_unused(options, ("topic", "camera"), f"with {path}, which is not a bag")
    if metres:
        recording = PositionRecording.read(path, options.fps, getattr(options, "classes", None))
        return replace(recording, frame_id=ground.fixed_frame)
    video = open_footage(options.video) if options.video else None
    return open_tracks(path, options, options.fps, video)
