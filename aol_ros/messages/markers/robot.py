"""The robot, its cameras and the ground that they see, as markers."""

import numpy as np
from scipy.spatial.transform import Rotation
from visualization_msgs.msg import Marker

from aol_ros.display.colours import AMBER, GREY, SKY, WHITE
from aol_ros.display.robot_view import RobotView
from aol_ros.geometry.ground import Ground
from aol_ros.messages.markers.canvas import MarkerCanvas, rgba

BODY_M = (0.6, 0.6, 0.25)  # a token: the robot's own shape is not known
ARROW_M = (0.9, 0.1, 0.1)
FRUSTUM_M = 0.5
# From the apex, 0, to the four corners, and round them.
FRUSTUM_EDGES = [0, 1, 0, 2, 0, 3, 0, 4, 1, 2, 2, 3, 3, 4, 4, 1]


def draw_robot(canvas: MarkerCanvas, view: RobotView, ground: Ground, has_odometry: bool) -> None:
    up = ground.axes[:, 2]
    if view.robot:
        feet, heading = ground.lift(view.robot.origin), np.angle(view.robot.turn)
        turn = Rotation.from_matrix(ground.axes) * Rotation.from_rotvec((0, 0, heading))
        for number, (kind, size, height, colour) in enumerate(
            [(Marker.CYLINDER, BODY_M, 0.125, GREY), (Marker.ARROW, ARROW_M, 0.3, WHITE)]
        ):
            place, shade = (feet + height * up).tolist(), rgba(colour, 1)
            canvas.solid(("robot", number), kind, place, turn.as_quat().tolist(), size, shade)
        if not has_odometry:
            behind = ground.lift(view.robot.move(np.array([-0.9, 0]))).tolist()
            canvas.text(("robot", 2), "no odometry", behind, 0.3, rgba(AMBER, 1))
    for number, (place, corners, seen) in enumerate(view.cameras):
        frustum = np.vstack([place, place + FRUSTUM_M * corners])[FRUSTUM_EDGES]
        mast = np.array([place, (*place[:2], ground.level)])
        edges = np.vstack([frustum, mast]) @ ground.axes.T
        canvas.line(("camera", number), edges, 0.02, rgba(SKY, 1), Marker.LINE_LIST)
        # Under the grid and the ellipses, which say more.
        patch = ground.lift(seen) - 0.02 * up
        canvas.polygon(("camera_view", 2 * number), patch, rgba(SKY, 0.08))
        outline = np.vstack([patch, patch[0]])
        canvas.line(("camera_view", 2 * number + 1), outline, 0.04, rgba(SKY, 0.5))
