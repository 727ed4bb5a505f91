import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2

from aol_ros.trajectory.uncertainty import Calibration, difficulty

seeded = settings(max_examples=20, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 2**32)
STEPS = np.arange(-15, 1)


def difficulty_of(path, velocities, least=0.001, age=15):
    """For one path of 16 complex points, and the moving lines' velocities along it."""
    window = np.column_stack([path.real, path.imag, -age < STEPS])
    lines = np.r_[0, velocities].astype(complex).view(float).reshape(-1, 1, 2)
    return difficulty(window[None], lines, np.array([least]))[0]


def calibrated(*misses, calibration=None, start=0):
    """After scoring one array of misses (n, 2) for each step ahead, mixed, over one second."""
    calibration = calibration or Calibration(len(misses))
    steps = np.repeat(range(len(misses)), [len(each) for each in misses])
    order = np.random.default_rng(0).permutation(len(steps))
    for frame, rows in enumerate(np.array_split(order, 10)):
        calibration.score(steps[rows], np.vstack(misses)[rows], start + frame / 10)
    return calibration


def matrices(calibration):
    return calibration.covariances(np.ones(1))[0][:, [[0, 1], [1, 2]]]


def coverage(matrix, misses):
    return np.mean((misses @ np.linalg.inv(matrix) * misses).sum(axis=1) < chi2.ppf(0.9, 2))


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


@seeded
@given(seeds, st.floats(0.1, 100), st.floats(-2, 2), st.integers(1, 30))
def test_each_steps_ellipse_holds_nine_in_ten_new_misses_whatever_their_tails(
    seed, scale, shear, freedom
):
    misses = np.random.default_rng(seed).standard_t(freedom, (5, 6000, 2))
    misses = misses @ [[scale, shear * scale], [0, scale]] * np.arange(1, 6)[:, None, None]
    fitted = matrices(calibrated(*misses[:, :1500]))
    shares = [coverage(*each) for each in zip(fitted, misses[:, 1500:], strict=True)]
    assert shares == pytest.approx([0.905] * 5, abs=0.045)


def test_round_gaussian_misses_give_their_own_covariance_times_the_difficulty_squared():
    found = calibrated(3 * gaussian(0)).covariances(np.array([1, 0.5]))[:, 0]
    assert found[0] == pytest.approx([9, 0, 9], abs=1)
    assert found[1] == pytest.approx(found[0] / 4)


@seeded
@given(seeds, st.floats(-np.pi, np.pi), st.floats(0.1, 100))
def test_turning_and_scaling_the_misses_does_the_same_to_the_ellipse(seed, angle, scale):
    change = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    misses = gaussian(seed) * (3, 1)
    before, after = matrices(calibrated(misses)), matrices(calibrated(misses @ change.T))
    assert before[0, 0, 0] > 4 * before[0, 1, 1]
    assert after == pytest.approx(change @ before @ change.T, abs=1e-5 * scale**2)


def test_a_few_id_switches_hardly_change_the_ellipse():
    misses = gaussian(0)
    misses[::300] = (40, 0)
    assert matrices(calibrated(misses))[0] == pytest.approx(np.eye(2), abs=0.25)


@pytest.mark.parametrize("miss", [(0, 0), (1, 1)])
def test_misses_that_are_all_alike_still_give_an_ellipse_with_an_area(miss):
    assert np.linalg.eigvalsh(matrices(calibrated(np.full((1500, 2), miss)))).min() > 1e-6


@pytest.mark.parametrize(("start", "count"), [(100, 700), (1, 2000)])
def test_old_misses_are_forgotten_with_time_or_when_enough_new_ones_come(start, count):
    wide = calibrated(10 * gaussian(0))
    narrow = calibrated(gaussian(1, count), calibration=wide, start=start)
    assert matrices(narrow)[0] == pytest.approx(np.eye(2), abs=0.2)


def test_a_resumed_calibration_holds_the_same_misses_without_seeing_them_again():
    resumed = Calibration(1)
    resumed.resume(calibrated(5 * gaussian(0, 2500)).learned())
    assert coverage(matrices(resumed)[0], 5 * gaussian(1)) == pytest.approx(0.91, abs=0.03)
