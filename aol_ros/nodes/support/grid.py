"""Publishes the cost grid at a costmap's rate, and blanks it when the forecasts stop."""

from time import monotonic

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import DurabilityPolicy, QoSProfile

from aol_ros.common.clock import NS_PER_S
from aol_ros.geometry.ground import Ground
from aol_ros.messages.obstacles import to_grid
from aol_ros.nodes.support.lifecycle import ManagedNode
from aol_ros.obstacles.costs import cost_grid, place_grid
from aol_ros.obstacles.settings import ObstacleSettings
from aol_ros.people.settings import GroundSettings
from aol_ros.trajectory.forecasts import Forecasts

GRID_PERIOD_NS = NS_PER_S // 11  # costmaps are updated at 5 to 10 Hz
GRID_LIFETIME_S = 1.0


class GridPublisher:
    def __init__(self, node: ManagedNode, topic: str) -> None:
        self._node = node
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        # Before Kilted, a costmap looks for a relative topic in its own namespace. With the grid
        # there too, one Nav2 file suits every release, and a robot in any namespace.
        topics = topic, f"local_costmap/{topic}"
        self._publishers = [node.advertise(OccupancyGrid, name, latched) for name in topics]
        self._grid_stamp_ns = 0
        self._corner = place_grid(None, (0, 0), node.settings[ObstacleSettings])
        self._drawn_at: float | None = 0.0  # None while the grid is blank
        node.add_periodic_task(self._expire_grid)

    @property
    def wanted(self) -> bool:
        return any(publisher.get_subscription_count() for publisher in self._publishers)

    def publish(self, stamp_ns: int, ground: Ground, forecasts: Forecasts) -> None:
        settings = self._node.settings[ObstacleSettings]
        # A second answer for the same stamp has used both the boxes and the depth.
        due = not 0 < abs(stamp_ns - self._grid_stamp_ns) < GRID_PERIOD_NS
        # Nav2 takes a grid to lie in its frame's x and y.
        if due and not ground.optical and self.wanted:
            self._corner = place_grid(self._corner, ground.centre, settings)
            self._send(cost_grid(forecasts, self._corner, settings), ground, stamp_ns)
            self._grid_stamp_ns, self._drawn_at = stamp_ns, monotonic()

    def _expire_grid(self) -> None:
        """Nav2 keeps a grid for ever, and its costmap is not ready until it has had one."""
        if self._drawn_at is None:
            return
        if not self._node.active or monotonic() - self._drawn_at > GRID_LIFETIME_S:
            frame = self._node.settings[GroundSettings].fixed_frame.lstrip("/")
            now_ns = self._node.get_clock().now().nanoseconds
            cells = self._node.settings[ObstacleSettings].grid_cells
            self._send(np.zeros((cells, cells), dtype=np.int8), Ground(frame), now_ns)
            self._drawn_at = None

    def _send(self, cells: np.ndarray, ground: Ground, stamp_ns: int) -> None:
        grid = to_grid(cells, self._corner, self._node.settings[ObstacleSettings], ground, stamp_ns)
        for publisher in self._publishers:
            publisher.publish(grid)
