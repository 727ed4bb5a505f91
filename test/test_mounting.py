"""Where a sensor is, from TF trees that are whole or that lack a part."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from aol_ros.geometry.ground import Ground
from aol_ros.geometry.mounting import find_mounting, is_same_camera
from aol_ros.geometry.planar import PlanarPose
from aol_ros.geometry.transforms import Transform, TransformBuffer

seeded = settings(max_examples=25, derandomize=True, deadline=None, database=None)
OPTICAL = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])  # in a body frame


def at(x=0, y=0, z=0, yaw=0.0, pitch=0.0):
    """A positive pitch looks down."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_euler("yz", (pitch, yaw)).as_matrix(), (x, y, z)
    return matrix


ROBOT, CAMERA = at(10, 20, 3, yaw=2), at(0.3, -0.1, 1.2, yaw=0.5, pitch=0.2) @ OPTICAL
ODOMETRY, MOUNT = ("odom", "base_link", ROBOT), ("base_link", "camera", CAMERA)


def tree(*links):
    transforms = TransformBuffer()
    for link in links:
        transforms.add(Transform.of(0, *link, static=True))
    return transforms


def find(*links, frame="camera", optical=True, fixed="odom"):
    return find_mounting(tree(*links), frame, optical, 0, fixed, ("base_footprint", "base_link"))


def test_a_whole_tree_puts_the_camera_on_the_robot_and_the_ground_under_its_base():
    found = find(ODOMETRY, MOUNT)
    assert found.matrix == pytest.approx(CAMERA)
    assert found.camera_rotation == pytest.approx(CAMERA[:3, :3])
    assert found.placement == pytest.approx(ROBOT @ CAMERA)
    assert found.height == pytest.approx(1.2)
    assert found.below == pytest.approx((0.3 - 0.1j, 1))
    assert found.odometry == pytest.approx((10 + 20j, np.exp(2j)))
    assert (found.ground.frame, found.on_robot) == ("odom", True)
    assert (*found.ground.centre, found.ground.level) == pytest.approx((10, 20, 3))


def test_the_first_base_frame_that_tf_has_is_on_the_ground():
    links = ("odom", "base_footprint", ROBOT), ("base_footprint", "base_link", at(z=0.25))
    assert find(*links, MOUNT).height == pytest.approx(1.45)


def test_without_odometry_the_ground_is_in_the_base_frame():
    found = find(MOUNT)
    assert (found.odometry, found.ground) == (None, Ground("base_link"))
    assert found.placement == pytest.approx(CAMERA)


@pytest.mark.parametrize("parent", ["base_link", "odom"])
@pytest.mark.parametrize("z", [-0.5, 0, 0.04, 51])
def test_a_height_that_cannot_be_true_is_unknown_and_the_ground_is_a_metre_below(parent, z):
    found = find((parent, "camera", at(z=z) @ OPTICAL))
    assert found.height is None
    assert found.ground.level == pytest.approx(z - 1)


@seeded
@given(st.floats(-np.pi, np.pi), st.floats(-1, np.pi / 2))
@example(2, np.pi / 2)
def test_without_a_base_the_robot_is_below_the_sensor_and_faces_its_way(yaw, pitch):
    for optical, axes in [(True, OPTICAL), (False, np.eye(4))]:
        found = find(("odom", "camera", at(4, 5, 2, yaw, pitch) @ axes), optical=optical)
        assert found.odometry == pytest.approx((4 + 5j, np.exp(1j * yaw)))
        assert found.matrix == pytest.approx(at(z=2, pitch=pitch) @ axes, abs=1e-9)
        assert (found.height, found.ground.level) == pytest.approx((2, 0))


@pytest.mark.parametrize(("optical", "point"), [(True, (-2, 1, 6)), (False, (6, 2, -1))])
def test_without_tf_the_sensor_is_level_and_a_metre_above_the_ground(optical, point):
    found = find(optical=optical)
    assert (found.height, found.odometry, found.ground.frame) == (None, None, "camera")
    assert found.placement[:3, :3] @ point == pytest.approx((6, 2, -1))
    assert found.ground.lift(np.array([6, 2])) == pytest.approx(point)


def test_a_camera_that_is_the_fixed_frame_stands_still():
    found = find(ODOMETRY, MOUNT, fixed="camera")
    assert (found.odometry, found.ground) == (PlanarPose(), Ground("camera", True, -1))
    assert found.matrix == pytest.approx(OPTICAL)


@pytest.mark.parametrize(
    ("links", "frame", "level", "on_robot"),
    [
        ([ODOMETRY], "base_link", 3, True),
        ([], "base_link", 0, True),
        ([ODOMETRY], "odom", 0, True),
        ([], "odom", 0, False),
    ],
)
def test_points_in_the_base_or_the_fixed_frame_are_on_the_ground(links, frame, level, on_robot):
    found = find(*links, frame=frame, optical=False)
    assert (found.ground.level, found.on_robot) == (pytest.approx(level), on_robot)


@pytest.mark.parametrize("pitch", [-0.3, 0, 0.4])
def test_a_cameras_body_frame_is_not_taken_to_look_at_the_sky(pitch):
    body = at(z=1, yaw=1, pitch=pitch)
    found = find(("base_link", "camera", body))
    assert found.camera_rotation == pytest.approx((body @ OPTICAL)[:3, :3])


@pytest.mark.parametrize(
    ("link", "same"),
    [
        pytest.param(("camera", "other", at(0.01)), True, id="another name"),
        pytest.param(("other", "camera", OPTICAL), True, id="its body frame"),
        pytest.param(("camera", "other", at(0.05)), False, id="the other half of a stereo pair"),
        pytest.param(("camera", "other", at(pitch=0.1)), False, id="looking elsewhere"),
        pytest.param(("base_link", "other", at()), False, id="not connected"),
    ],
)
def test_another_frame_is_the_same_camera_only_at_the_same_place_and_heading(link, same):
    assert is_same_camera(tree(link), "camera", "other", 0) == same
