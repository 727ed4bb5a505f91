"""The cloud and the grid as ROS messages."""

from dataclasses import replace

import numpy as np
from sensor_msgs.msg import PointField

from aol_ros.geometry.ground import Ground
from aol_ros.messages.cdr.writing import header_fields, stamp_fields
from aol_ros.messages.predictions import writer_of
from aol_ros.obstacles.settings import ObstacleSettings

CLOUD, GRID = "sensor_msgs/msg/PointCloud2", "nav_msgs/msg/OccupancyGrid"
CLOUD_FIELDS = ("x", "y", "z", "time")
CLOUD_HEIGHT_M = 0.3  # within the band that Nav2's collision monitor reads by default
CLOUD_LAYOUT = {
    "fields.name": CLOUD_FIELDS,
    "fields.offset": range(0, 4 * len(CLOUD_FIELDS), 4),
    "fields.datatype": [PointField.FLOAT32] * len(CLOUD_FIELDS),
    "fields.count": [1] * len(CLOUD_FIELDS),
    "point_step": 4 * len(CLOUD_FIELDS),
    "height": 1,
    "is_bigendian": False,
    "is_dense": True,
}
ORIGIN_FIELDS = (
    *(f"info.origin.position.{axis}" for axis in "xyz"),
    *(f"info.origin.orientation.{axis}" for axis in "xyzw"),
)


def to_cloud(points: np.ndarray, ground: Ground, stamp_ns: int) -> bytes:
    """From rows of x and y in the plane, and seconds ahead."""
    rows = np.empty((len(points), len(CLOUD_FIELDS)), "<f4")
    rows[:, :3] = replace(ground, level=ground.level + CLOUD_HEIGHT_M).lift(points[:, :2])
    rows[:, 3] = points[:, 2]
    return writer_of(CLOUD)(
        header_fields(stamp_ns, ground.frame)
        | CLOUD_LAYOUT
        | {"width": len(rows), "row_step": rows.nbytes, "data": rows.tobytes()}
    )


def to_grid(
    cells: np.ndarray, corner: np.ndarray, settings: ObstacleSettings, ground: Ground, stamp_ns: int
) -> bytes:
    height, width = cells.shape
    return writer_of(GRID)(
        header_fields(stamp_ns, ground.frame)
        | stamp_fields("info.map_load_time", stamp_ns)
        | {"info.resolution": settings.grid_resolution, "info.height": height, "info.width": width}
        | dict(zip(ORIGIN_FIELDS, (*corner.tolist(), ground.level, 0, 0, 0, 1), strict=True))
        | {"data": cells.tobytes()}
    )
