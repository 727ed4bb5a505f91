"""The `visualizer` node: the image with each person's box, history, forecast and action."""

from functools import partial
from typing import Any

from cv_bridge import CvBridge
from message_filters import ApproximateTimeSynchronizer, SimpleFilter
from rclpy.node import Node
from sensor_msgs.msg import Image

from aol_ros.msg import ActionArray, PredictionArray
from aol_ros.nodes.action_messages import to_captions
from aol_ros.nodes.camera import Camera, Picture
from aol_ros.nodes.conversions import to_forecasts
from aol_ros.nodes.inputs import SELDOM, SILENCE_S, Input, every
from aol_ros.nodes.overlay import draw_overlay
from aol_ros.nodes.parameters import declare
from aol_ros.nodes.settings import ImageSettings, VisualizerSettings
from aol_ros.recordings.messages import stamp_ns
from aol_ros.trajectory.detections import NS_PER_S

IMAGES, PREDICTIONS = 0, 1
JUMP_BACK_NS = NS_PER_S // 2
LABEL_LIFETIME_NS = NS_PER_S


class Visualizer(Node):
    def __init__(self) -> None:
        super().__init__("visualizer")
        self._settings = declare(self, VisualizerSettings)
        self._bridge = CvBridge()
        self._unpaired = [0, 0]  # messages from each source since the last pair
        self._start_pairing()

        self._overlay = self.create_publisher(Image, "overlay", 5)
        on_image, on_predictions = partial(self._add, IMAGES), partial(self._add, PREDICTIONS)
        self._predictions = Input(self, PredictionArray, "predictions", on_predictions)
        self._camera = Camera(self, on_image, declare(self, ImageSettings).compressed)
        self._actions = ActionArray()
        Input(self, ActionArray, "actions", self._on_actions)
        every(self, SILENCE_S, self._report_problems)

    def _on_actions(self, message: ActionArray) -> None:
        self._actions = message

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

    def _draw(self, image: Picture, predictions: PredictionArray) -> None:
        self._unpaired = [0, 0]
        if not self._overlay.get_subscription_count():
            return
        if (pixels := self._camera.decode(image)) is None:
            return
        # Labels lag behind, and the picture does not wait for them.
        fresh = abs(stamp_ns(image) - stamp_ns(self._actions)) < LABEL_LIFETIME_NS
        captions = to_captions(self._actions) if fresh else {}
        drawn = draw_overlay(pixels, to_forecasts(predictions), captions)
        overlay = self._bridge.cv2_to_imgmsg(drawn, "bgr8")
        overlay.header = image.header
        self._overlay.publish(overlay)

    def _report_problems(self) -> None:
        log = self.get_logger()
        if self._camera.silent:
            log.warning(f"No images on {self._camera}", **SELDOM)
        elif self._predictions.silent:
            log.warning(f"No predictions on {self._predictions}", **SELDOM)
        elif min(self._unpaired) > self._settings.queue_size and len(self._latest_ns) == 2:
            lag = (self._latest_ns[IMAGES] - self._latest_ns[PREDICTIONS]) / NS_PER_S
            log.warning(
                f"Stamps do not pair: the latest image's is {lag:+.3f} s from the latest"
                " prediction's. The detector must copy each image's stamp; else raise `slop`",
                **SELDOM,
            )
