"""The cost grid's contours as markers, for RViz paints all low costs in much the same blue."""

import numpy as np
from nav_msgs.msg import OccupancyGrid
from visualization_msgs.msg import Marker

from aol_ros.display.contours import contours
from aol_ros.messages.markers.canvas import MarkerCanvas, rgba

LEVELS = {25: (255, 130, 90), 50: (230, 90, 210), 75: (70, 70, 255)}  # blue to red, as RViz's
RAISED_M = 0.04


def draw_costs(canvas: MarkerCanvas, grid: OccupancyGrid) -> None:
    info, corner = grid.info, grid.info.origin.position
    if not 0 < len(grid.data) == info.width * info.height:
        return
    cells = np.asarray(grid.data, dtype=np.int8).reshape(info.height, info.width)
    for (level, colour), sides in zip(LEVELS.items(), contours(cells, list(LEVELS)), strict=True):
        if len(sides):
            ends = np.pad(info.resolution * sides.reshape(-1, 2), [(0, 0), (0, 1)])
            places = ends + np.array([corner.x, corner.y, corner.z + RAISED_M])
            canvas.line(("costs", level), places, 0.045, rgba(colour, 0.9), Marker.LINE_LIST)
