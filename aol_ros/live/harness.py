"""Nodes in processes of their own, fed and timed over DDS, for benchmarks."""

import os
import subprocess
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile
from time import monotonic
from typing import IO, Any

import psutil
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.publisher import Publisher

from aol_ros.common.errors import InputError
from aol_ros.common.sizes import ImageSize
from aol_ros.live.processes import AOL, child
from aol_ros.messages.types import typestore
from aol_ros.nodes.support.dds import keep_dds_local
from aol_ros.nodes.support.running import ros
from aol_ros.nodes.support.subscriber import message_class
from aol_ros.recordings.bags.writer import shot_messages
from aol_ros.recordings.shots import Shot

# Even these are kept in a namespace, so that a robot on this machine sees nothing.
SHARED = ("clock", "tf", "tf_static", "diagnostics")
RECORDED = ("camera_info", "detections", "image/compressed")
START_TIMEOUT_S = 120


class Harness:
    """The rest of the robot, towards the nodes in one namespace."""

    def __init__(self, name: str, stack: ExitStack, log: IO[str]) -> None:
        self.namespace = f"/aol_{os.getpid()}_{name}"
        self.node = Node("harness", namespace=self.namespace)
        stack.callback(self.node.destroy_node)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._stack, self._log = stack, log
        self._children: list[subprocess.Popen[bytes]] = []
        self._publishers: dict[str, Publisher] = {}
        self.health: dict[str, dict[str, str]] = {}  # the latest diagnostics of each node
        self.node.create_subscription(DiagnosticArray, "diagnostics", self._on_diagnostics, 10)

    def start(self, *command: str, **parameters: object) -> psutil.Process:
        options = ["--ros-args", "-r", f"__ns:={self.namespace}"]
        for name in SHARED + RECORDED:
            options += ["-r", f"/{name}:={self.namespace}/{name}"]
        for name, value in parameters.items():
            options += ["-p", f"{name}:={value}"]
        self._children.append(self._stack.enter_context(child(*command, *options, log=self._log)))
        return psutil.Process(self._children[-1].pid)

    def start_node(self, name: str, **parameters: object) -> psutil.Process:
        return self.start(*AOL, "node", name, **parameters)

    @property
    def last_has_ended(self) -> bool:
        return self._children[-1].poll() is not None

    def spin(self, seconds: float, until: Callable[[], object] = lambda: False) -> None:
        deadline = monotonic() + seconds
        while not until() and (left := deadline - monotonic()) > 0:
            self._executor.spin_once(timeout_sec=min(left, 0.05))
        if any(process.poll() for process in self._children):
            self._log.seek(0)
            raise InputError(
                f"a node stopped early. The nodes' output:\n{self._log.read().strip()}"
            )

    def wait(self, ready: Callable[[], object]) -> None:
        for _ in range(START_TIMEOUT_S):
            self.spin(1, ready)
            if ready():
                return
        raise InputError("the nodes cannot be reached over DDS; is the loopback interface up?")

    def wait_until_active(self, nodes: Collection[str]) -> None:
        """A node that starts itself is active by the time of its first report."""
        self.wait(lambda: all(node in self.health for node in nodes))

    def is_listening(self, node: str, topic: str) -> bool:
        listeners = self.node.get_subscriptions_info_by_topic(f"{self.namespace}/{topic}")
        return any(listener.node_name == node for listener in listeners)

    def send(self, messages: Mapping[str, tuple[str, bytes]]) -> None:
        for topic, (kind, data) in messages.items():
            if topic not in self._publishers:
                self._publishers[topic] = self.node.create_publisher(
                    message_class(kind), topic, 100
                )
            self._publishers[topic].publish(data)

    def _on_diagnostics(self, message: Any) -> None:
        for status in message.status:
            self.health[status.name.split("/")[-1]] = {v.key: v.value for v in status.values}


def serialised(shot: Shot, size: ImageSize) -> dict[str, tuple[str, bytes]]:
    """By topic, with each one's type. Sending these takes no time from the nodes."""
    return {
        topic[1:]: (each.__msgtype__, bytes(typestore().serialize_cdr(each, each.__msgtype__)))
        for topic, each in shot_messages(shot, size)
    }


@contextmanager
def harnesses(*names: str) -> Iterator[list[Harness]]:
    keep_dds_local()
    with ros(), TemporaryFile("w+") as log, ExitStack() as stack:
        yield [Harness(name, stack, log) for name in names]
