"""The predictor's topics in metres: for any planner, and for Nav2."""

from time import monotonic

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from aol_ros.common.clock import NS_PER_S
from aol_ros.messages.ground_predictions import GroundPredictionWriter
from aol_ros.messages.obstacles import to_cloud, to_grid
from aol_ros.msg import GroundPredictionArray
from aol_ros.nodes.support.lifecycle import ManagedNode
from aol_ros.obstacles.settings import ObstacleSettings
from aol_ros.obstacles.shapes import occupancy, outline_points
from aol_ros.people.positions import Positions
from aol_ros.people.settings import GroundSettings
from aol_ros.trajectory.forecasts import Forecasts

GRID_PERIOD_NS = NS_PER_S // 11  # costmaps are updated at 5 to 10 Hz
GRID_LIFETIME_S = 1.0


class GroundOutputs:
    def __init__(self, node: ManagedNode) -> None:
        self._node = node
        self._predictions = node.advertise(GroundPredictionArray, "ground_predictions")
        self._write = GroundPredictionWriter()
        self._cloud = node.advertise(PointCloud2, "forecast_cloud")
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._grid = node.advertise(OccupancyGrid, "forecast_grid", latched)
        self._grid_stamp_ns = 0
        self._corner = np.zeros(2)
        self._drawn_at: float | None = 0.0  # None while the grid is blank
        node.polls.append(self._expire_grid)

    @property
    def wanted(self) -> bool:
        return any(p.get_subscription_count() for p in (self._cloud, self._grid))

    def publish(self, positions: Positions, forecasts: Forecasts) -> None:
        ground, settings = positions.ground, self._node.settings[ObstacleSettings]
        header = Header(stamp=Time(nanoseconds=positions.stamp_ns).to_msg(), frame_id=ground.frame)
        self._predictions.publish(self._write(forecasts, ground, header))
        # An empty cloud is sent too, for the collision monitor stops the robot without one.
        if self._cloud.get_subscription_count():
            points = outline_points(positions.points, forecasts, settings)
            self._cloud.publish(to_cloud(points, ground, header))
        due = abs(positions.stamp_ns - self._grid_stamp_ns) >= GRID_PERIOD_NS
        # Nav2 takes a grid to lie in its frame's x and y.
        if due and not ground.optical and self._grid.get_subscription_count():
            cells, self._corner = occupancy(forecasts, ground.centre, settings)
            self._grid.publish(to_grid(cells, self._corner, ground.level, settings, header))
            self._grid_stamp_ns, self._drawn_at = positions.stamp_ns, monotonic()

    def _expire_grid(self) -> None:
        """Nav2 keeps a grid for ever, and its costmap is not ready until it has had one."""
        if self._drawn_at is None:
            return
        if not self._node.active or monotonic() - self._drawn_at > GRID_LIFETIME_S:
            frame = self._node.settings[GroundSettings].fixed_frame.lstrip("/")
            header = Header(stamp=self._node.get_clock().now().to_msg(), frame_id=frame)
            settings = self._node.settings[ObstacleSettings]
            blank = np.zeros((settings.grid_cells,) * 2, dtype=np.int8)
            self._grid.publish(to_grid(blank, self._corner, 0.0, settings, header))
            self._drawn_at = None
