"""A camera's images, raw or compressed."""

from collections.abc import Callable
from typing import TypeAlias

import cv2
import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from aol_ros.nodes.inputs import SILENCE_S, Input
from aol_ros.recordings.images import to_pixels

Picture: TypeAlias = Image | CompressedImage


class Camera:
    """Reads `image`, or `image/compressed` where that is all there is."""

    def __init__(self, node: Node, callback: Callable[[Picture], None], compressed: bool) -> None:
        cv2.setNumThreads(1)
        self._node = node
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
            return to_pixels(image)
        except ValueError as error:
            log = self._node.get_logger()
            log.warning(f"Unreadable image: {error}", throttle_duration_sec=SILENCE_S)
            return None

    def _compressed_topic(self) -> str:
        """Follows a remapped `image`, as in image_transport, unless it is remapped itself."""
        name, resolve = "image/compressed", self._node.resolve_topic_name
        if resolve(name) != resolve(name, only_expand=True):
            return name
        return f"{self._raw.topic}/compressed"
