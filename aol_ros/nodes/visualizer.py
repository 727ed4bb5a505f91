"""The `visualizer` node: each person's past, forecast and action, on the image and as markers."""

from functools import partial
from typing import Any

from message_filters import ApproximateTimeSynchronizer, SimpleFilter
from sensor_msgs.msg import Image

from aol_ros.common.clock import NS_PER_S, jumped_back, stamp_ns
from aol_ros.display.overlay import draw_overlay
from aol_ros.messages.actions import to_captions
from aol_ros.messages.predictions import to_forecasts
from aol_ros.msg import ActionArray, PredictionArray
from aol_ros.nodes.settings import VisualizerSettings
from aol_ros.nodes.support.diagnostics import Health
from aol_ros.nodes.support.image_topics import ImageMessage
from aol_ros.nodes.support.images import ImageSubscriber, to_image_message
from aol_ros.nodes.support.lifecycle import ManagedNode
from aol_ros.nodes.support.markers import MarkerPublisher
from aol_ros.nodes.support.subscriber import Subscriber

IMAGES, PREDICTIONS = 0, 1
LABEL_LIFETIME_NS = NS_PER_S


class VisualizerNode:
    def __init__(self, node: ManagedNode) -> None:
        self._node = node
        self._start_pairing()
        self._actions = ActionArray()

        self._overlay = node.advertise(Image, "overlay", 5)
        # It subscribes only while someone looks, for just receiving images is costly.
        markers, watched = MarkerPublisher(node, self._captions), self._is_watched
        Subscriber(
            node,
            ActionArray,
            "actions",
            self._on_actions,
            wanted=lambda: watched() or markers.is_watched(),
        )
        on_predictions = partial(self._add, PREDICTIONS)
        Subscriber(
            node, PredictionArray, "predictions", on_predictions, required=True, wanted=watched
        )
        self._images = ImageSubscriber(node, partial(self._add, IMAGES), watched)
        node.add_periodic_task(self._release_images)
        node.on_parameters_changed(self._start_pairing)
        node.add_diagnostics(self._diagnose)

    def _is_watched(self) -> bool:
        return bool(self._overlay.get_subscription_count())

    def _release_images(self) -> None:
        if self._latest_ns and not self._is_watched():
            self._start_pairing()

    def _on_actions(self, message: ActionArray) -> None:
        self._actions = message

    def _captions(self, message: Any) -> dict[str, str]:
        """Labels lag behind, and the picture does not wait for them."""
        fresh = abs(stamp_ns(message) - stamp_ns(self._actions)) < LABEL_LIFETIME_NS
        return to_captions(self._actions) if fresh else {}

    def _start_pairing(self) -> None:
        settings = self._node.settings[VisualizerSettings]
        self._filters = [SimpleFilter(), SimpleFilter()]
        self._latest_ns: dict[int, int] = {}
        self._unpaired = [0, 0]  # messages from each source since the last pair
        self._pairing = ApproximateTimeSynchronizer(
            self._filters, settings.queue_size, settings.slop
        )
        self._pairing.registerCallback(self._draw)

    def _add(self, source: int, message: Any) -> None:
        # A full queue evicts its oldest stamp, which after a bag loops is always the newcomer.
        if jumped_back((stamp_ns(message) - self._latest_ns.get(source, 0)) / NS_PER_S):
            self._start_pairing()
        self._latest_ns[source] = stamp_ns(message)
        self._unpaired[source] += 1
        self._filters[source].signalMessage(message)

    def _draw(self, image: ImageMessage, predictions: PredictionArray) -> None:
        self._unpaired = [0, 0]
        if (pixels := self._images.decode(image)) is None:
            return
        drawn = draw_overlay(pixels, to_forecasts(predictions), self._captions(image))
        self._overlay.publish(to_image_message(drawn, image.header))

    def _diagnose(self, health: Health) -> None:
        waited = min(self._unpaired) > self._node.settings[VisualizerSettings].queue_size
        if waited and len(self._latest_ns) == 2:
            lag = (self._latest_ns[IMAGES] - self._latest_ns[PREDICTIONS]) / NS_PER_S
            health.warnings.append(
                f"Stamps do not pair: the latest image's is {lag:+.3f} s from the latest"
                " prediction's. The detector must copy each image's stamp; else raise `slop`"
            )
