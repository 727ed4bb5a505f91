"""A camera's images, raw or compressed."""

from collections.abc import Callable
from typing import TypeAlias

import cv2
import numpy as np
from sensor_msgs.msg import CompressedImage, Image

from aol_ros.messages.images import to_pixels
from aol_ros.nodes.settings import ImageSettings
from aol_ros.nodes.support.diagnostics import FaultCounter, Health
from aol_ros.nodes.support.lifecycle import ManagedNode
from aol_ros.nodes.support.subscriber import Subscriber

ImageMessage: TypeAlias = Image | CompressedImage


class ImageSubscriber:
    """Reads `image`, or `image/compressed` where that is all there is."""

    def __init__(self, node: ManagedNode, callback: Callable[[ImageMessage], None]) -> None:
        cv2.setNumThreads(1)
        self._node = node
        self._unreadable = FaultCounter()
        self._raw = Subscriber(
            node, Image, "image", callback, wanted=lambda: not self._told_compressed
        )
        self._compressed = Subscriber(
            node,
            CompressedImage,
            self._compressed_topic(),
            callback,
            # Subscribing to both would make the camera compress every image for nothing.
            wanted=lambda: self._told_compressed or not self._raw.publishers,
        )
        node.add_diagnostics(self._diagnose)

    def decode(self, image: ImageMessage) -> np.ndarray | None:
        """BGR pixels, or None for an image that cannot be read."""
        try:
            return to_pixels(image)
        except ValueError as error:
            self._unreadable.add(cause=f"Unreadable image: {error}"[:300])
            return None

    @property
    def _told_compressed(self) -> bool:
        return self._node.settings[ImageSettings].compressed

    def _diagnose(self, health: Health) -> None:
        health.values["images unreadable"] = self._unreadable.count
        if self._unreadable.recent:
            health.warnings.append(self._unreadable.cause)
        if self._raw.silent and self._compressed.silent:
            health.warnings.append(f"No images on {self._raw} or {self._compressed}")

    def _compressed_topic(self) -> str:
        """Follows a remapped `image`, as in image_transport, unless it is remapped itself."""
        name, resolve = "image/compressed", self._node.resolve_topic_name
        if resolve(name) != resolve(name, only_expand=True):
            return name
        return f"{self._raw.topic}/compressed"
