"""A camera's images, raw or compressed."""

from collections.abc import Callable

import cv2
import numpy as np
from cv_bridge import CvBridge
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from aol_ros.nodes.inputs import SILENCE_S, Input

Picture = Image | CompressedImage


class Camera:
    """Reads `image`, or `image/compressed` where that is all there is."""

    def __init__(self, node: Node, callback: Callable[[Picture], None], compressed: bool) -> None:
        cv2.setNumThreads(1)
        self._node, self._bridge = node, CvBridge()
        self._raw = Input(node, Image, "image", callback, wanted=lambda: not compressed)
        self._compressed = Input(
            node,
            CompressedImage,
            self._compressed_topic(),
            callback,
            # Subscribing to both would make the camera compress every image for nothing.
            wanted=lambda: compressed or not self._raw.publishers,
        )

    @property
    def silent(self) -> bool:
        return self._raw.silent and self._compressed.silent

    def __str__(self) -> str:
        return f"{self._raw} or {self._compressed}"

    def decode(self, image: Picture) -> np.ndarray | None:
        """BGR pixels, or None after a warning."""
        try:
            pixels: np.ndarray | None
            if isinstance(image, Image):
                pixels = self._bridge.imgmsg_to_cv2(image, "bgr8")
            else:  # cv_bridge takes every compressed image for a colour one
                pixels = cv2.imdecode(np.frombuffer(image.data, np.uint8), cv2.IMREAD_COLOR)
            if pixels is None or not pixels.size:
                raise ValueError("it is empty, or neither JPEG nor PNG")
        except (TypeError, ValueError, cv2.error) as error:  # CvBridgeError is a TypeError
            log = self._node.get_logger()
            log.warning(f"Unreadable image: {error}", throttle_duration_sec=SILENCE_S)
            return None
        return pixels

    def _compressed_topic(self) -> str:
        """Follows a remapped `image`, as in image_transport, unless it is remapped itself."""
        name, resolve = "image/compressed", self._node.resolve_topic_name
        if resolve(name) != resolve(name, only_expand=True):
            return name
        return f"{self._raw.topic}/compressed"
