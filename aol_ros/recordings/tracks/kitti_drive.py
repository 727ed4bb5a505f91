"""KITTI's calibration, and the car's poses from its GPS and IMU."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from aol_ros.common.errors import InputError
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.lens import Lens
from aol_ros.geometry.transforms import Transform
from aol_ros.recordings.shots import BASE, CAMERA, FIXED
from aol_ros.recordings.text import read_lines

IMU_HEIGHT_M = 0.93
EARTH_RADIUS_M = 6378137.0
# The tracking set's names for the matrices, and those of KITTI's other sets.
MATRICES = (
    ("P2",),
    ("R_rect", "R0_rect"),
    ("Tr_velo_cam", "Tr_velo_to_cam"),
    ("Tr_imu_velo", "Tr_imu_to_velo"),
)


class KittiDrive:
    """The left colour camera's calibration, and where the car was at each frame."""

    def __init__(self, oxts: Path, calibration: Path) -> None:
        with _reading(calibration, ", ".join(names[0] for names in MATRICES)) as lines:
            named = {name.rstrip(":"): values for name, *values in lines}
            projection, rectify, lidar, imu = (
                np.array(named.get(names[0]) or named[names[-1]], float).reshape(3, -1)
                for names in MATRICES
            )
            self._matrix = projection[:, :3]
            self.reference_to_camera = _pose(
                np.eye(3), np.linalg.solve(self._matrix, projection[:, 3])
            )
            chain = [self.reference_to_camera, _pose(rectify, 0)]
            chain += [_pose(each[:, :3], each[:, 3]) for each in (lidar, imu)]
            down = _pose(np.eye(3), np.array([0, 0, -IMU_HEIGHT_M]))
            self.mount = np.linalg.inv(np.linalg.multi_dot([*chain, down]))
        with _reading(oxts, "rows of latitude, longitude, altitude, roll, pitch, yaw") as lines:
            table = np.array([fields[:6] for fields in lines], float).reshape(len(lines), 6)
            if not np.isfinite(table).all():
                raise ValueError("a value is not finite")
            latitude, longitude = np.radians(table[:, :2]).T
            radius = EARTH_RADIUS_M * np.cos(latitude[0])  # Mercator's, true to scale at the start
            north = np.log(np.tan(np.pi / 4 + latitude / 2))
            places = np.column_stack([radius * longitude, radius * north, table[:, 2]])
        turns = Rotation.from_euler("xyz", table[:, 3:]).as_matrix()
        places += (0, 0, IMU_HEIGHT_M) - places[0]
        self.poses = [_pose(turn, place) @ down for turn, place in zip(turns, places, strict=True)]
        self.oxts = oxts

    def lens(self, size: ImageSize) -> Lens:
        return Lens(CAMERA, size, self._matrix)

    def transforms(self, index: int, stamp_ns: int) -> list[Transform]:
        if index >= len(self.poses):
            raise InputError(
                f"{self.oxts}: ends after {len(self.poses)} frames, before the tracks do"
            )
        mount = [Transform.of(stamp_ns, BASE, CAMERA, self.mount, static=True)] * (index == 0)
        return [*mount, Transform.of(stamp_ns, FIXED, BASE, self.poses[index])]


@contextmanager
def _reading(path: Path, expected: str) -> Iterator[list[list[str]]]:
    try:
        if not (rows := [line.split() for line in read_lines(path, expected) if line.strip()]):
            raise ValueError("is empty")
        yield rows
    except KeyError as error:
        raise InputError(f"{path}: has no {error.args[0]}; expected {expected}") from error
    except (ValueError, IndexError) as error:
        raise InputError(f"{path}: {str(error)[:80]}; expected {expected}") from error


def _pose(rotation: np.ndarray, translation: np.ndarray | float) -> np.ndarray:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation, translation
    return pose
