"""A camera's images, for the nodes that look at them."""

from collections.abc import Callable

import cv2
import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from aol_ros.messages.images import to_pixels
from aol_ros.nodes.support.diagnostics import FaultCounter, Health
from aol_ros.nodes.support.image_topics import ImageMessage, ImageTopics
from aol_ros.nodes.support.lifecycle import ManagedNode

LARGEST_REUSED_BYTES = 30_000_000  # glibc ignores a block of over 32 MiB


class ImageSubscriber:
    def __init__(
        self,
        node: ManagedNode,
        callback: Callable[[ImageMessage], None],
        wanted: Callable[[], bool] = lambda: True,
    ) -> None:
        cv2.setNumThreads(1)
        reuse_image_memory()
        self._unreadable = FaultCounter()
        self._topics = ImageTopics(node, callback, wanted)
        node.add_diagnostics(self._diagnose)

    def decode(self, image: ImageMessage) -> np.ndarray | None:
        """BGR pixels, or None for an image that cannot be read."""
        try:
            return to_pixels(image)
        except ValueError as error:
            self._unreadable.add(cause=f"Unreadable image: {error}"[:300])
            return None

    def _diagnose(self, health: Health) -> None:
        raw, compressed = self._topics.raw, self._topics.compressed
        health.values["images unreadable"] = self._unreadable.count
        if self._unreadable.recent:
            health.warnings.append(self._unreadable.cause)
        if raw.silent and compressed.silent and (raw.overdue or compressed.overdue):
            health.warnings.append(f"No images on {raw} or {compressed}")


def reuse_image_memory() -> None:
    """glibc would hand each image's memory back to the kernel, and fault it in again for the next.

    That can double a node's CPU. It keeps twice the largest block that was freed; see mallopt(3).
    """
    np.empty(LARGEST_REUSED_BYTES, dtype=np.uint8)


def to_image_message(pixels: np.ndarray, header: Header) -> Image:
    """Of BGR bytes."""
    height, width = pixels.shape[:2]
    message = Image(header=header, height=height, width=width, encoding="bgr8", step=3 * width)
    message.data.frombytes(pixels.tobytes())
    return message
