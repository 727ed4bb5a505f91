"""The CPU that the default launch takes, with a camera, a crowd and Nav2 around it."""

from collections.abc import Iterator
from itertools import islice
from time import monotonic

import cv2
import numpy as np
import psutil
from nav_msgs.msg import OccupancyGrid
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image, PointCloud2

from aol_ros.benchmarks.plaza import SIZE, plaza
from aol_ros.benchmarks.speed.core import Timing
from aol_ros.common.clock import NS_PER_S, nanoseconds, stamp_ns
from aol_ros.live.harness import Harness, harnesses, serialised
from aol_ros.messages.cdr.writing import header_fields
from aol_ros.messages.predictions import writer_of
from aol_ros.messages.types import IMAGES
from aol_ros.msg import Action, ActionArray, CameraMotion
from aol_ros.nodes.settings import PARAMETERS
from aol_ros.nodes.support.images import reuse_image_memory
from aol_ros.recordings.shots import CAMERA

PEOPLE, FPS = 10, 30
WARM_UP_S, MEASURED_S, DRAIN_S = 10.0, 30.0, 0.5
LIMIT_PERCENT = 75
DETECTOR_DELAY = 0.5  # frames
SHAKE_PIXELS = 4
QUEUE_DEPTH = 5000  # on a busy machine, the answers are read only at the end
NODES = tuple(PARAMETERS)
OUTPUTS = {
    "forecast_cloud": PointCloud2,
    "forecast_grid": OccupancyGrid,
    "actions": ActionArray,
    "camera_motion": CameraMotion,
}


class LaunchLoad:
    """The camera, the detector and the planner."""

    def __init__(self, harness: Harness) -> None:
        reuse_image_memory()  # this process shares the cores with the nodes
        self._harness, self._shots, self._pictures = harness, plaza(PEOPLE, FPS), _pictures()
        self._camera = harness.node.create_publisher(Image, "image", 5)
        self.received: dict[str, list[bytes]] = {topic: [] for topic in OUTPUTS}
        for topic, kind in OUTPUTS.items():
            harness.node.create_subscription(
                kind, topic, self.received[topic].append, QUEUE_DEPTH, raw=True
            )

    def play(self, seconds: float) -> None:
        """Returns once the answers have stopped coming."""
        for earlier in self.received.values():
            earlier.clear()
        started = monotonic()
        for index, shot in enumerate(islice(self._shots, round(seconds * FPS))):
            messages = serialised(shot, SIZE)
            detections = {"detections": messages.pop("detections")}
            self._harness.spin(started + index / FPS - monotonic())
            self._camera.publish(_image(next(self._pictures), shot.detections.stamp_ns))
            self._harness.send(messages)
            self._harness.spin(started + (index + DETECTOR_DELAY) / FPS - monotonic())
            self._harness.send(detections)
        answers = None
        while answers != (answers := sum(map(len, self.received.values()))):
            self._harness.spin(DRAIN_S)


def launch() -> Iterator[Timing]:
    """Each node's share of a core, and then the work done, for shedding it would also be cheap."""
    with harnesses("launch") as (harness,):
        load = LaunchLoad(harness)
        processes = {name: harness.start_node(name) for name in NODES}
        harness.wait_until_active(processes)
        load.play(WARM_UP_S)
        before = _cpu_seconds(processes)
        load.play(MEASURED_S)
        # Per second of input, so that a sender that falls behind does not flatter the nodes.
        after = _cpu_seconds(processes)
        shares = {name: 100 * (after[name] - before[name]) / MEASURED_S for name in processes}
        for name, process in processes.items():
            failures = harness.health[name]["failures"]
            remark = f"{process.memory_info().rss / 1e6:.0f} MB, {failures} failures"
            yield Timing(f"launch: {name} / limit", shares[name], LIMIT_PERCENT, "%", remark)
        yield Timing("launch: all nodes / limit", sum(shares.values()), LIMIT_PERCENT, "%")
        yield from _work_done(load.received)


def _cpu_seconds(processes: dict[str, psutil.Process]) -> dict[str, float]:
    """Of all their threads, those of DDS included."""
    times = {name: process.cpu_times() for name, process in processes.items()}
    return {name: each.user + each.system for name, each in times.items()}


def _work_done(received: dict[str, list[bytes]]) -> Iterator[Timing]:
    frames, grids = round(MEASURED_S * FPS), f"{len(received['forecast_grid'])} grids"
    yield Timing("clouds / detections sent", len(received["forecast_cloud"]), frames, "", grids)
    answers, steps = (
        [deserialize_message(each, OUTPUTS[topic]) for each in received[topic]]
        for topic in ("actions", "camera_motion")
    )
    labels = [each.label for answer in answers for each in answer.actions]
    decided = f"{len(labels) - labels.count(Action.UNDECIDED)} of {len(labels)} labels decided"
    yield Timing("actions / detections sent", len(answers), frames, "", decided)
    known = sum(stamp_ns(step) - nanoseconds(step.start) for step in steps) / NS_PER_S
    yield Timing("camera motion known / played", known, MEASURED_S, "s", f"{len(steps)} steps")


def _pictures() -> Iterator[np.ndarray]:
    """A textured wall, seen by a camera that shakes."""
    rng = np.random.default_rng(0)
    coarse = rng.integers(256, size=(SIZE.height // 8, SIZE.width // 8, 3), dtype=np.uint8)
    wall = cv2.resize(coarse, (SIZE.width + SHAKE_PIXELS, SIZE.height + SHAKE_PIXELS))
    while True:
        left, top = rng.integers(SHAKE_PIXELS, size=2)
        yield wall[top : top + SIZE.height, left : left + SIZE.width]


def _image(pixels: np.ndarray, at_ns: int) -> bytes:
    layout = {"encoding": "bgr8", "is_bigendian": False, "step": 3 * SIZE.width}
    fields = header_fields(at_ns, CAMERA) | SIZE._asdict() | layout
    return writer_of(IMAGES[0])(fields | {"data": pixels.tobytes()})
