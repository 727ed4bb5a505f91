"""Video files and folders of frames, read by OpenCV."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from aol_ros.common.errors import InputError
from aol_ros.common.sizes import ImageSize

PICTURES = (".jpg", ".jpeg", ".png", ".bmp")


class Video:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"{path}: no such video file")
        self.path = path
        capture = self._open()
        found, image = capture.read()
        self.fps = capture.get(cv2.CAP_PROP_FPS)
        if not found or not self.fps > 0:
            raise InputError(f"{path}: not a video, or damaged")
        self.size = ImageSize(image.shape[1], image.shape[0])
        self.stated_frames = max(0, int(capture.get(cv2.CAP_PROP_FRAME_COUNT)))

    def __iter__(self) -> Iterator[np.ndarray]:
        capture = self._open()
        while capture.grab():
            yield capture.retrieve()[1]

    def count_frames(self) -> int:
        """By decoding them, for many containers state a wrong number or none."""
        return sum(iter(self._open().grab, False))

    def _open(self) -> cv2.VideoCapture:
        # Absolute, so that FFmpeg cannot take the name for a URL.
        return cv2.VideoCapture(str(self.path.absolute()), cv2.CAP_FFMPEG)


class ImageFolder:
    """Numbered pictures, such as MOTChallenge's img1."""

    fps = None

    def __init__(self, path: Path) -> None:
        self.path = path
        pictures = (f for f in path.iterdir() if f.suffix.lower() in PICTURES and f.name[0] != ".")
        numbered = sorted((int(n[-1]), f) for f in pictures if (n := re.findall(r"\d+", f.stem)))
        if not numbered:
            raise InputError(f"{path}: holds no numbered pictures, such as 000001.jpg")
        for (before, earlier), (number, file) in pairwise(numbered):
            if number != before + 1:
                raise InputError(f"{path}: {file.name} is not the frame after {earlier.name}")
        self._files = [file for _, file in numbered]
        self.stated_frames = len(self._files)
        self.size = ImageSize(*next(iter(self)).shape[1::-1])

    def __iter__(self) -> Iterator[np.ndarray]:
        for file in self._files:
            if (image := cv2.imread(str(file), cv2.IMREAD_COLOR)) is None:
                raise InputError(f"{file}: not a picture, or damaged")
            yield image


Footage = Video | ImageFolder


def open_footage(path: Path) -> Footage:
    return ImageFolder(path) if path.is_dir() else Video(path)
