"""RViz's fixed frame, which lies on the ground of the forecasts whatever frame they are in.

Without TF they are in the camera's frame, where RViz would find no `odom` and show nothing. No
frame hangs from this one, so it connects nothing that the robot's own TF leaves apart.
"""

import numpy as np
from geometry_msgs.msg import TransformStamped
from scipy.spatial.transform import Rotation
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from aol_ros.geometry.ground import Ground

VIEW_FRAME = "aol_view"


def to_view_frame(ground: Ground, header: Header) -> TFMessage:
    link = TransformStamped(header=header, child_frame_id=VIEW_FRAME)
    shift, turn = link.transform.translation, link.transform.rotation
    shift.x, shift.y, shift.z = ground.lift(np.zeros(2)).tolist()
    turn.x, turn.y, turn.z, turn.w = Rotation.from_matrix(ground.axes).as_quat().tolist()
    return TFMessage(transforms=[link])
