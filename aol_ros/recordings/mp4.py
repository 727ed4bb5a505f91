"""Writes videos that a browser plays: H.264 in yuv420p, with the index at the file's start."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import OutputContainer

from aol_ros.common.clock import NS_PER_S, StreamClock
from aol_ros.common.errors import InputError
from aol_ros.common.files import staged
from aol_ros.common.sizes import ImageSize

SUFFIXES = ("", ".mp4", ".m4v", ".mov")
TICKS_PER_S = 90_000
X264 = {
    "preset": "superfast",
    "crf": "21",
    "bf": "0",  # frames are stored in their order, so that each lasts until the next
    "g": "60",  # frames between the places that a player can jump to
    # Without these, a browser guesses the colour space from the picture's size.
    "x264-params": "colormatrix=smpte170m:colorprim=bt709:transfer=bt709",
}


class Mp4Writer:
    def __init__(self, file: OutputContainer, fps: float, size: ImageSize) -> None:
        self._file, self._fps, self._size = file, fps, size
        self._stream = stream = file.add_stream("libx264", Fraction(fps).limit_denominator(1001))
        stream.width, stream.height = (side + side % 2 for side in size)  # yuv420p needs even sides
        stream.pix_fmt, stream.options = "yuv420p", dict(X264)
        stream.time_base = stream.codec_context.time_base = Fraction(1, TICKS_PER_S)
        stream.codec_context.thread_type = "FRAME"
        file.start_encoding()
        self._clock = StreamClock()
        self._step = round(TICKS_PER_S / fps)
        self._stored_at: int | None = None
        self.frames = 0

    def write(self, image: np.ndarray, stamp_ns: int | None = None) -> None:
        """A BGR image of the video's size, at its stamp, or else at the steady rate.

        Time runs as it does for the forecaster: a long gap or a jump back is a short pause, and a
        frame that comes late or twice is left out.
        """
        if stamp_ns is None:
            stamp_ns = round(self.frames * NS_PER_S / self._fps)
        if not self._clock.advance(stamp_ns):
            return
        right, bottom = (side % 2 for side in self._size)
        if right or bottom:
            image = cv2.copyMakeBorder(image, 0, bottom, 0, right, cv2.BORDER_REPLICATE)
        frame = av.VideoFrame.from_ndarray(_planes(image), "yuv420p")
        frame.pts, frame.time_base = round(self._clock.time * TICKS_PER_S), Fraction(1, TICKS_PER_S)
        self._encode(frame)
        self.frames += 1

    def flush(self) -> None:
        self._encode(None)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            assert packet.pts is not None
            if self._stored_at is not None:
                self._step = packet.pts - self._stored_at
            # The file takes only the last frame's duration from here; the next stamp ends the rest.
            self._stored_at, packet.duration = packet.pts, self._step
            self._file.mux(packet)


def _planes(image: np.ndarray) -> np.ndarray:
    """As yuv420p. FFmpeg's own conversion rounds down, which turns grey green."""
    # OpenCV takes the colour of one pixel in four, at which a thin line would flicker.
    blurred = cv2.blur(image, (2, 2), anchor=(0, 0))
    planes, colours = (cv2.cvtColor(each, cv2.COLOR_BGR2YUV_I420) for each in (image, blurred))
    planes[len(image) :] = colours[len(image) :]
    return planes


@contextmanager
def mp4_writer(path: Path, fps: float, size: ImageSize) -> Iterator[Mp4Writer]:
    # Absolute, so that FFmpeg cannot take the name for a URL.
    with av.open(str(path.absolute()), "w", "mp4", {"movflags": "+faststart"}) as file:
        writer = Mp4Writer(file, fps, size)
        yield writer
        writer.flush()


@contextmanager
def staged_mp4(target: Path, inputs: Iterable[Path | None] = ()) -> Iterator[Path]:
    """As `staged`, for a name that players will take for what it is."""
    with staged(target, inputs) as draft:
        if target.suffix.lower() not in SUFFIXES:
            raise InputError(f"{target}: cannot be written as a video; use a name ending in .mp4")
        yield draft
