"""Positions and corrections from boxes, for people who stand or walk in full view."""

import numpy as np
import pytest
from helpers import seen
from hypothesis import example, given, settings
from hypothesis import strategies as st

from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.ego_motion import CameraPose
from aol_ros.geometry.lens import Lens
from aol_ros.people.ranging import Ranger
from aol_ros.people.terrain import FLOOR, STREET, GroundPrior

seeded = settings(max_examples=15, derandomize=True, deadline=None, database=None)
FOCAL, ABOVE, MEAN = 450, 1.2, 1.75
LENS = Lens("camera", ImageSize(640, 480), np.array([[FOCAL, 0, 320], [0, FOCAL, 240], [0, 0, 1]]))
LEVEL = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])  # from the optical frame to the base frame
ANY_LEVEL = GroundPrior(1e3, 0, 0, 0, 0)  # ground so uncertain that it tells nothing about heights
TIMES = np.arange(30) / 10


def box(offset, height):
    """The pinhole image of someone 0.6 m wide, whose toe is 0.15 m nearer than their centre."""
    scale, distance = FOCAL / offset.real, abs(offset)
    top, bottom = (ABOVE - height) * scale, ABOVE * scale * distance / (distance - 0.15)
    return 320 - offset.imag * scale, 240 + (top + bottom) / 2, 0.6 * scale, bottom - top


def step(ranger, now, camera=0j, heading=1 + 0j, height=MEAN, **people):
    """Ranges people at positions given as x + iy. Returns the results and the extrapolated mask."""
    boxes = {name: box((place - camera) / heading, height) for name, place in people.items()}
    with np.errstate(invalid="ignore"):  # a new person's prediction is NaN
        return ranger(now, seen(now, **boxes), LENS, CameraPose(LEVEL, ABOVE, camera, heading))


def paths(frames):
    """The first person's positions, and the same without the corrections, as x + iy."""
    rows = np.array([(found.points[0], found.corrections[0]) for found, _ in frames])
    points, corrections = (rows @ (1, 1j)).T
    return points, points - corrections


def test_people_of_the_mean_height_are_placed_exactly_from_the_first_frame():
    found, extrapolated = step(Ranger([FLOOR], MEAN), 0, 2 + 1j, 1j, ann=2 + 7j, bob=-1 + 13j)
    assert found.points == pytest.approx(np.array([(2, 7), (-1, 13)]))
    assert not found.corrections.any()
    assert not extrapolated.any()


def test_the_ranges_errors_are_the_edges_and_the_heights_scaled_by_the_range():
    found, _ = step(Ranger([ANY_LEVEL], MEAN), 0, ann=18)
    assert found.jitters == pytest.approx([18 * np.hypot(0.025, 1.5 * 18 / FOCAL) / MEAN])
    assert found.biases == pytest.approx([18 * np.hypot(0.03, 0.05)])


def test_nobody_is_placed_beyond_200_m():
    found, _ = step(Ranger([FLOOR], MEAN), 0, ann=800 + 100j)
    assert np.hypot(*found.points[0]) == pytest.approx(200)


def test_walking_is_not_corrected_away():
    ranger, truth = Ranger([FLOOR], MEAN), 9 - 2j + (0.8 + 0.9j) * TIMES
    _, walked = paths(step(ranger, t, t + 0j, ann=at) for t, at in zip(TIMES, truth, strict=True))
    assert walked == pytest.approx(truth, abs=0.02)


def test_a_better_height_moves_a_person_without_counting_as_walking():
    ranger = Ranger([FLOOR], MEAN)
    points, walked = paths(step(ranger, t, height=1.55, ann=12 + 2j) for t in TIMES)
    assert abs(points[-1] - points[0]) > 0.15
    assert points[-1] == pytest.approx(12 + 2j, rel=0.02)
    assert walked == pytest.approx(walked[0], abs=0.01)


def test_someone_whose_range_is_biased_does_not_creep_along_with_the_camera():
    ranger = Ranger([ANY_LEVEL], MEAN)
    points, walked = paths(step(ranger, t, t + 0j, height=1.9, ann=10) for t in TIMES)
    assert points[-1] - points[0] == pytest.approx((1 - MEAN / 1.9) * TIMES[-1], abs=0.05)
    assert walked == pytest.approx(walked[0], abs=0.02)


@seeded
@given(st.complex_numbers(min_magnitude=0.2, max_magnitude=50))
@example(-0.2j)  # nearly cancels the walker's step
def test_an_odometry_jump_moves_a_walker_without_counting_as_walking(jump):
    ranger, times = Ranger([FLOOR], MEAN), TIMES[:10]
    truth, shifts = 8 + 1.4j * times, jump * (times > 0.65)
    frames = zip(times, shifts, truth + shifts, strict=True)
    points, walked = paths(step(ranger, t, camera, ann=at) for t, camera, at in frames)
    assert points == pytest.approx(truth + shifts, abs=0.01)
    assert walked == pytest.approx(truth, abs=0.01)


@pytest.mark.parametrize(
    ("absence", "forget", "corrected"),
    [(1.4, False, True), (1.6, False, False), (0.1, True, False)],
)
def test_a_track_outlives_a_short_absence_but_not_a_change_of_frame(absence, forget, corrected):
    ranger = Ranger([FLOOR], MEAN)
    step(ranger, 0, height=1.55, ann=12)
    step(ranger, 0.05, bob=6)
    if forget:
        ranger.forget_places()
    found, _ = step(ranger, absence, height=1.55, ann=12)
    assert found.corrections.any() == corrected


@seeded
@given(st.complex_numbers(max_magnitude=1e4), st.floats(-np.pi, np.pi))
def test_moving_or_turning_the_fixed_frame_moves_the_positions_and_nothing_else(shift, angle):
    first, second = Ranger([FLOOR, STREET], MEAN), Ranger([FLOOR, STREET], MEAN)
    turn = np.exp(1j * angle)
    for t in TIMES[:6]:
        camera, heading, people = t + 0j, np.exp(0.2j * t), {"ann": 7 + 1j, "bob": 11 - 1.3j * t}
        moved = {name: shift + turn * place for name, place in people.items()}
        expected, _ = step(first, t, camera, heading, 1.6, **people)
        found, _ = step(second, t, shift + turn * camera, turn * heading, 1.6, **moved)
    assert found.points @ (1, 1j) - shift == pytest.approx(turn * (expected.points @ (1, 1j)))
    assert found.corrections @ (1, 1j) == pytest.approx(turn * (expected.corrections @ (1, 1j)))
    assert found.jitters == pytest.approx(expected.jitters)
    assert found.biases == pytest.approx(expected.biases)
