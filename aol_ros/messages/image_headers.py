"""What an image message says of its picture. Nothing is decoded, so OpenCV is not needed."""

import re
import warnings
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.lens import ImageHeader
from aol_ros.messages.detections import frame_id

MAX_MEGAPIXELS = 40  # 8K has 33
COMPRESSED = ("jpeg", "jpg", "mjpeg", "mjpg", "png")  # which some drivers put in a raw Image
ALIASES = {
    **{"yuv422": "uyvy", "yuv422_yuy2": "yuyv", "yuy2": "yuyv", "yuv422_yuyv": "yuyv"},
    **{"yuv420": "i420", "yuv420p": "i420", "yu12": "i420", "gray8": "mono8", "gray16": "mono16"},
}
PACKED, PLANAR = ("uyvy", "yuyv", "yvyu"), ("nv12", "nv21", "nv24", "i420", "yv12")
NAMED = re.compile(r"(rgba?|bgra?|mono|bayer_(?:rggb|bggr|gbrg|grbg))(8|1[0246])")
GENERIC = re.compile(r"(8[us]|16[us]|32[sf]|64f)c([134]?)")  # OpenCV's types, in its order BGR
GENERIC_COLOURS = {1: "mono", 3: "bgr", 4: "bgra"}


class RawLayout(NamedTuple):
    colours: str
    channels: int
    sample: np.dtype
    size: ImageSize
    step: int  # bytes in a row; of the luma, if it is planar

    @property
    def planar(self) -> bool:
        return self.colours in PLANAR


def to_image_header(image: Any) -> ImageHeader:
    return ImageHeader(frame_id(image), picture_size(image))


def picture_size(image: Any) -> ImageSize:
    """Raises ValueError for an image that is empty, too large or of an unknown kind."""
    if hasattr(image, "encoding") and image.encoding.lower() not in COMPRESSED:
        return raw_layout(image).size
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            return _checked(*Image.open(BytesIO(image.data)).size)
    except Image.DecompressionBombError as error:
        raise ValueError(f"it has more than {MAX_MEGAPIXELS} megapixels") from error
    except OSError as error:
        stated = getattr(image, "format", "")[:40]
        raise ValueError(f"it is neither JPEG nor PNG; its format is {stated!r}") from error


def may_be_depth(image: Any) -> bool:
    """REP 118's encodings. Infrared and thermal cameras use them too."""
    kind = getattr(image, "encoding", None) or getattr(image, "format", "")
    return kind.startswith(("16UC1", "32FC1"))


def raw_layout(image: Any) -> RawLayout:
    colours, channels, sample = _parse(image.encoding)
    sample = sample.newbyteorder(">" if image.is_bigendian else "<")
    width, height = _checked(image.width, image.height)
    row, held = width * channels * sample.itemsize, len(image.data)
    step = max(image.step, row)  # some drivers leave it at 0, or give it in pixels
    needed = step * (height - 1) + row
    if colours in PLANAR:
        halves = 6 if colours == "nv24" else 3  # a pixel's size, in half bytes
        if 2 * held < halves * step * height:  # either `step` or `height` counts the chroma too
            if 2 * held >= halves * width * height:
                step = 2 * held // (halves * height)
            elif held == step * height and height % 3 == 0:
                height = 2 * height // halves
        needed = halves * step * height // 2
        if width % 2 or height % 2:
            raise ValueError(f"{image.encoding} needs an even size, not {width}x{height}")
    if held < needed:
        raise ValueError(f"it has too few bytes for {width}x{height} of {image.encoding}")
    return RawLayout(colours, channels, sample, ImageSize(width, height), step)


def _parse(encoding: str) -> tuple[str, int, np.dtype]:
    name = ALIASES.get(encoding.lower(), encoding.lower())
    if name in (*PACKED, *PLANAR):
        return name, 2 if name in PACKED else 1, np.dtype("u1")
    if named := NAMED.fullmatch(name):
        colours, bits = named.groups()
        channels = 1 if colours.startswith(("mono", "bayer")) else len(colours)
        return colours, channels, np.dtype("u1" if bits == "8" else "u2")
    if generic := GENERIC.fullmatch(name):
        depth, channels = generic[1], int(generic[2] or 1)
        kind = f"{depth[-1].replace('s', 'i')}{int(depth[:-1]) // 8}"
        return GENERIC_COLOURS[channels], channels, np.dtype(kind)
    raise ValueError(f"its encoding {encoding[:40]!r} is not one of a picture")


def _checked(width: int, height: int) -> ImageSize:
    if not width * height:
        raise ValueError("it is empty")
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise ValueError(f"it is {width}x{height}, more than {MAX_MEGAPIXELS} megapixels")
    return ImageSize(width, height)
