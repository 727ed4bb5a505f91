"""Plays a bag at real speed into the nodes, each its own process, and keeps what they publish."""

import os
import subprocess
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from time import monotonic
from typing import IO

import cv2
import rclpy
from cv_bridge import CvBridge
from rclpy.node import Node
from sensor_msgs.msg import Image
from tqdm import tqdm

from aol_ros.errors import InputError
from aol_ros.msg import ActionArray, PredictionArray
from aol_ros.nodes.conversions import to_forecasts
from aol_ros.nodes.processes import AOL, child, keep_dds_local
from aol_ros.nodes.running import ros
from aol_ros.recordings.messages import stamp_ns
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.frames import Frame

# The topic that each node subscribes to last, which shows that it is ready.
READY = {
    "predictor": "detections",
    "camera_motion": "image/compressed",
    "features": "image/compressed",
    "action": "features",
    "visualizer": "image/compressed",
}
RECORDED = ("camera_info", "clock", "detections", "image/compressed")
SHARED = ("tf", "tf_static", "diagnostics")
START_TIMEOUT_S = 120
DRAIN_S = 1.0


class Audience(Node):
    def __init__(self, namespace: str, video: cv2.VideoWriter) -> None:
        super().__init__("audience", namespace=namespace)
        self._video = video
        self.forecasts: dict[int, Forecasts] = {}
        self.create_subscription(PredictionArray, "predictions", self._on_predictions, 100)
        self.labels: Counter[str] = Counter()
        self.create_subscription(ActionArray, "actions", self._on_actions, 100)
        self.create_subscription(Image, "overlay", self._on_overlay, 30)

    def is_ready(self, node: str) -> bool:
        listeners = self.get_subscriptions_info_by_topic(f"{self.get_namespace()}/{READY[node]}")
        return any(listener.node_name == node for listener in listeners)

    def _on_actions(self, message: ActionArray) -> None:
        self.labels.update(action.label for action in message.actions)

    def _on_predictions(self, message: PredictionArray) -> None:
        self.forecasts[stamp_ns(message)] = to_forecasts(message)

    def _on_overlay(self, message: Image) -> None:
        self._video.write(CvBridge().imgmsg_to_cv2(message, "bgr8"))


def run_live(
    bag: Path, frames: Sequence[Frame], video: cv2.VideoWriter, nodes: Sequence[str]
) -> tuple[list[tuple[Frame, Forecasts]], Counter[str]]:
    """The frames that were answered with their answers, and how often each label was given."""
    keep_dds_local()
    # Even the clock and TF are kept in a namespace, so that a robot on this machine sees nothing.
    namespace = f"/aol_{os.getpid()}"
    options = ["--ros-args", "-r", f"__ns:={namespace}"]
    for name in RECORDED + SHARED:
        options += ["-r", f"/{name}:={namespace}/{name}"]

    with ros(), TemporaryFile("w+") as log, ExitStack() as stack:
        audience = Audience(namespace, video)
        stack.callback(audience.destroy_node)
        children = [
            stack.enter_context(
                child(*AOL, "node", name, *options, "-p", "use_sim_time:=true", log=log)
            )
            for name in nodes
        ]
        progress = stack.enter_context(tqdm(total=len(frames), desc="Playing", unit="frame"))

        def spin_until(done: Callable[[], bool], seconds: float = float("inf")) -> None:
            deadline = monotonic() + seconds
            while not done() and monotonic() < deadline:
                rclpy.spin_once(audience, timeout_sec=0.05)
                progress.update(len(audience.forecasts) - progress.n)
                _check(children, log)

        spin_until(lambda: all(map(audience.is_ready, nodes)), START_TIMEOUT_S)
        if not all(map(audience.is_ready, nodes)):
            raise InputError("the nodes cannot be reached over DDS; is the loopback interface up?")
        play = "play", str(bag), "--wait-for", "predictor", "visualizer"
        player = stack.enter_context(child(*AOL, *play, *options, log=log))
        children.append(player)
        spin_until(lambda: player.poll() is not None)
        spin_until(lambda: False, DRAIN_S)

    answers = ((frame, audience.forecasts.get(frame.detections.stamp_ns)) for frame in frames)
    return [(frame, found) for frame, found in answers if found is not None], audience.labels


def _check(children: Sequence["subprocess.Popen[bytes]"], log: IO[str]) -> None:
    if any(process.poll() for process in children):
        log.seek(0)
        raise InputError(f"a node stopped early. The nodes' output:\n{log.read().strip()}")
