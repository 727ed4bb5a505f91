"""Decodes image messages, from rclpy or from a bag."""

from typing import Any

import cv2
import numpy as np

from aol_ros.messages.image_headers import COMPRESSED, RawLayout, picture_size, raw_layout

# The conversion to BGR. OpenCV names a Bayer pattern by its second row.
CONVERSIONS = {
    "rgb": cv2.COLOR_RGB2BGR,
    "bgra": cv2.COLOR_BGRA2BGR,
    "rgba": cv2.COLOR_RGBA2BGR,
    "mono": cv2.COLOR_GRAY2BGR,
    "bayer_rggb": cv2.COLOR_BayerBG2BGR,
    "bayer_bggr": cv2.COLOR_BayerRG2BGR,
    "bayer_gbrg": cv2.COLOR_BayerGR2BGR,
    "bayer_grbg": cv2.COLOR_BayerGB2BGR,
    "uyvy": cv2.COLOR_YUV2BGR_UYVY,
    "yuyv": cv2.COLOR_YUV2BGR_YUY2,
    "yvyu": cv2.COLOR_YUV2BGR_YVYU,
    "nv12": cv2.COLOR_YUV2BGR_NV12,
    "nv21": cv2.COLOR_YUV2BGR_NV21,
    "nv24": cv2.COLOR_YUV2BGR_NV12,
    "i420": cv2.COLOR_YUV2BGR_I420,
    "yv12": cv2.COLOR_YUV2BGR_YV12,
}
AS_STORED = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR | cv2.IMREAD_IGNORE_ORIENTATION
SENSOR_BITS = (8, 10, 12, 14, 16)
NARROW = 0.25  # of their greatest; values that span less are a thermal camera's


def to_pixels(image: Any) -> np.ndarray:
    """BGR bytes. Raises ValueError, with the cause, for an image that cannot be read."""
    picture_size(image)  # first, because a few kilobytes can unpack to gigabytes
    try:
        if hasattr(image, "encoding") and image.encoding.lower() not in COMPRESSED:
            layout = raw_layout(image)
            colours, samples = layout.colours, _samples(image, layout)
        else:
            colours, samples = _decompressed(image)
        samples = _to_bytes(samples)
        if colours == "bgr":
            return np.ascontiguousarray(samples)
        return cv2.cvtColor(samples, CONVERSIONS[colours])
    except cv2.error as error:
        raise ValueError(f"its size does not suit its encoding: {error.err}") from error


def _samples(image: Any, layout: RawLayout) -> np.ndarray:
    """As OpenCV wants them: without padding, and with any chroma planes below the luma."""
    (width, height), step, kind = layout.size, layout.step, layout.sample
    data = np.frombuffer(image.data, np.uint8)
    if not layout.planar:
        strides = step, layout.channels * kind.itemsize, kind.itemsize
        return np.ndarray((height, width, layout.channels), kind, data, strides=strides)
    luma, chroma = data[: step * height].reshape(height, step)[:, :width], data[step * height :]
    if layout.colours == "nv24":  # OpenCV has no 4:4:4, so every other chroma sample is used
        chroma = chroma[: 2 * step * height].reshape(height, step, 2)[::2, :width:2]
    elif layout.colours.startswith("nv"):
        chroma = chroma[: step * height // 2].reshape(-1, step)[:, :width]
    else:
        chroma = chroma[: step * height // 2].reshape(-1, step // 2)[:, : width // 2]
    return np.vstack([luma, chroma.reshape(-1, width)])


def _decompressed(image: Any) -> tuple[str, np.ndarray]:
    """image_transport's `format` is such as "bayer_rggb8; jpeg compressed rgb8"."""
    if (samples := cv2.imdecode(np.frombuffer(image.data, np.uint8), AS_STORED)) is None:
        raise ValueError("it is damaged")
    original, _, stored = getattr(image, "format", "").partition(";")
    if samples.ndim == 3:
        return "rgb" if "compressed rgb" in stored else "bgr", samples
    mosaic = original.rstrip("0123456789")
    return mosaic if mosaic.startswith("bayer") and mosaic in CONVERSIONS else "mono", samples


def _to_bytes(samples: np.ndarray) -> np.ndarray:
    """Sensors of 10 to 14 bits fill only part of 16, and floats run from 0 to 1 or to 255."""
    if samples.dtype == np.uint8:
        return samples
    values = np.nan_to_num(samples.astype(np.float32), posinf=0, neginf=0).clip(min=0)
    low, high = float(values.min()), float(values.max())
    if 0 < high - low < NARROW * high and high > 255:
        return ((values - low) * (255 / (high - low))).astype(np.uint8)
    fractions = samples.dtype.kind == "f" and high <= 1
    full = 256 / 255 if fractions else next((2**n for n in SENSOR_BITS if high < 2**n), high)
    return (values * (256 / full)).clip(max=255).astype(np.uint8)
