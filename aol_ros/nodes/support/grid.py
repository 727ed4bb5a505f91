"""Publishes the cost grid at a costmap's rate, and blanks it when the forecasts stop."""

from time import monotonic

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Header

from aol_ros.common.clock import NS_PER_S
from aol_ros.geometry.ground import Ground
from aol_ros.messages.obstacles import to_grid
from aol_ros.nodes.support.lifecycle import ManagedNode
from aol_ros.obstacles.settings import ObstacleSettings
from aol_ros.obstacles.shapes import occupancy
from aol_ros.people.settings import GroundSettings
from aol_ros.trajectory.forecasts import Forecasts

GRID_PERIOD_NS = NS_PER_S // 11  # costmaps are updated at 5 to 10 Hz
GRID_LIFETIME_S = 1.0


class GridPublisher:
    def __init__(self, node: ManagedNode, topic: str) -> None:
        self._node = node
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._grid = node.advertise(OccupancyGrid, topic, latched)
        self._grid_stamp_ns = 0
        self._corner = np.zeros(2)
        self._drawn_at: float | None = 0.0  # None while the grid is blank
        node.add_periodic_task(self._expire_grid)

    @property
    def wanted(self) -> bool:
        return bool(self._grid.get_subscription_count())

    def publish(self, stamp_ns: int, ground: Ground, forecasts: Forecasts, header: Header) -> None:
        settings = self._node.settings[ObstacleSettings]
        # A second answer for the same stamp has used both the boxes and the depth.
        due = not 0 < abs(stamp_ns - self._grid_stamp_ns) < GRID_PERIOD_NS
        # Nav2 takes a grid to lie in its frame's x and y.
        if due and not ground.optical and self.wanted:
            cells, self._corner = occupancy(forecasts, ground.centre, settings)
            self._grid.publish(to_grid(cells, self._corner, ground.level, settings, header))
            self._grid_stamp_ns, self._drawn_at = stamp_ns, monotonic()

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
