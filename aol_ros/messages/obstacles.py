"""The cloud and the grid as ROS messages."""

from array import array

import numpy as np
from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from aol_ros.geometry.ground import Ground
from aol_ros.obstacles.settings import ObstacleSettings

CLOUD_FIELDS = ("x", "y", "z", "time")
CLOUD_HEIGHT_M = 0.3  # within the band that Nav2's collision monitor reads by default


def to_cloud(points: np.ndarray, ground: Ground, header: Header) -> PointCloud2:
    """From rows of x and y in the plane, and seconds ahead."""
    places = ground.lift(points[:, :2]) + CLOUD_HEIGHT_M * ground.axes[:, 2]
    rows = np.column_stack([places, points[:, 2]]).astype("<f4")
    return PointCloud2(
        header=header,
        height=1,
        width=len(rows),
        fields=[
            PointField(name=name, offset=4 * index, datatype=PointField.FLOAT32, count=1)
            for index, name in enumerate(CLOUD_FIELDS)
        ],
        point_step=4 * len(CLOUD_FIELDS),
        row_step=rows.nbytes,
        data=array("B", rows.tobytes()),
        is_dense=True,
    )


def to_grid(
    cells: np.ndarray, corner: np.ndarray, level: float, settings: ObstacleSettings, header: Header
) -> OccupancyGrid:
    grid = OccupancyGrid(header=header, data=array("b", cells.tobytes()))
    info, origin = grid.info, grid.info.origin.position
    info.map_load_time, info.resolution = header.stamp, settings.grid_resolution
    info.height, info.width = cells.shape
    (origin.x, origin.y), origin.z = corner.tolist(), level
    return grid
