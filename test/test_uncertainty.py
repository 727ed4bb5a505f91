import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2

from aol_ros.trajectory.kinds import (
    CHANGING,
    MANNERS,
    NEW,
    RUNNING,
    STANDING,
    STEADY,
    WALKING,
    kinds_of,
)
from aol_ros.trajectory.uncertainty import Calibration, difficulty

seeded = settings(max_examples=20, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 2**32)
STEPS = np.arange(-15, 1)
STANDER, WALKER = (pace * len(MANNERS) + STEADY for pace in (STANDING, WALKING))


def difficulty_of(path, velocities, least=0.001, age=15):
    """For one path of 16 complex points, and the moving lines' velocities along it."""
    window = np.column_stack([path.real, path.imag, -age < STEPS])
    lines = np.r_[0, velocities].astype(complex).view(float).reshape(-1, 1, 2)
    return difficulty(window[None], lines, np.array([least]))[0]


def calibrated(misses, kind=WALKER, calibration=None, start=0, seconds=20):
    """After these misses (n, 2) under a unit covariance, one step ahead, each of 0.1 s of track."""
    calibration = calibration or Calibration(1)
    for frame, radii in enumerate(np.array_split((misses**2).sum(axis=1), 10 * seconds)):
        kinds, steps = np.full(len(radii), kind), np.zeros(len(radii), int)
        calibration.score(kinds, steps, radii, 0.1, start + frame / 10)
    return calibration


def variance(calibration, kind=WALKER):
    return calibration(np.ones((1, 1, 3)), np.array([kind]))[0, 0, 0]


def coverage(calibration, misses):
    return np.mean((misses**2).sum(axis=1) < variance(calibration) * chi2.ppf(0.9, 2))


def gaussian(seed, count=1500):
    return np.random.default_rng(seed).standard_normal((count, 2))


def test_a_steady_walk_is_as_difficult_as_its_speed_and_more_so_when_the_track_is_new():
    step, base = 0.03 + 0.04j, np.sqrt(0.003 * (0.05 / 2 + 0.001))
    assert difficulty_of(step * STEPS, [step] * 4) == pytest.approx((1 + 2 / 17) * base)
    # The window holds the first position until the track began, which is not a sudden start.
    assert difficulty_of(step * STEPS.clip(min=-2), [step] * 4, age=2) == pytest.approx(1.5 * base)


def test_lines_that_disagree_add_their_standard_deviation():
    expected = difficulty_of(0 * STEPS, [0] * 4, least=0.001 + 0.02)
    assert difficulty_of(0 * STEPS, [0.02, -0.02, 0.02j, -0.02j]) == pytest.approx(expected)


def test_a_recent_jolt_counts_more_than_an_old_one():
    smooth, old, recent = (difficulty_of(0.1 * (at == STEPS), [0] * 4) for at in (1, -9, -4))
    assert (old**2 - smooth**2) / (recent**2 - smooth**2) == pytest.approx(0.85**5)


@seeded
@given(seeds, st.floats(-np.pi, np.pi), st.complex_numbers(max_magnitude=100))
def test_difficulty_does_not_depend_on_the_frame(seed, angle, shift):
    path, velocities = np.split(gaussian(seed, 20) @ (1, 1j), [16])
    turn = np.exp(1j * angle)
    moved = difficulty_of(turn * path + shift, turn * velocities)
    assert moved == pytest.approx(difficulty_of(path, velocities))


@pytest.mark.parametrize(
    ("recent", "usual", "age", "pace", "manner"),
    [
        ((0.05, 0), (0, 0.02), 3, STANDING, STEADY),
        ((1.3, 0), (1.3, 0), 0.3, WALKING, NEW),
        ((1.3, 0), (1.2, 0.1), 3, WALKING, STEADY),
        ((1.0, 0), (0.4, 0), 3, WALKING, CHANGING),
        ((1.3, 0), (1.1, 0.6), 3, WALKING, CHANGING),
        ((0.1, 0), (0.8, 0), 3, STANDING, CHANGING),
        ((0, -4), (0, -3.8), 3, RUNNING, STEADY),
    ],
)
def test_people_are_sorted_by_their_pace_and_whether_it_changes(recent, usual, age, pace, manner):
    (kind,) = kinds_of(np.array([recent]), np.array([usual]), np.array([age]))
    assert divmod(kind, len(MANNERS)) == (pace, manner)


def test_before_any_outcome_a_covariance_stays_as_it_is():
    assert variance(calibrated(gaussian(0), kind=STANDER)) == pytest.approx(1, abs=1e-4)
    assert variance(Calibration(1)) == 1


@seeded
@given(seeds, st.floats(0.3, 4), st.integers(1, 30))
def test_the_ellipse_holds_nine_in_ten_new_misses_whatever_their_tails(seed, scale, freedom):
    misses = scale * np.random.default_rng(seed).standard_t(freedom, (6000, 2))
    assert coverage(calibrated(misses[:2000]), misses[2000:]) == pytest.approx(0.91, abs=0.04)


def test_those_who_stand_and_those_who_walk_each_get_their_own_scale():
    both = calibrated(0.3 * gaussian(1, 15000), STANDER, calibrated(3 * gaussian(0)), start=20)
    assert (variance(both, STANDER), variance(both)) == pytest.approx((0.09, 9), rel=0.25)


def test_a_few_id_switches_hardly_change_the_ellipse():
    misses = gaussian(0)
    misses[::300] = (400, 0)
    assert variance(calibrated(misses)) == pytest.approx(1, abs=0.15)


def test_perfect_forecasts_do_not_shrink_an_ellipse_to_nothing():
    assert variance(calibrated(np.zeros((15000, 2)))) > 0.04


def test_after_a_crowd_has_left_a_few_people_soon_set_the_scale():
    crowd = calibrated(0.5 * gaussian(0, 30000), seconds=60)
    calibrated(2 * gaussian(1, 400), calibration=crowd, start=60, seconds=20)
    assert coverage(crowd, 2 * gaussian(2)) > 0.75  # under the crowd's ellipse, 14% would be inside


def test_a_resumed_calibration_holds_the_same_misses_without_seeing_them_again():
    resumed = Calibration(1)
    resumed.resume(calibrated(5 * gaussian(0, 2500)).learned())
    assert coverage(resumed, 5 * gaussian(1)) == pytest.approx(0.9, abs=0.03)
