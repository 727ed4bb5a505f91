"""The `predictor` node: detections in; tracked people, and forecasts in pixels and metres, out."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from time import monotonic
from typing import Any

import numpy as np
from sensor_msgs.msg import PointCloud2

from aol_ros.common.clock import stamp_ns
from aol_ros.messages.detections import DetectorMessage
from aol_ros.messages.ground_predictions import write_ground_predictions
from aol_ros.messages.obstacles import CLOUD, GRID, to_cloud
from aol_ros.messages.people import write_people
from aol_ros.messages.predictions import write_predictions, writer_of
from aol_ros.messages.sensors import to_calibration, to_camera_step, to_transforms
from aol_ros.messages.types import (
    CAMERA_INFO,
    CAMERA_MOTION,
    DETECTIONS,
    DETECTIONS_3D,
    GROUND_PREDICTIONS,
    PEOPLE,
    PREDICTIONS,
    TRANSFORMS,
    WITH_BOXES,
    YOLO,
    ZED,
)
from aol_ros.msg import GroundPredictionArray, PersonArray, PredictionArray
from aol_ros.nodes.support.detector import NoticeCheck
from aol_ros.nodes.support.diagnostics import Health
from aol_ros.nodes.support.grid import GridPublisher
from aol_ros.nodes.support.image_topics import ImageProbe
from aol_ros.nodes.support.lifecycle import ManagedNode
from aol_ros.nodes.support.subscriber import DETECTIONS_DEPTH, Subscriber
from aol_ros.nodes.support.training import BackgroundTraining
from aol_ros.obstacles.cloud import outline_points
from aol_ros.obstacles.settings import ObstacleSettings
from aol_ros.people.detections import Detections
from aol_ros.people.frames import Frame
from aol_ros.people.people import People
from aol_ros.people.settings import CameraSettings, DetectorSettings, GroundSettings
from aol_ros.pipeline import InMetres, InPixels, Pipeline, Result
from aol_ros.trajectory.forecaster import load_forecasters
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.settings import ForecasterSettings


class PredictorNode:
    def __init__(self, node: ManagedNode) -> None:
        self._node, settings = node, node.settings
        self._pipeline = pipeline = Pipeline(
            load_forecasters(settings[ForecasterSettings]),
            settings[DetectorSettings],
            settings[GroundSettings],
            settings[CameraSettings].size,
        )
        self._training = BackgroundTraining(node, pipeline.forecasters)
        for kind in (PREDICTIONS, GROUND_PREDICTIONS, PEOPLE, CLOUD, GRID):
            writer_of(kind)  # takes a moment, which the first message must not
        self._latencies: deque[float] = deque(maxlen=100)

        self._people = node.advertise(PersonArray, "people")
        self._predictions = node.advertise(PredictionArray, "predictions")
        self._ground_predictions = node.advertise(GroundPredictionArray, "ground_predictions")
        self._cloud = node.advertise(PointCloud2, "forecast_cloud")
        self._grid = GridPublisher(node, "forecast_grid")

        # These four never wake the node. They are read when detections need them.
        on_demand = partial(Subscriber, node, on_demand=True)
        self._camera_info = on_demand(
            CAMERA_INFO, "camera_info", self._on_camera_info, depth=5, changes_only=True
        )
        self._motion = on_demand(CAMERA_MOTION, "camera_motion", self._on_camera_motion, depth=30)
        self._tf_static = on_demand(
            TRANSFORMS, "/tf_static", partial(self._on_tf, static=True), depth=100, latched=True
        )
        self._tf = on_demand(TRANSFORMS, "/tf", partial(self._on_tf, static=False), depth=1000)
        ImageProbe(node, pipeline.add, lambda: pipeline.perception.cameras.stated_sizes.copy())
        queued = partial(Subscriber, node, depth=DETECTIONS_DEPTH)
        # DDS refuses one topic with two types, so a topic that is given twice is read once.
        self._one_topic = len({*map(node.resolve_topic_name, ("detections", "detections_3d"))}) == 1
        self._with_positions = False  # whether the latest message of `detections` had them too
        self._detections_3d = queued(
            DETECTIONS_3D,
            "detections_3d",
            self._on_detections_3d,
            alternatives=[YOLO, ZED],
            wanted=lambda: not self._one_topic,
        )
        self._detections = queued(
            DETECTIONS, "detections", self._on_detections, alternatives=WITH_BOXES
        )

        node.on_parameters_changed(
            lambda: pipeline.perception.apply_settings(
                settings[DetectorSettings], settings[GroundSettings]
            )
        )
        node.add_diagnostics(self._diagnose)
        node.add_diagnostics(NoticeCheck(node, pipeline))
        node.get_logger().info(f"Forecasting from {self._detections.topic}")

    def _on_detections(self, message: DetectorMessage) -> None:
        started = monotonic()
        if not self._pipeline.perception.cameras.size:
            self._camera_info.catch_up()
        self._motion.catch_up()
        found = [message.boxes(now_ns := self._now_ns)]
        self._with_positions = message.has_positions or (self._one_topic and message.kind == YOLO)
        if self._with_positions:
            self._read_geometry()
            found.append(message.points(now_ns))
        self._answer(message, found, started)

    def _on_detections_3d(self, message: DetectorMessage) -> None:
        self._read_geometry()
        self._answer(message, [message.points(self._now_ns)], monotonic())

    def _answer(self, message: DetectorMessage, found: list[Detections], started: float) -> None:
        watched = bool(self._predictions.get_subscription_count())
        for result in self._results(found, watched):
            if isinstance(result, InPixels):
                self._predictions.publish(
                    write_predictions(result.forecasts, stamp_ns(message), message.header.frame_id)
                )
            elif isinstance(result, InMetres):
                self._publish_metres(*result)
            elif isinstance(result, People) and self._people.get_subscription_count():
                self._people.publish(write_people(result))
            if isinstance(result, InPixels if watched else People):
                self._latencies.append(monotonic() - started)
            if isinstance(result, InPixels | Frame):
                self._read_geometry()  # only metres need it, so pixels do not wait for it
        self._pipeline.learn(train=False)
        subscribers = (self._detections, self._detections_3d)
        load = sum(each.load for each in subscribers if not each.silent)
        self._training.between_messages(started, load)

    def _results(self, found: list[Detections], pixels: bool) -> Iterator[Result]:
        """A message with boxes and positions gets one answer in metres, which has used both."""
        *boxes, last = found
        by_boxes: list[Result] = []
        for each in boxes:
            for result in self._pipeline.predict(each, pixels):
                if isinstance(result, InMetres):
                    by_boxes = [result]
                elif isinstance(result, InPixels):
                    yield result
            self._pipeline.learn(train=False)
        for result in self._pipeline.predict(last, pixels):
            if isinstance(result, InMetres):
                by_boxes = []
            elif isinstance(result, People):
                yield from by_boxes  # the positions were of no use
            yield result

    def _on_camera_info(self, message: Any) -> None:
        self._pipeline.add(to_calibration(message, self._node.settings[GroundSettings].rectified))

    def _on_camera_motion(self, message: Any) -> None:
        self._pipeline.add(to_camera_step(message))

    def _on_tf(self, message: Any, static: bool) -> None:
        for transform in to_transforms(message, static):
            self._pipeline.add(transform)

    def _read_geometry(self) -> None:
        for subscriber in (self._camera_info, self._tf_static, self._tf):
            subscriber.catch_up()

    def _publish_metres(self, people: People, forecasts: Forecasts) -> None:
        ground, now_ns = people.ground, people.stamp_ns
        assert ground
        # The cloud is first, and is sent even if empty: the collision monitor may stop the robot.
        if self._cloud.get_subscription_count():
            present = people.positions[people.located]
            points = outline_points(
                present, forecasts, self._node.settings[ObstacleSettings], ground
            )
            self._cloud.publish(to_cloud(points, ground, now_ns))
        if self._ground_predictions.get_subscription_count():
            self._ground_predictions.publish(write_ground_predictions(forecasts, ground, now_ns))
        self._grid.publish(now_ns, ground, forecasts)

    @property
    def _now_ns(self) -> int:
        return self._node.get_clock().now().nanoseconds

    def _diagnose(self, health: Health) -> None:
        perception = self._pipeline.perception
        cameras, camera = perception.cameras, perception.cameras.primary
        if self._latencies:
            median, worst = 1000 * np.quantile(self._latencies, (0.5, 1))
            health.values |= {"latency median [ms]": median, "latency worst [ms]": worst}
        has_3d = bool(self._detections_3d.publishers) and not self._detections_3d.silent
        has_3d = has_3d and not self._one_topic
        has_3d = has_3d or (self._with_positions and not self._detections.silent)
        source = "3D detections" if has_3d else "boxes" if camera.lens else "none"
        health.values["source of metres"] = source
        if self._detections.silent and not has_3d:
            health.warnings.append(f"No {DETECTIONS} on {self._detections}")
        elif cameras.size is None and camera.tracker.people_seen and self._camera_info.silent:
            health.warnings.append(
                f"Guessing the image's size from the boxes: none came on {self._camera_info},"
                " and image_width and image_height are not set"
            )
        if source == "none" and cameras.calibrated:
            known = ", ".join(f"'{each.lens.frame}'" for each in cameras.all if each.lens)
            health.warnings.append(
                f"No metres: the boxes are in frame '{camera.frame_id}', but camera_info is for"
                f" {known}. If that is the same camera, set ignore_frame_id"
            )
        elif source == "none" and (self._grid.wanted or self._cloud.get_subscription_count()):
            if self._camera_info.silent:
                health.warnings.append(f"No metres: no calibration on {self._camera_info}")
            elif cameras.size and camera.tracker.people_seen:
                health.warnings.append(f"No metres: {self._camera_info.topic} is not calibrated")
        if (lost := perception.robot.lost) is not None:
            fixed = perception.robot.settings.fixed_frame
            health.warnings.append(
                f"No TF from '{lost}' to '{fixed}' at the image's stamp:"
                f" forecasting in '{lost}', and learning nothing from that"
            )
