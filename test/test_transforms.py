import numpy as np
import pytest

from aol_ros.common.notices import Notice
from aol_ros.geometry.transforms import Transform, TransformBuffer

LEVEL = (0, 0, 0, 1)


def driving(seconds):
    """Along x at 2 m/s, turning left at 1 rad/s."""
    turn = (0, 0, np.sin(seconds / 2), np.cos(seconds / 2))
    return Transform(round(seconds * 1e9), "odom", "base", (2 * seconds, 0, 0), turn)


@pytest.fixture
def buffer():
    buffer = TransformBuffer()
    buffer.add(Transform(0, "base", "camera", (1, 0, 0), LEVEL, static=True))
    for seconds in np.arange(200, 211) / 10:
        buffer.add(driving(seconds))
    return buffer


@pytest.mark.parametrize("seconds", [20, 20.55, 21, 21.2])
def test_the_chain_is_read_at_the_stamp_or_a_little_past_the_last_transform(buffer, seconds):
    pose = buffer.lookup("odom", "camera", round(seconds * 1e9))
    assert pose[:2, 3] == pytest.approx((2 * seconds + np.cos(seconds), np.sin(seconds)))
    assert buffer.lookup("camera", "odom", round(seconds * 1e9)) @ pose == pytest.approx(np.eye(4))


@pytest.mark.parametrize(("target", "seconds"), [("odom", 19.9), ("odom", 21.4), ("map", 20.5)])
def test_what_tf_cannot_tell_is_not_guessed(buffer, target, seconds):
    assert buffer.lookup(target, "camera", round(seconds * 1e9)) is None


def test_a_late_transform_is_put_in_its_place_and_named():
    buffer = TransformBuffer()
    swerve = Transform(round(20.1e9), "odom", "base", (40.2, 1, 0), LEVEL)
    notices = [buffer.add(each) for each in (driving(20), driving(20.2), swerve)]
    assert notices == [None, None, Notice.TF_OUT_OF_ORDER]
    assert buffer.lookup("odom", "base", round(20.15e9))[1, 3] == pytest.approx(0.5)


def test_slow_odometry_is_extrapolated_until_its_next_transform_is_overdue():
    buffer = TransformBuffer()
    for seconds in (20, 21, 22):
        buffer.add(driving(seconds))
    assert buffer.lookup("odom", "base", round(23.2e9))[0, 3] == pytest.approx(46.4)
    assert buffer.lookup("odom", "base", round(23.3e9)) is None


def test_a_jump_back_forgets_the_moving_frames_and_keeps_the_fixed(buffer):
    assert buffer.add(driving(1)) is Notice.TF_JUMP_BACK
    assert buffer.lookup("odom", "camera", 20 * 10**9) is None
    assert buffer.lookup("odom", "camera", 10**9)[1, 3] == pytest.approx(np.sin(1))


def test_broken_transforms_and_loops_do_no_harm(buffer):
    buffer.add(Transform(21_100_000_000, "odom", "base", (np.nan, 0, 0), LEVEL))
    buffer.add(Transform(21_100_000_000, "odom", "base", (0, 0, 0), (0, 0, 0, 0)))
    buffer.add(Transform(0, "camera", "odom", (0, 0, 0), LEVEL, static=True))
    assert np.isfinite(buffer.lookup("odom", "camera", 21_100_000_000)).all()
