"""Decodes image messages, from rclpy or from a bag."""

from io import BytesIO
from typing import Any

import cv2
import numpy as np
from cv_bridge import CvBridge
from PIL import Image

MAX_MEGAPIXELS = 40  # 8K has 33


def to_pixels(image: Any) -> np.ndarray:
    """BGR. Raises ValueError for one that cannot be read."""
    pixels: np.ndarray | None
    try:
        if hasattr(image, "encoding"):
            _require_within_limit(image.width, image.height)
            pixels = CvBridge().imgmsg_to_cv2(image, "bgr8")
        else:  # cv_bridge takes every compressed image for a colour one
            # A few kilobytes can unpack to gigabytes, so the header is read first.
            _require_within_limit(*Image.open(BytesIO(image.data)).size)
            pixels = cv2.imdecode(np.frombuffer(image.data, np.uint8), cv2.IMREAD_COLOR)
    except OSError as error:
        raise ValueError("it is neither JPEG nor PNG") from error
    except (
        TypeError,
        cv2.error,
        Image.DecompressionBombError,
    ) as error:  # CvBridgeError is a TypeError
        raise ValueError(str(error)) from error
    if pixels is None or not pixels.size:
        raise ValueError("it is empty or damaged")
    return pixels


def _require_within_limit(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise ValueError(f"it is {width}x{height}, more than {MAX_MEGAPIXELS} megapixels")
