"""Image sizes, and the limits on what is accepted."""

from typing import NamedTuple

# No camera is this large or this fine; boxes beyond would overflow float32 in the network.
MAX_PIXELS = 1e5
MIN_PIXELS = 1e-3
MAX_METRES = 1e5  # beyond this, float32 would round a position by a centimetre or more
MAX_PEOPLE = 1000  # in one message
MAX_ID_LENGTH = 256
MAX_FEATURES = 65_536


class ImageSize(NamedTuple):
    width: int
    height: int

    @classmethod
    def parse(cls, text: str) -> "ImageSize":
        width, height = map(int, text.lower().split("x"))
        if not (0 < width < MAX_PIXELS and 0 < height < MAX_PIXELS):
            raise ValueError(f"{text} is not an image's size")
        return cls(width, height)

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"
