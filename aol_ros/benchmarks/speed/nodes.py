"""Latency, start-up, idle load and image delivery of real nodes."""

import sys
from array import array
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from time import monotonic

import numpy as np
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from rclpy.serialization import serialize_message
from sensor_msgs.msg import Image, PointCloud2

from aol_ros.benchmarks.plaza import SIZE, plaza
from aol_ros.live.harness import Harness, harnesses, serialised
from aol_ros.live.playback import READY
from aol_ros.msg import GroundPredictionArray, PredictionArray

FPS = 30
WARM_UP_S, TURN_S, TURNS = 6, 3, 10
IDLE_S = 10
IMAGES = 300
ANSWERS = {
    "predictions": PredictionArray,
    "ground_predictions": GroundPredictionArray,
    "forecast_cloud": PointCloud2,
}
IN_METRES = ["ground_predictions", "forecast_cloud"]
PREDICTORS = {"learning": [*ANSWERS], "frozen": [*ANSWERS], "metres": IN_METRES}  # what is read


class TimedNode:
    """Something that answers detections, on these topics."""

    def __init__(self, harness: Harness, people: int, topics: Iterable[str]) -> None:
        self.harness = harness
        self._shots = plaza(people, FPS)
        self._answered_at: dict[str, list[float]] = {topic: [] for topic in topics}
        for topic, times in self._answered_at.items():
            harness.node.create_subscription(
                ANSWERS[topic], topic, lambda _, at=times: at.append(monotonic()), 100, raw=True
            )

    def first_answer(self) -> float:
        """When it came. This returns once every topic has had one."""

        def answered() -> bool:
            self.harness.send(serialised(next(self._shots), SIZE))
            self.harness.spin(0.05)
            return all(self._answered_at.values())

        self.harness.wait(answered)
        self.harness.spin(0.5)
        return min(times[0] for times in self._answered_at.values())

    def delays(self, seconds: float) -> np.ndarray:
        """(topics, messages) milliseconds from sending each to having the bytes of its answer."""
        ready = [serialised(shot, SIZE) for shot in islice(self._shots, round(seconds * FPS))]
        answers = self._answered_at.values()
        for times in answers:
            times.clear()
        sent_at, started = [], monotonic()
        for index, messages in enumerate(ready):
            # A camera's calibration and TF come a detector's delay before the boxes.
            detections = {"detections": messages.pop("detections")}
            self.harness.spin(started + (index + 0.7) / FPS - monotonic())
            self.harness.send(messages)
            self.harness.spin(started + (index + 1) / FPS - monotonic())
            sent_at.append(monotonic())
            self.harness.send(detections)
        count = len(sent_at)
        self.harness.spin(2, lambda: all(len(times) == count for times in answers))
        # After a message that was shed, the later ones count as that much later.
        late = [monotonic()] * count
        return 1000 * np.subtract([(times + late)[:count] for times in answers], sent_at)


def latencies(
    people: int, states: dict[str, Path]
) -> tuple[dict[str, dict[str, np.ndarray]], float, float]:
    """Each one's delays by topic, and the learning one's seconds to an answer and megabytes."""
    topics = PREDICTORS | {"echo": ["predictions"]}
    with harnesses(*topics) as each_ones:
        timed = [
            TimedNode(h, people, own) for h, own in zip(each_ones, topics.values(), strict=True)
        ]
        learning, frozen, metres, echo = each_ones
        started = monotonic()
        process = learning.start_node("predictor", state_file=states["learning"])
        start_up = timed[0].first_answer() - started
        frozen.start_node("predictor", state_file=states["frozen"], frozen="true")
        metres.start_node("predictor", state_file=states["metres"])
        echo.start(sys.executable, "-m", "aol_ros.benchmarks.speed.echo")
        for each in timed:
            each.first_answer()
            each.delays(WARM_UP_S)
        turns = [[each.delays(TURN_S) for each in timed] for _ in range(TURNS)]
        delays = {
            name: dict(zip(topics[name], np.hstack(own), strict=True))
            for name, own in zip(topics, zip(*turns, strict=True), strict=True)
        }
        return delays, start_up, process.memory_info().rss / 1e6


def idle_loads() -> dict[str, float]:
    """The share of a core that each node takes while nothing arrives."""
    with harnesses("idle") as (harness,):
        processes = {name: harness.start_node(name) for name in READY}
        harness.wait_until_active(processes)
        harness.spin(2)
        for process in processes.values():
            process.cpu_percent()
        harness.spin(IDLE_S)
        return {name: process.cpu_percent() / 100 for name, process in processes.items()}


def images_delivered(reliable: bool) -> int:
    """How many of IMAGES raw ones the worse off of two nodes gets from such a camera."""
    pixels = np.random.default_rng(0).bytes(3 * SIZE.width * SIZE.height)
    image = Image(**SIZE._asdict(), encoding="bgr8", step=3 * SIZE.width, data=array("B", pixels))
    data, nodes = serialize_message(image), ("camera_motion", "visualizer")
    with harnesses("images") as (harness,):
        qos = QoSProfile(depth=5) if reliable else qos_profile_sensor_data
        camera = harness.node.create_publisher(Image, "image", qos)
        harness.node.create_subscription(Image, "overlay", lambda _: None, 1)  # or it would idle
        for node in nodes:
            harness.start_node(node)
        harness.wait(lambda: camera.get_subscription_count() == len(nodes))
        harness.spin(1)
        started = monotonic()
        for index in range(IMAGES):
            harness.spin(started + index / FPS - monotonic())
            camera.publish(data)
        harness.spin(2.5)
        return min(int(harness.health[node].get("image received", 0)) for node in nodes)
