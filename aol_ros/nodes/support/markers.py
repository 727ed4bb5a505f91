"""Publishes the markers, and the frame in which RViz shows them, while someone subscribes."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from aol_ros.common.clock import NS_PER_S, stamp_ns
from aol_ros.display.robot_view import find_robot
from aol_ros.geometry.ground import Ground
from aol_ros.geometry.lens import Lens
from aol_ros.geometry.transforms import TransformBuffer
from aol_ros.messages.ground_predictions import to_ground_forecasts
from aol_ros.messages.markers.canvas import MarkerCanvas
from aol_ros.messages.markers.costs import draw_costs
from aol_ros.messages.markers.people import PeopleMarkers
from aol_ros.messages.markers.robot import draw_robot
from aol_ros.messages.markers.view_frame import to_view_frame
from aol_ros.messages.people import to_statures
from aol_ros.messages.predictions import to_header
from aol_ros.messages.sensors import to_lens, to_transforms
from aol_ros.messages.types import CAMERA_INFO, GROUND_PREDICTIONS, PEOPLE, TRANSFORMS
from aol_ros.nodes.support.lifecycle import ManagedNode
from aol_ros.nodes.support.subscriber import Subscriber
from aol_ros.people.cameras import MAX_CAMERAS

MARKER_PERIOD_NS = NS_PER_S // 11  # markers are slow to build, and the eye needs no more
GRID_LIFETIME_NS = NS_PER_S
LEVEL_STEP_M = 0.1  # the view's frame follows the ground's height in steps, for it is static


class MarkerPublisher:
    def __init__(self, node: ManagedNode, captions: Callable[[Any], Mapping[str, str]]) -> None:
        self._captions = captions
        self._canvas = MarkerCanvas()
        self._people = PeopleMarkers(self._canvas)
        self._transforms = TransformBuffer()
        self._lenses: dict[str, Lens] = {}  # by frame
        self._grid = OccupancyGrid()
        self._statures: dict[str, float] = {}
        self._has_odometry = True
        self._marked_ns = 0
        self._anchor: Ground | None = None

        self._markers = node.advertise(MarkerArray, "markers")
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._view_frame = node.advertise(TFMessage, "/tf_static", latched)
        watched = partial(Subscriber, node, wanted=self.is_watched)
        watched(GROUND_PREDICTIONS, "ground_predictions", self._mark)
        watched(PEOPLE, "people", self._on_people)
        on_demand = partial(watched, on_demand=True)
        on_tf, on_static = (partial(self._on_tf, static=static) for static in (False, True))
        self._on_demand = [
            on_demand(OccupancyGrid, "forecast_grid", self._on_grid, depth=1),
            on_demand(CAMERA_INFO, "camera_info", self._on_camera_info, depth=MAX_CAMERAS),
            on_demand(TRANSFORMS, "/tf_static", on_static, depth=100, latched=True),
            on_demand(TRANSFORMS, "/tf", on_tf, depth=1000),
        ]

    def is_watched(self) -> bool:
        return bool(self._markers.get_subscription_count())

    def _on_people(self, message: Any) -> None:
        self._statures, self._has_odometry = to_statures(message), message["has_odometry"][0]

    def _on_grid(self, message: OccupancyGrid) -> None:
        self._grid = message

    def _on_camera_info(self, message: Any) -> None:
        lens = to_lens(message, rectified=False)
        if lens and (lens.frame in self._lenses or len(self._lenses) < MAX_CAMERAS):
            self._lenses[lens.frame] = lens

    def _on_tf(self, message: Any, static: bool) -> None:
        for transform in to_transforms(message, static):
            self._transforms.add(transform)

    def _mark(self, message: Any) -> None:
        due = abs(stamp_ns(message) - self._marked_ns) >= MARKER_PERIOD_NS
        if not (due and self.is_watched()):
            return
        self._marked_ns, header = stamp_ns(message), to_header(message)
        for subscriber in self._on_demand:
            subscriber.catch_up()
        forecasts, ground = to_ground_forecasts(message)
        view = find_robot(self._transforms, list(self._lenses.values()), ground, self._marked_ns)
        if not forecasts.ids:  # only their feet tell the ground's height
            ground = replace(ground, level=view.level)
        self._place_view_frame(ground, header)
        draw_robot(self._canvas, view, ground, self._has_odometry)
        fresh = abs(self._marked_ns - stamp_ns(self._grid)) < GRID_LIFETIME_NS
        if fresh and self._grid.header.frame_id == ground.frame:
            draw_costs(self._canvas, self._grid)
        robot = view.robot.origin if view.robot else np.zeros(2)
        self._people.draw(forecasts, ground, robot, self._captions(message), self._statures)
        self._markers.publish(self._canvas.finish(header))

    def _place_view_frame(self, ground: Ground, header: Header) -> None:
        old = self._anchor
        if not old or old.frame != ground.frame or abs(old.level - ground.level) > LEVEL_STEP_M:
            self._view_frame.publish(to_view_frame(ground, header))
            self._anchor = ground
