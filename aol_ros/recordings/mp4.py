"""Writes video files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2

from aol_ros.common.errors import InputError
from aol_ros.common.sizes import ImageSize


@contextmanager
def mp4_writer(path: Path, fps: float, size: ImageSize) -> Iterator[cv2.VideoWriter]:
    writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"mp4v"), fps, size)
    if not writer.isOpened():
        raise InputError(f"{path.name}: cannot be written as a video; use a name ending in .mp4")
    try:
        yield writer
    finally:
        writer.release()
