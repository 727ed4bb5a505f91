"""Plays a bag, with /clock, where `ros2 bag` is not installed."""

from collections.abc import Collection
from contextlib import suppress
from time import monotonic, sleep
from typing import Any

from rclpy.duration import Duration
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node, NodeNameNonExistentError
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from aol_ros.common.clock import NS_PER_S
from aol_ros.common.errors import InputError
from aol_ros.nodes.support.subscriber import message_class
from aol_ros.recordings.bags.reader import Bag
from aol_ros.recordings.bags.storage.base import Connection

CLOCK_PERIOD_S = 0.025
SETTLE_S = 0.5  # for the subscriber's side of discovery, and its other topics
DISCOVERY_S = 3.5  # other subscribers may be found only at their next announcement, 3 s later
QUEUE_DEPTH = 100


class Player(Node):
    """Publishes reliably, which suits every subscriber."""

    def __init__(self, bag: Bag) -> None:
        super().__init__("player")
        self._bag = bag
        self._topics: dict[str, Any] = {}
        for connection in bag.connections:
            if connection.topic not in (*self._topics, "/clock"):
                self._advertise(connection)
        if not self._topics:
            raise InputError(f"{bag.path}: none of its message types is installed")
        self._clock_publisher = self.create_publisher(Clock, "/clock", 1)
        self._told_at = 0.0

    def wait_for_listeners(self, nodes: Collection[str], seconds: float) -> None:
        """For these nodes, or else for any: they are slow to start, and would miss the first."""
        deadline = monotonic() + seconds
        while monotonic() < deadline:
            listening = self._listeners()
            if listening and listening.issuperset(nodes):
                break
            sleep(0.05)
        sleep(SETTLE_S if nodes else DISCOVERY_S)

    def play(self, rate: float) -> None:
        started = None
        for connection, stamp_ns, data in self._bag.messages(list(self._topics)):
            started = started or monotonic()  # finding the first message may take time
            due = started + (stamp_ns - self._bag.start_ns) / NS_PER_S / rate
            while (ahead := due - monotonic()) > 0:
                self._tell_time(stamp_ns - int(ahead * rate * NS_PER_S))
                sleep(min(ahead, CLOCK_PERIOD_S))
            self._tell_time(stamp_ns)
            self._topics[connection.topic].publish(data)

    def flush(self) -> None:
        for publisher in self._topics.values():
            publisher.wait_for_all_acked(Duration(seconds=1))

    def _listeners(self) -> set[str]:
        """The names of the nodes that the bag reaches, directly or through other nodes."""
        topics = [publisher.topic_name for publisher in self._topics.values()]
        reached: set[tuple[str, str]] = set()
        while topics:
            listeners = self.get_subscriptions_info_by_topic(topics.pop())
            for node in {(each.node_name, each.node_namespace) for each in listeners} - reached:
                reached.add(node)
                if node[1].startswith("/"):  # else it has a placeholder, until it is discovered
                    with suppress(NodeNameNonExistentError):  # it has just left
                        topics += dict(self.get_publisher_names_and_types_by_node(*node))
        return {name for name, _ in reached}

    def _tell_time(self, stamp_ns: int) -> None:
        if monotonic() - self._told_at >= CLOCK_PERIOD_S:
            self._clock_publisher.publish(Clock(clock=Time(nanoseconds=stamp_ns).to_msg()))
            self._told_at = monotonic()

    def _advertise(self, connection: Connection) -> None:
        if (kind := message_class(connection.msgtype)) is None:
            self.get_logger().warning(f"Skipping {connection.topic}: no type {connection.msgtype}")
            return
        # Bags from before Foxy, and some converted ones, do not say which topics were latched.
        latched = connection.topic.endswith("tf_static") or any(
            each.latched for each in self._bag.connections if each.topic == connection.topic
        )
        durability = DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE
        qos = QoSProfile(depth=QUEUE_DEPTH, durability=durability)
        try:
            self._topics[connection.topic] = self.create_publisher(kind, connection.topic, qos)
        except InvalidTopicNameException:
            self.get_logger().warning(f"Skipping {connection.topic}: not a name that ROS 2 allows")
