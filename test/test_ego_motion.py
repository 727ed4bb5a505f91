"""The camera's velocity, and odometry jumps, from poses whose motion is known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aol_ros.geometry.ego_motion import CameraPose, EgoMotion

seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)
STEP_S = 0.125


def pose(place, yaw=0.0):
    return CameraPose(np.eye(3), 1.2, place, np.exp(1j * yaw))


def drive(errors, shares, velocity=1.0, origin=0j):
    """Drives steadily while the odometry gains one error per frame. Each person seems to move by
    their share of that error. Returns the jumps found and the final velocity."""
    motion, jumps = EgoMotion(), []
    for frame, error in enumerate([0, 0, *errors]):
        origin += velocity * STEP_S + error
        motion.update(frame * STEP_S, pose(origin))
        jumps.append(motion.odometry_jump(error * np.array(shares, dtype=complex)))
    return jumps[2:], motion.velocity


def test_the_velocity_is_the_last_displacement_over_its_time():
    motion = EgoMotion()
    for now, place, velocity in [(3, 5 + 5j, 0), (3.5, 6 + 5j, 2), (3.75, 6 + 4j, -4j)]:
        motion.update(now, pose(place))
        motion.odometry_jump(np.zeros(0))
        assert motion.velocity == pytest.approx(velocity)


@pytest.mark.parametrize(
    ("place", "yaw", "change"),
    [(0, 3, 0), (9 + 12j, 3, 1), (0, 3 + np.pi / 3, 1), (3j, -3, 0.2 + 2 * np.sin(np.pi - 3))],
)
def test_the_ground_in_view_changes_with_distance_and_with_turning(place, yaw, change):
    motion = EgoMotion()
    assert motion.update(0, pose(100, 3)) == 0
    assert motion.update(1, pose(100 + place, yaw)) == pytest.approx(change)


@seeded
@given(
    st.complex_numbers(min_magnitude=0.1, max_magnitude=50),
    st.complex_numbers(max_magnitude=20),
    st.complex_numbers(max_magnitude=1e4),
)
def test_a_jump_that_most_people_share_is_found_and_is_not_velocity(jump, velocity, origin):
    jumps, found = drive([0, jump], [1, 0.9, -5], velocity, origin)
    assert jumps == pytest.approx([0, jump])
    assert found == pytest.approx(velocity, abs=1e-6)


@pytest.mark.parametrize(
    ("error", "shares"),
    [
        pytest.param(0.5, [], id="nobody in view"),
        pytest.param(0.5, [0, 0, 5], id="most people stay"),
        pytest.param(0.5, [1j, 1j], id="people move at right angles to it"),
        pytest.param(0.09, [1, 1], id="within 3 cm of an acceleration of 4 m/s^2"),
    ],
)
def test_any_other_change_of_pace_is_real_motion(error, shares):
    assert drive([error], shares) == ([0], pytest.approx(1 + error / STEP_S))


def test_a_jump_that_goes_on_for_more_than_600_ms_is_real_motion():
    jumps, velocity = drive([0.5] * 6, [1, 1])
    assert jumps == pytest.approx([0.5, 0.5, 0.5, 0.5, 0, 0])
    assert velocity == pytest.approx(1 + 0.5 / STEP_S)
