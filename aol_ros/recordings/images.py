"""Decodes image messages, from rclpy or from a bag."""

from typing import Any

import cv2
import numpy as np
from cv_bridge import CvBridge


def to_pixels(image: Any) -> np.ndarray:
    """BGR. Raises ValueError for one that cannot be read."""
    pixels: np.ndarray | None
    try:
        if hasattr(image, "encoding"):
            pixels = CvBridge().imgmsg_to_cv2(image, "bgr8")
        else:  # cv_bridge takes every compressed image for a colour one
            pixels = cv2.imdecode(np.frombuffer(image.data, np.uint8), cv2.IMREAD_COLOR)
    except (TypeError, cv2.error) as error:  # CvBridgeError is a TypeError
        raise ValueError(str(error)) from error
    if pixels is None or not pixels.size:
        raise ValueError("it is empty, or neither JPEG nor PNG")
    return pixels
