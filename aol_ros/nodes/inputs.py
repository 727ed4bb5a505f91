"""Subscriptions that connect to any publisher, and say so when nothing arrives."""

from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from time import monotonic
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import SubscriptionEventCallbacks
from std_msgs.msg import Header
from vision_msgs.msg import Detection2DArray

from aol_ros.recordings.message_types import DETECTION_TYPES
from aol_ros.recordings.messages import to_detections
from aol_ros.trajectory.detections import Detections

POLL_PERIOD_S = 0.25
SILENCE_S = 5.0
SELDOM = {"throttle_duration_sec": 60}  # for a warning about a state that may last


def every(node: Node, seconds: float, callback: Callable[[], None]) -> None:
    """A timer that also runs while simulated time stands still."""
    node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


class Input:
    """Reliable, so that nothing is lost, except while some publisher only offers best effort."""

    def __init__(
        self,
        node: Node,
        kind: type,
        topic: str,
        callback: Callable[[Any], None],
        *,
        depth: int = 10,
        wanted: Callable[[], bool] = lambda: True,
        alternatives: Sequence[str] = (),
    ) -> None:
        """A type among the `alternatives` is imported, and read, once it is published."""
        self._node, self._usual, self._name = node, kind, topic
        self._alternatives = alternatives
        self._callback, self._depth, self._wanted = callback, depth, wanted
        self._subscription: Any = None
        self._terms: tuple[type, ReliabilityPolicy] | None = None
        self._heard_at = monotonic()
        self.topic: str = node.resolve_topic_name(topic)
        self.publishers: list[Any] = []
        self._match_publishers()
        every(node, POLL_PERIOD_S, self._match_publishers)

    @property
    def silent(self) -> bool:
        return monotonic() - self._heard_at > SILENCE_S

    def __str__(self) -> str:
        types = ", ".join(publisher.topic_type for publisher in self.publishers)
        return f"{self.topic} (publishers: {len(self.publishers)}{types and ', of '}{types})"

    def _match_publishers(self) -> None:
        self.publishers = self._node.get_publishers_info_by_topic(self.topic)
        offered = {publisher.qos_profile.reliability for publisher in self.publishers}
        lossy = ReliabilityPolicy.BEST_EFFORT
        reliability = lossy if lossy in offered else ReliabilityPolicy.RELIABLE
        self._subscribe((self._published_kind(), reliability) if self._wanted() else None)

    def _published_kind(self) -> type:
        for name in (p.topic_type for p in self.publishers if p.topic_type in self._alternatives):
            try:
                return resolve_name(name.replace("/", "."))
            except (ImportError, AttributeError):
                log = self._node.get_logger()
                log.error(f"{self.topic} carries {name}, which is not installed here", **SELDOM)
        return self._usual

    def _subscribe(self, terms: tuple[type, ReliabilityPolicy] | None) -> None:
        if terms == self._terms:
            return
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription, self._terms = None, terms
        if terms is not None:
            self._subscription = self._node.create_subscription(
                terms[0],
                self._name,
                self._receive,
                QoSProfile(depth=self._depth, reliability=terms[1]),
                # rclpy would warn of a mismatch that the next poll mends.
                event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
            )

    def _receive(self, message: Any) -> None:
        self._heard_at = monotonic()
        self._callback(message)


def detections_input(node: Node, callback: Callable[[Detections, Header], None]) -> Input:
    def convert(message: Any) -> None:
        callback(to_detections(message), message.header)

    return Input(node, Detection2DArray, "detections", convert, alternatives=DETECTION_TYPES[1:])
