"""Video files and folders of frames. OpenCV decodes them, and PyAV reads their timestamps."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path
from typing import cast

import av
import cv2
import numpy as np
from av.container import InputContainer
from PIL import Image

from aol_ros.common.errors import InputError
from aol_ros.common.sizes import ImageSize
from aol_ros.messages.image_headers import MAX_MEGAPIXELS

PICTURES = (".jpg", ".jpeg", ".png", ".bmp")
MAX_AREA = MAX_MEGAPIXELS * 10**6
MAX_FRAMES = 10_000_000
FRAMES_COMPARED = 8  # with their packets
ROUNDING_S = (0.0015, 0.01)  # the least and the most that a container may round a timestamp by
NO_TIMESTAMPS = cast(int, av.format.Flags.no_timestamps.value)
TOO_LARGE = f"over the limit of {MAX_MEGAPIXELS} megapixels"


@dataclass(frozen=True)
class Timeline:
    """When a video's frames are shown."""

    frames: int
    fps: float | None  # the mean; None if the file does not tell
    times: np.ndarray | None = None  # seconds since the first frame, only if the rate varies
    is_cut_off: bool = False

    @property
    def varies(self) -> bool:
        return self.times is not None


class Video:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"{path}: no such video file")
        self.path = path
        with _container(path) as container:
            coded = container.streams.video[0].codec_context
            if not 0 < coded.width * coded.height <= MAX_AREA:
                raise InputError(f"{path}: not a video, or damaged, or {TOO_LARGE}")
        capture = self._open()
        found, image = capture.read()
        self._stated_fps = capture.get(cv2.CAP_PROP_FPS)
        if not found or not self._stated_fps > 0:
            raise InputError(f"{path}: not a video, or damaged")
        self.size = ImageSize(image.shape[1], image.shape[0])

    @cached_property
    def timeline(self) -> Timeline:
        return read_timeline(self.path)

    @property
    def fps(self) -> float:
        """The mean rate. The one that the file states is not rounded, so it is used if it fits."""
        measured = self.timeline.fps or self._stated_fps
        drift_s = (self.timeline.frames - 1) * abs(1 / measured - 1 / self._stated_fps)
        return self._stated_fps if drift_s <= ROUNDING_S[0] else measured

    @property
    def stated_frames(self) -> int:
        return self.timeline.frames

    def __iter__(self) -> Iterator[np.ndarray]:
        capture = self._open()
        while capture.grab():
            yield capture.retrieve()[1]

    def count_frames(self) -> int:
        """By decoding them, which may fail in a damaged file."""
        return sum(iter(self._open().grab, False))

    def _open(self) -> cv2.VideoCapture:
        # Absolute, so that FFmpeg cannot take the name for a URL.
        capture = cv2.VideoCapture(str(self.path.absolute()), cv2.CAP_FFMPEG)
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # a phone's video stands upright
        return capture


class ImageFolder:
    """Numbered pictures, such as MOTChallenge's img1."""

    fps = None
    timeline = None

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
        self.first_number, self.stated_frames = numbered[0][0], len(numbered)
        self.size = ImageSize(*_read_picture(self._files[0]).shape[1::-1])

    def __iter__(self) -> Iterator[np.ndarray]:
        for file in self._files:
            image = _read_picture(file)
            if (size := ImageSize(*image.shape[1::-1])) != self.size:
                raise InputError(f"{file}: is {size}, but the first picture is {self.size}")
            yield image


Footage = Video | ImageFolder


def open_footage(path: Path) -> Footage:
    return ImageFolder(path) if path.is_dir() else Video(path)


def read_timeline(path: Path) -> Timeline:
    """From the packets, which is far quicker than decoding."""
    with _container(path) as container:
        stream = container.streams.video[0]
        stamps, is_cut_off = _packet_stamps(path, container)
        tick, coded_fps = float(stream.time_base or 0), stream.codec_context.framerate
        is_bare = container.format.flags & NO_TIMESTAMPS
    if is_bare or np.isnan(stamps).any():  # FFmpeg makes up 25 Hz for these
        return Timeline(len(stamps), float(coded_fps) if coded_fps else None, None, is_cut_off)
    # A stream that starts between key frames, or has a packet for each field, has fewer frames.
    first = _frame_stamps(path, FRAMES_COMPARED)
    if (np.diff(first) > 0).all() and not np.array_equal(first, stamps[: len(first)]):
        stamps = np.sort(_frame_stamps(path, MAX_FRAMES))
    count, times = len(stamps), (stamps - stamps[:1]) * tick
    if count < 2 or not (np.diff(times) > 0).mean() > 0.9:
        return Timeline(count, float(coded_fps) if coded_fps else None, None, is_cut_off)
    unevenness = np.abs(times - np.linspace(0, times[-1], count)).max()
    varies = unevenness > np.clip(tick, *ROUNDING_S)
    return Timeline(count, float((count - 1) / times[-1]), times if varies else None, is_cut_off)


@contextmanager
def _container(path: Path) -> Iterator[InputContainer]:
    try:  # opening may decode a frame, so the limit is FFmpeg's to keep
        options = {"max_pixels": str(MAX_AREA)}
        with av.open(str(path.absolute()), options=options, metadata_errors="ignore") as container:
            if not container.streams.video or not container.streams.video[0].codec_context:
                raise InputError(f"{path}: not a video, or damaged")
            yield container
    except av.FFmpegError as error:
        raise InputError(f"{path}: not a video, or damaged") from error


def _packet_stamps(path: Path, container: InputContainer) -> tuple[np.ndarray, bool]:
    """Sorted, since B-frames are stored out of order; and whether the file is cut off."""
    stamps, is_cut_off = [], False
    try:
        for packet in container.demux(video=0):
            if packet.size and not packet.is_discard:  # as are those that an edit list trims
                stamps.append(packet.dts if packet.pts is None else packet.pts)
                is_cut_off = packet.is_corrupt
            if len(stamps) > MAX_FRAMES:
                raise InputError(f"{path}: is over the limit of {MAX_FRAMES} frames; split it")
    except av.FFmpegError:
        is_cut_off = True
    return np.sort(_as_floats(stamps)), is_cut_off


def _frame_stamps(path: Path, most: int) -> np.ndarray:
    with _container(path) as container:
        return _as_floats(frame.pts for frame in islice(_frames(container), most))


def _frames(container: InputContainer) -> Iterator[av.VideoFrame]:
    """Those that can be decoded."""
    with suppress(av.FFmpegError):
        for packet in container.demux(container.streams.video[0]):
            with suppress(av.FFmpegError):
                yield from packet.decode()


def _as_floats(stamps: Iterable[int | None]) -> np.ndarray:
    return np.array(list(stamps), float)  # None becomes NaN


def _read_picture(file: Path) -> np.ndarray:
    """Pillow reads only the header, so a picture that is too large is never unpacked."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(file) as header:
                size = ImageSize(*header.size)
    except Image.DecompressionBombError as error:
        raise InputError(f"{file}: is {TOO_LARGE}") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{file}: not a picture, or damaged") from error
    if size.width * size.height > MAX_AREA:
        raise InputError(f"{file}: is {TOO_LARGE}")
    if (image := cv2.imread(str(file), cv2.IMREAD_COLOR)) is None:
        raise InputError(f"{file}: not a picture, or damaged")
    return image
