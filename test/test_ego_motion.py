"""Planar poses against matrices, and the robot's path from odometry whose faults are known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from aol_ros.geometry.ego_motion import EgoMotion
from aol_ros.geometry.planar import PlanarPose

seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)
STEP_S = 0.125
yaws = st.floats(-np.pi, np.pi)
poses = st.tuples(st.complex_numbers(max_magnitude=1e3), yaws)


def pose(place, yaw=0.0):
    return PlanarPose(complex(place), complex(np.exp(1j * yaw)))


def matrix(place, yaw, pitch=0.0):
    result = np.eye(4)
    result[:3, :3] = Rotation.from_euler("yz", (pitch, yaw)).as_matrix()
    result[:3, 3] = place.real, place.imag, 0.3
    return result


def near(expected):
    return pytest.approx(expected, abs=1e-6)


def judge(verdict):
    return lambda *_: verdict


def follow(odometry, verdict=True):
    """One pose per step, or None. Returns the motion and the steps at which it found a jump."""
    motion = EgoMotion()
    found = [motion.update(i * STEP_S, at, "odom", judge(verdict)) for i, at in enumerate(odometry)]
    return motion, np.flatnonzero(found).tolist()


def steady(steps, velocity=1.0):
    return [pose(velocity * STEP_S * i) for i in range(steps)]


@seeded
@given(poses, poses)
def test_poses_compose_and_invert_as_their_matrices_do(first, second):
    expected = np.linalg.inv(matrix(*first)) @ matrix(*second)
    found = pose(*first).inverse @ pose(*second)
    assert found.rotation == near(expected[:2, :2])
    assert found.origin == near(expected[:2, 3])


@seeded
@given(poses, st.floats(-1, 1))
def test_a_pose_keeps_a_transforms_place_and_heading_and_drops_its_pitch(planar, pitch):
    assert PlanarPose.of(matrix(*planar, pitch)) == near(pose(*planar))


@seeded
@given(poses)
def test_points_and_their_covariance_move_together(planar):
    points = np.array([(0, 0), (3, 1), (5, 4), (-1, 0.5)])
    expected = points @ matrix(*planar)[:2, :2].T + matrix(*planar)[:2, 3]
    assert pose(*planar).move(points) == near(expected)
    assert pose(*planar).turn_covariances(np.cov(points.T)) == near(np.cov(expected.T))


def test_the_velocity_is_the_last_displacement_over_its_time():
    motion = EgoMotion()
    for now, place, velocity in [(3, 5 + 5j, 0), (3.5, 6 + 5j, 2), (3.75, 6 + 4j, -4j)]:
        motion.update(now, pose(place), "odom", judge(False))
        assert (motion.pose, motion.fixed) == (pose(place), PlanarPose())
        assert motion.velocity == near(velocity)


def test_the_robot_is_expected_to_keep_its_velocity_and_to_keep_turning_past_180_degrees():
    motion, _ = follow([pose(1, 3.1), pose(1 + 0.1j, 3.2)])
    assert motion.expected(3.5 * STEP_S) == near(pose(1 + 0.35j, 3.45))


@seeded
@given(st.complex_numbers(min_magnitude=0.1, max_magnitude=50), yaws, poses)
def test_a_jump_that_people_confirm_moves_the_fixed_frame_and_not_the_robot(shift, yaw, start):
    path, jump = [pose(*start) @ each for each in steady(7, 2 + 1j)], pose(shift, yaw)
    moved = path[3] @ jump @ path[3].inverse
    motion, jumps = follow(path[:3] + [moved @ each for each in path[3:]])
    assert jumps == [3]
    assert motion.pose == near(path[-1])
    assert motion.fixed == near(moved.inverse)
    assert motion.velocity == near((2 + 1j) * np.exp(1j * start[1]))


def test_the_judge_is_shown_the_expected_pose_and_then_the_odometrys():
    (motion, _), shown = follow(steady(2)), []
    motion.update(2 * STEP_S, pose(1j), "odom", lambda *both: shown.extend(both))
    assert shown == [near(pose(2 * STEP_S)), near(pose(1j))]


@pytest.mark.parametrize(
    ("error", "yaw", "verdict", "jumped"),
    [
        pytest.param(0.09, 0, True, False, id="within 3 cm of an acceleration of 4 m/s^2"),
        pytest.param(0.1, 0, True, True, id="beyond that"),
        pytest.param(0, 0.05, True, False, id="within 0.02 rad of an acceleration of 2 rad/s^2"),
        pytest.param(0, 0.06, True, True, id="a sharper turn"),
        pytest.param(5, 0, False, False, id="people stay where they are"),
        pytest.param(0.7, 0, None, False, id="nobody in view"),
        pytest.param(0.8, 0, None, True, id="nobody in view, but impossible"),
    ],
)
def test_a_change_of_pace_is_real_unless_it_is_sudden_and_confirmed(error, yaw, verdict, jumped):
    motion, jumps = follow([*steady(2), pose(2 * STEP_S + error, yaw)], verdict)
    assert jumps == [2] * jumped
    assert motion.velocity == near(1 if jumped else 1 + error / STEP_S)


def test_a_robot_that_is_fast_from_the_start_has_not_jumped():
    motion, jumps = follow(steady(4, 30))
    assert (jumps, motion.velocity) == ([], near(30))


def test_a_jump_that_goes_on_for_more_than_600_ms_is_real_motion():
    motion, jumps = follow(steady(2) + [pose(STEP_S + (STEP_S + 0.5) * i) for i in range(1, 7)])
    assert jumps == [2, 3, 4, 5]
    assert motion.velocity == near(1 + 0.5 / STEP_S)


def test_without_odometry_the_robot_slows_to_a_stop_in_a_few_seconds():
    motion, _ = follow(steady(2) + [None] * 16)
    assert motion.velocity == near(np.exp(-1))
    # The integral of the velocity, to within a step's lag.
    assert motion.pose.shift - STEP_S == pytest.approx(2 * (1 - np.exp(-1)), rel=0.04)


@pytest.mark.parametrize(("gap", "frame"), [(3, "odom"), (0, "map")])
def test_the_path_goes_on_when_the_odometry_returns_or_changes_its_frame(gap, frame):
    motion, _ = follow(steady(2) + [None] * gap)
    now, elsewhere = (2 + gap) * STEP_S, pose(100j, 2)
    expected = motion.expected(now)
    assert motion.observed(now, elsewhere, frame) == expected
    for ahead in (0, 1):
        odometry = elsewhere @ pose(ahead * STEP_S)
        assert not motion.update(now + ahead * STEP_S, odometry, frame, judge(True))
        assert motion.pose == near(expected @ pose(ahead * STEP_S))


def test_after_a_pause_the_odometry_is_believed_and_the_velocity_is_forgotten():
    motion, _ = follow(steady(2))
    assert not motion.update(STEP_S + 2, pose(50j), "odom", judge(True))
    assert (motion.pose, motion.velocity) == (pose(50j), 0)
