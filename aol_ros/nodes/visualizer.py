"""The `visualizer` node: the camera's image with each person's box, history and forecast."""

from functools import partial
from typing import Any

import cv2
import numpy as np
from cv_bridge import CvBridge
from message_filters import ApproximateTimeSynchronizer, SimpleFilter
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from aol_ros.msg import PredictionArray
from aol_ros.nodes.conversions import to_forecasts
from aol_ros.nodes.inputs import SELDOM, SILENCE_S, Input, every
from aol_ros.nodes.overlay import draw_overlay
from aol_ros.nodes.parameters import declare
from aol_ros.nodes.settings import VisualizerSettings
from aol_ros.recordings.messages import stamp_ns
from aol_ros.trajectory.detections import NS_PER_S

IMAGES, PREDICTIONS = 0, 1
JUMP_BACK_NS = NS_PER_S // 2


class Visualizer(Node):
    def __init__(self) -> None:
        super().__init__("visualizer")
        cv2.setNumThreads(1)
        self._settings = declare(self, VisualizerSettings)
        self._bridge = CvBridge()
        self._unpaired = [0, 0]  # messages from each source since the last pair
        self._start_pairing()

        self._overlay = self.create_publisher(Image, "overlay", 5)
        on_image, on_predictions = partial(self._add, IMAGES), partial(self._add, PREDICTIONS)
        self._predictions = Input(self, PredictionArray, "predictions", on_predictions)
        self._raw = Input(self, Image, "image", on_image, wanted=self._raw_wanted)
        self._compressed = Input(
            self,
            CompressedImage,
            self._compressed_topic(),
            on_image,
            wanted=self._compressed_wanted,
        )
        every(self, SILENCE_S, self._report_problems)

    def _raw_wanted(self) -> bool:
        return not self._settings.compressed

    def _compressed_wanted(self) -> bool:
        # Subscribing to both would make the camera compress every image for nothing.
        return self._settings.compressed or not self._raw.publishers

    def _compressed_topic(self) -> str:
        """Follows a remapped `image`, as in image_transport, unless it is remapped itself."""
        name = "image/compressed"
        if self.resolve_topic_name(name) != self.resolve_topic_name(name, only_expand=True):
            return name
        return f"{self._raw.topic}/compressed"

    def _start_pairing(self) -> None:
        self._filters = [SimpleFilter(), SimpleFilter()]
        self._latest_ns: dict[int, int] = {}
        self._synchronizer = ApproximateTimeSynchronizer(
            self._filters, self._settings.queue_size, self._settings.slop
        )
        self._synchronizer.registerCallback(self._draw)

    def _add(self, source: int, message: Any) -> None:
        # A full queue evicts its oldest stamp, which after a bag loops is always the newcomer.
        if stamp_ns(message) < self._latest_ns.get(source, 0) - JUMP_BACK_NS:
            self._start_pairing()
        self._latest_ns[source] = stamp_ns(message)
        self._unpaired[source] += 1
        self._filters[source].signalMessage(message)

    def _draw(self, image: Image | CompressedImage, predictions: PredictionArray) -> None:
        self._unpaired = [0, 0]
        if not self._overlay.get_subscription_count():
            return
        try:
            pixels = self._decode(image)
        except (TypeError, ValueError, cv2.error) as error:  # CvBridgeError is a TypeError
            self.get_logger().warning(f"Unreadable image: {error}", throttle_duration_sec=SILENCE_S)
            return
        overlay = self._bridge.cv2_to_imgmsg(
            draw_overlay(pixels, to_forecasts(predictions)), "bgr8"
        )
        overlay.header = image.header
        self._overlay.publish(overlay)

    def _decode(self, image: Image | CompressedImage) -> np.ndarray:
        pixels: np.ndarray | None
        if isinstance(image, Image):
            pixels = self._bridge.imgmsg_to_cv2(image, "bgr8")
        else:  # cv_bridge takes every compressed image for a colour one
            pixels = cv2.imdecode(np.frombuffer(image.data, np.uint8), cv2.IMREAD_COLOR)
        if pixels is None or not pixels.size:
            raise ValueError("it is empty, or neither JPEG nor PNG")
        return pixels

    def _report_problems(self) -> None:
        log = self.get_logger()
        if self._raw.silent and self._compressed.silent:
            log.warning(f"No images on {self._raw} or {self._compressed}", **SELDOM)
        elif self._predictions.silent:
            log.warning(f"No predictions on {self._predictions}", **SELDOM)
        elif min(self._unpaired) > self._settings.queue_size and len(self._latest_ns) == 2:
            lag = (self._latest_ns[IMAGES] - self._latest_ns[PREDICTIONS]) / NS_PER_S
            log.warning(
                f"Stamps do not pair: the latest image's is {lag:+.3f} s from the latest"
                " prediction's. The detector must copy each image's stamp; else raise `slop`",
                **SELDOM,
            )
