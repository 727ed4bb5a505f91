"""Where the robot and its cameras are among the forecasts, and what ground each sees."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aol_ros.geometry.ground import Ground
from aol_ros.geometry.lens import Lens
from aol_ros.geometry.mounting import Mounting, Reach, find_mounting
from aol_ros.geometry.planar import PlanarPose
from aol_ros.geometry.transforms import TransformBuffer
from aol_ros.people.settings import GroundSettings

RANGE_M = 15.0  # the view is drawn this far; people may be found further away
CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
POINTS_A_SIDE = 8
BORDER = np.linspace(CORNERS, np.roll(CORNERS, -1, axis=0), POINTS_A_SIDE, False, axis=1)


class CameraView(NamedTuple):
    """In the ground's axes: x, y and up."""

    place: np.ndarray  # (3,)
    corners: np.ndarray  # (4, 3) unit rays through the image's corners
    seen: np.ndarray  # (n, 2) the outline of the ground that is in the image


class RobotView(NamedTuple):
    """Only what TF connects to the forecasts."""

    robot: PlanarPose | None
    cameras: list[CameraView]
    level: float  # the height of the ground below them


def find_robot(
    transforms: TransformBuffer,
    lenses: Sequence[Lens],
    ground: Ground,
    stamp_ns: int,
    bases: Sequence[str] = GroundSettings.base_frames,
    range_m: float = RANGE_M,
) -> RobotView:
    def find(frame: str) -> Mounting | None:
        optical = ground.optical or frame != ground.frame
        found = find_mounting(transforms, frame, optical, stamp_ns, ground.frame, bases)
        connected = found.reach is not Reach.NOTHING and found.ground.frame == ground.frame
        return found if connected else None

    mounted = [(lens, mounting) for lens in lenses if (mounting := find(lens.frame))]
    cameras = [_camera(*each, range_m) for each in mounted]
    cameras = [camera for camera in cameras if np.isfinite(camera.seen).all()]
    # With 3D detections alone there is no camera, but TF may still have the robot's base.
    first = mounted[0][1] if mounted else find(ground.frame)
    if first and (mounted or first.on_robot):
        return RobotView(first.odometry, cameras, first.ground.level)
    return RobotView(None, [], ground.level)


def _camera(lens: Lens, mounting: Mounting, range_m: float) -> CameraView:
    place = mounting.placement[:3, 3]
    rotation = mounting._replace(matrix=mounting.placement).camera_rotation
    rays = lens.rays(BORDER.reshape(-1, 2) * np.array(lens.size, dtype=float)) @ rotation.T
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    # Each ray is followed until it meets the ground, or is `range_m` away.
    to_ground = max(place[2] - mounting.ground.level, 1e-3) / (-rays[:, 2]).clip(min=1e-9)
    to_range = range_m / np.linalg.norm(rays[:, :2], axis=1).clip(min=1e-6)
    seen = place[:2] + rays[:, :2] * np.minimum(to_ground, to_range)[:, None]
    return CameraView(place, rays[::POINTS_A_SIDE], seen)
