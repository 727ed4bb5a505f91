"""Opens whichever kind of recording a path names."""

from pathlib import Path

from aol_ros.errors import InputError
from aol_ros.recordings.bag import is_bag
from aol_ros.recordings.bag_recording import BagRecording
from aol_ros.recordings.camera_motion import FilmedRecording
from aol_ros.recordings.mot import MotRecording
from aol_ros.recordings.recording import Recording
from aol_ros.recordings.video import Video
from aol_ros.trajectory.detections import ImageSize


def open_recording(
    path: Path, fps: float | None, size: ImageSize | None, video: Path | None, topic: str | None
) -> Recording:
    if is_bag(path):
        if video:
            raise InputError(f"{path}: --video is for MOT files; a bag's own images are used")
        return BagRecording(path, topic, size)
    film = Video(video) if video else None
    tracks = MotRecording(path, fps, size, film)
    return FilmedRecording(tracks, film) if film else tracks
