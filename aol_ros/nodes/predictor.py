"""The `predictor` node: detections in, forecasts in pixels and metres out."""

from collections import deque
from functools import partial
from time import monotonic
from typing import Any

import numpy as np

from aol_ros.messages import types
from aol_ros.messages.predictions import PredictionWriter, to_header
from aol_ros.messages.sensors import to_camera_step
from aol_ros.msg import PredictionArray
from aol_ros.nodes.support.detector import QUEUE_DEPTH, NoticeCheck, detections_input
from aol_ros.nodes.support.diagnostics import Health
from aol_ros.nodes.support.grid import GroundOutputs
from aol_ros.nodes.support.inputs import Input
from aol_ros.nodes.support.lifecycle import ManagedNode
from aol_ros.nodes.support.training import Learning
from aol_ros.people.positions import Positions
from aol_ros.people.settings import CameraSettings, DetectorSettings, GroundSettings
from aol_ros.recordings.feed import Feed
from aol_ros.trajectory.forecasts import Forecasts


class PredictorNode:
    def __init__(self, node: ManagedNode) -> None:
        self._node, settings = node, node.settings
        self._feed = feed = Feed(
            settings[DetectorSettings], settings[GroundSettings], settings[CameraSettings].size
        )
        self._learning = Learning(node)
        self._latencies: deque[float] = deque(maxlen=100)
        self._predictions = node.advertise(PredictionArray, "predictions")
        self._write = PredictionWriter()
        self._ground = GroundOutputs(node)

        moved, fixed = (partial(feed.add_transforms, static=s) for s in (False, True))
        aid = partial(Input, node, on_demand=True)
        self._camera_info = aid(types.CAMERA_INFO, "camera_info", feed.calibrate, depth=1)
        self._motion = aid(types.CAMERA_MOTION, "camera_motion", self._on_camera_motion, depth=30)
        self._geometry = [
            self._camera_info,
            aid(types.TRANSFORMS, "/tf_static", fixed, depth=100, latched=True),
            aid(types.TRANSFORMS, "/tf", moved, depth=1000),
        ]
        self._in_3d = Input(
            node,
            types.DETECTIONS_3D,
            "detections_3d",
            self._on_detections_3d,
            depth=QUEUE_DEPTH,
            alternatives=[types.YOLO],
        )
        self._detections = detections_input(node, self._on_detections)
        node.retunes.append(
            lambda: feed.retune(settings[DetectorSettings], settings[GroundSettings])
        )
        node.checks += [self._check, NoticeCheck(feed.notices, feed.intake, feed.intake_3d)]
        node.get_logger().info(f"Forecasting from {self._detections.topic}")

    def _on_detections(self, message: Any) -> None:
        started = monotonic()
        if not self._feed.size:
            self._camera_info.catch_up()
        self._motion.catch_up()
        frame = self._feed.frame(message, self._node.get_clock().now().nanoseconds)

        def publish(forecasts: Forecasts) -> None:
            self._predictions.publish(self._write(forecasts, to_header(message)))
            self._latencies.append(monotonic() - started)

        self._learning.forecasters["image"].step(frame, publish)
        if not (self._has_3d or self._feed.intake.skipped):
            self._catch_up_with_geometry()
            if positions := self._feed.locate(frame):
                self._forecast_on_ground(positions)
        self._learning.between_messages(self._detections.load + self._in_3d.load * self._has_3d)

    def _on_detections_3d(self, message: Any) -> None:
        self._catch_up_with_geometry()
        positions = self._feed.positions(message, self._node.get_clock().now().nanoseconds)
        if not self._feed.intake_3d.skipped:
            self._forecast_on_ground(positions)
        self._learning.between_messages(self._in_3d.load)

    def _forecast_on_ground(self, positions: Positions) -> None:
        self._learning.forecasters["ground"].step(
            positions, partial(self._ground.publish, positions)
        )

    def _on_camera_motion(self, message: Any) -> None:
        self._feed.motion.append(to_camera_step(message))

    def _catch_up_with_geometry(self) -> None:
        for topic in self._geometry:
            topic.catch_up()

    @property
    def _has_3d(self) -> bool:
        return bool(self._in_3d.publishers) and not self._in_3d.silent

    def _check(self, health: Health) -> None:
        feed = self._feed
        if self._latencies:
            median, worst = 1000 * np.quantile(self._latencies, (0.5, 1))
            health.values |= {"latency median [ms]": median, "latency worst [ms]": worst}
        source = "3D detections" if self._has_3d else "boxes" if feed.lens else "none"
        health.values["source of metres"] = source
        if self._detections.silent and not self._has_3d:
            health.warnings.append(f"No {types.DETECTIONS} on {self._detections}")
        elif feed.size is None and feed.intake.people_seen and self._camera_info.silent:
            health.warnings.append(
                f"Guessing the image's size from the boxes: none came on {self._camera_info},"
                " and image_width and image_height are not set"
            )
        if source == "none" and self._ground.wanted and self._camera_info.silent:
            health.warnings.append(f"No metres: no calibration on {self._camera_info}")
        elif source == "none" and self._ground.wanted and feed.size and feed.intake.people_seen:
            health.warnings.append(f"No metres: {self._camera_info.topic} is not calibrated")
        if feed.locator.lost is not None:
            fixed = feed.locator.settings.fixed_frame
            health.warnings.append(
                f"No TF from '{feed.locator.lost}' to '{fixed}' at the image's stamp:"
                " forecasting in the camera's frame, and learning nothing from that"
            )
