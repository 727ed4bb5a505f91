"""Plays a bag at real speed into the nodes, each its own process, and keeps what they publish."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ament_index_python import get_package_share_directory
from rclpy.node import Node
from sensor_msgs.msg import Image
from tqdm import tqdm

from aol_ros.common.clock import stamp_ns
from aol_ros.live.harness import harnesses
from aol_ros.live.processes import AOL
from aol_ros.messages.images import to_pixels
from aol_ros.messages.predictions import to_forecasts
from aol_ros.msg import ActionArray, PredictionArray
from aol_ros.people.frames import Frame
from aol_ros.recordings.mp4 import Mp4Writer
from aol_ros.trajectory.forecasts import Forecasts

# The topic that each node subscribes to last, which shows that it is ready. `features` and
# `visualizer` subscribe only once their output has a subscriber.
READY = {
    "predictor": "detections",
    "camera_motion": "image/compressed",
    "features": "image/compressed",
    "action": "people",
    "visualizer": "image/compressed",
}
DRAIN_S = 1.0


class OutputRecorder:
    def __init__(self, node: Node, video: Mp4Writer) -> None:
        self._video = video
        self.forecasts: dict[int, Forecasts] = {}
        node.create_subscription(PredictionArray, "predictions", self._on_predictions, 100)
        self.labels: Counter[str] = Counter()
        node.create_subscription(ActionArray, "actions", self._on_actions, 100)
        node.create_subscription(Image, "overlay", self._on_overlay, 30)

    def _on_actions(self, message: ActionArray) -> None:
        self.labels.update(action.label for action in message.actions)

    def _on_predictions(self, message: PredictionArray) -> None:
        self.forecasts[stamp_ns(message)] = to_forecasts(message)

    def _on_overlay(self, message: Image) -> None:
        self._video.write(to_pixels(message), stamp_ns(message))


def run_live(
    bag: Path, frames: Sequence[Frame], video: Mp4Writer, nodes: Sequence[str], rviz: bool
) -> tuple[list[tuple[Frame, Forecasts]], Counter[str]]:
    """The frames that were answered with their answers, and how often each label was given."""
    with (
        harnesses("live") as (harness,),
        tqdm(total=len(frames), desc="Playing", unit="frame") as bar,
    ):
        recorder = OutputRecorder(harness.node, video)
        for name in nodes:
            harness.start_node(name, use_sim_time="true")
        if rviz:
            config = Path(get_package_share_directory("aol_ros"), "config", "aol.rviz")
            harness.start("rviz2", "-d", str(config), use_sim_time="true")
        harness.wait(lambda: all(harness.is_listening(name, READY[name]) for name in nodes))
        harness.start(*AOL, "play", str(bag), "--wait-for", "predictor", "visualizer")
        while not harness.last_has_ended:
            harness.spin(0.2)
            bar.update(len(recorder.forecasts) - bar.n)
        harness.spin(DRAIN_S)

    answers = ((frame, recorder.forecasts.get(frame.detections.stamp_ns)) for frame in frames)
    return [(frame, found) for frame, found in answers if found is not None], recorder.labels
