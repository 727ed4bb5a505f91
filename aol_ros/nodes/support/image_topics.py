"""Subscribes to a camera's images, raw or compressed, without decoding them."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias

from sensor_msgs.msg import CompressedImage, Image

from aol_ros.geometry.lens import ImageHeader
from aol_ros.messages.image_headers import to_image_header
from aol_ros.nodes.settings import ImageSettings
from aol_ros.nodes.support.lifecycle import ManagedNode
from aol_ros.nodes.support.subscriber import Subscriber

ImageMessage: TypeAlias = Image | CompressedImage


class ImageTopics:
    """Reads `image`, or `image/compressed` where that is all there is."""

    def __init__(
        self,
        node: ManagedNode,
        callback: Callable[[ImageMessage], None],
        wanted: Callable[[], bool] = lambda: True,
        **options: Any,
    ) -> None:
        def told_compressed() -> bool:
            return node.settings[ImageSettings].compressed

        self.raw = Subscriber(
            node,
            Image,
            "image",
            callback,
            wanted=lambda: wanted() and not told_compressed(),
            **options,
        )
        # It follows a remapped `image`, as in image_transport, unless it is remapped itself.
        name, resolve = "image/compressed", node.resolve_topic_name
        remapped = resolve(name) != resolve(name, only_expand=True)
        self.compressed = Subscriber(
            node,
            CompressedImage,
            name if remapped else f"{self.raw.topic}/compressed",
            callback,
            # Subscribing to both would make the camera compress every image for nothing.
            wanted=lambda: wanted() and (told_compressed() or not self.raw.publishers),
            **options,
        )


class ImageProbe:
    """Reads one image for its size and frame, and another when the camera may have changed."""

    def __init__(
        self,
        node: ManagedNode,
        callback: Callable[[ImageHeader], None],
        calibration: Callable[[], object],
    ) -> None:
        self._callback, self._calibration = callback, calibration
        self._probed: object = None
        self._topics = ImageTopics(
            node, self._on_image, lambda: self._probed != self._camera, depth=1, diagnosed=False
        )

    @property
    def _camera(self) -> object:
        publishers = self._topics.raw.publishers + self._topics.compressed.publishers
        return sorted(tuple(each.endpoint_gid) for each in publishers), self._calibration()

    def _on_image(self, image: ImageMessage) -> None:
        self._probed = self._camera
        with suppress(ValueError):  # the nodes that decode it say what is wrong
            self._callback(to_image_header(image))
