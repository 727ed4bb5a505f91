"""Heights and the ground, checked against textbook estimators and scenes that are known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from aol_ros.people.ranging.terrain import (
    FLOOR,
    SLOTS,
    STREET,
    UNKNOWN,
    GroundPrior,
    Terrain,
    ground_priors,
)

seeded = settings(max_examples=25, derandomize=True, deadline=None, database=None)
MEAN, ABOVE, EDGE_NOISE = 1.75, 1.2, 0.025
CROWD, OWN = 0.03 * MEAN, 0.05 * MEAN  # standard deviations of the heights
FLAT = GroundPrior(0, 0, 0, 0, 0)


def measure(people):
    """Where the feet of people given as x, y, height and drop would be at the mean height."""
    x, y, heights, drops = np.array(people, dtype=float).T
    scales = MEAN / heights  # about the camera, which leaves a box as it is
    return np.c_[x, y] * scales[:, None], (ABOVE + drops) * scales - ABOVE


def show(terrain, people, new=False, elapsed=0.1, slots=None, small=False):
    (points, drops), count = measure(people), len(people)
    slots = np.arange(count) if slots is None else np.array(slots)
    new, small, variances = (np.full(count, each) for each in (new, small, EDGE_NOISE**2))
    terrain.update(slots, new, small, points, drops, variances, ABOVE, elapsed)
    return terrain.estimate(slots, points)


def watch(terrain, people, frames, fps=10, slots=None):
    found = show(terrain, people, new=True, slots=slots)
    for _ in range(frames):
        terrain.predict(1 / fps, 0)
        found = show(terrain, people, elapsed=1 / fps, slots=slots)
    return found


def stranger(terrain, x):
    """The estimate for someone who has no slot."""
    return terrain.estimate(np.array([-1]), np.array([(x, 0.0)]))


def crowd(seed, count, drop=0.0, slope=0.0, deviation=0.04):
    rng = np.random.default_rng(seed)
    rows = rng.uniform((4, -3, MEAN - deviation), (15, 3, MEAN + deviation), (count, 3))
    return np.c_[rows, drop + slope * rows[:, 0]]


@seeded
@given(st.integers(0, 2**32), st.integers(1, 8))
def test_the_first_frame_gives_the_gaussian_process_posterior(seed, count):
    people = crowd(seed, count, drop=0.03, slope=0.003)
    found = show(Terrain([STREET], MEAN), people, new=True)

    points, measured = measure(people)
    ranges = np.hypot(*points.T)
    ground = STREET.offset**2 + (STREET.tilt**2 + STREET.slope**2) * points @ points.T
    ground += STREET.curvature**2 * points**2 @ points.T**2
    ground += np.diag((STREET.bumps * (1 + ranges / 10)) ** 2)
    height, ratio = CROWD**2 + OWN**2 * np.eye(count), ABOVE / MEAN
    inverse = np.linalg.inv(ground + ratio**2 * height + EDGE_NOISE**2 * np.eye(count))
    assert found.drops == pytest.approx(ground @ inverse @ measured)
    assert found.drop_deviations**2 == pytest.approx(np.diag(ground - ground @ inverse @ ground))
    assert MEAN * (1 - MEAN / found.heights) == pytest.approx(-ratio * height @ inverse @ measured)
    variances = np.diag(height - ratio**2 * height @ inverse @ height)
    assert found.height_deviations**2 == pytest.approx(variances)


def test_the_models_are_mixed_by_bayes_rule():
    ann, offsets = (6, 0, MEAN, 0.15), np.array([0.02, 0.3])
    terrain = Terrain([FLAT._replace(offset=each) for each in offsets], MEAN)
    found, (_, measured) = show(terrain, [ann], new=True), measure([ann])

    variances = offsets**2 + (ABOVE / MEAN) ** 2 * (CROWD**2 + OWN**2) + EDGE_NOISE**2
    outliers = 0.1 / (ABOVE / MEAN) ** 1.5  # more for feet that seem low, which may be a child's
    weights = norm.pdf(measured, scale=np.sqrt(variances)) + outliers * norm.pdf(0)
    gains = offsets**2 / variances
    mean = np.average(gains * measured, weights=weights)
    square = np.average((1 - gains) * offsets**2 + (gains * measured) ** 2, weights=weights)
    assert terrain.offset == pytest.approx(mean)
    assert terrain.drops(np.array([0]), np.array([(6.0, 0)])) == pytest.approx([mean])
    assert found.drop_deviations**2 == pytest.approx([square - mean**2])


@pytest.mark.parametrize("slope", [-0.02, 0.02])
def test_the_level_model_is_dropped_when_one_person_walks_on_a_slope(slope):
    terrain = Terrain([FLAT, FLAT._replace(slope=0.02)], MEAN)
    for x in range(4, 21):
        terrain.predict(0.5, 0)
        found = show(terrain, [(x, 0, MEAN, slope * x)], new=x == 4, elapsed=0.5)
    assert found.drops == pytest.approx([20 * slope], abs=0.02)


@pytest.mark.parametrize("fps", [2, 10, 30])
def test_two_seconds_count_as_four_more_measurements_at_any_frame_rate(fps):
    found = watch(Terrain([FLAT], MEAN), [(6, 0, 1.7, 0)], 2 * fps, fps)
    information = 1 / (CROWD**2 + OWN**2) + 5 * (ABOVE / MEAN / EDGE_NOISE) ** 2
    assert found.height_deviations == pytest.approx([information**-0.5], rel=0.04)


@pytest.mark.parametrize("height", [1.1, 1.6, 1.9])
def test_on_a_floor_children_and_adults_get_their_own_height(height):
    found = watch(Terrain([FLOOR], MEAN), [(6, 1, height, 0)], 20)
    assert found.heights == pytest.approx([height], abs=0.02)


@pytest.mark.parametrize(
    ("priors", "drop", "slope"), [([FLOOR, STREET], 0, 0.02), ([UNKNOWN], 0.5, -0.03)]
)
def test_a_crowd_shows_the_level_and_slope_of_the_ground(priors, drop, slope):
    terrain, people = Terrain(priors, MEAN), crowd(0, 16, drop, slope)
    found = watch(terrain, people, 20)
    _, _, heights, drops = people.T
    assert found.heights == pytest.approx(heights, abs=0.06)
    assert found.drops == pytest.approx(drops, abs=0.05)
    assert terrain.offset == pytest.approx(drop, abs=0.05)


@pytest.mark.parametrize("ground_change", [0, 1, 20])
def test_the_grounds_slope_is_forgotten_as_other_ground_comes_into_view(ground_change):
    terrain = Terrain([FLAT._replace(slope=0.02)], MEAN)
    show(terrain, crowd(0, SLOTS, slope=0.01), new=True)
    before = stranger(terrain, 10).drops
    terrain.predict(0, ground_change)
    assert before == pytest.approx([0.1], abs=0.02)
    assert stranger(terrain, 10).drops == pytest.approx(before * np.exp(-ground_change))


def test_in_time_the_ground_returns_to_its_prior_and_a_person_keeps_their_height():
    terrain, slots, points = Terrain([STREET], MEAN), np.arange(8), np.full((8, 2), 5.0)
    prior = terrain.estimate(slots, points)
    before = watch(terrain, crowd(0, 8, 0.05, 0.01), 10)
    terrain.predict(1e5, 0)
    after = terrain.estimate(slots, points)
    assert after.drops == pytest.approx(0)
    assert after.drop_deviations == pytest.approx(prior.drop_deviations)
    assert np.diff(1 / after.heights) == pytest.approx(np.diff(1 / before.heights))


def test_one_box_that_is_far_off_barely_changes_a_height():
    terrain = Terrain([FLOOR], MEAN)
    watch(terrain, [(6, 0, MEAN, 0)], 3, fps=2)
    assert show(terrain, [(6, 0, 2.4, 0)], elapsed=0.5).heights == pytest.approx([MEAN], abs=0.005)


@pytest.mark.parametrize(("new", "height"), [(False, 1.6), (True, 1.9)])
def test_a_slot_keeps_its_height_until_it_passes_to_someone_new(new, height):
    terrain = Terrain([FLOOR], MEAN)
    watch(terrain, [(6, 0, 1.6, 0)], 10)
    assert show(terrain, [(6, 0, 1.9, 0)], new).heights == pytest.approx([height], abs=0.06)


def test_someone_small_is_measured_at_once_and_moves_neither_the_ground_nor_the_crowd():
    terrain = Terrain([FLOOR, STREET], MEAN)
    found = show(terrain, [(6, 0, 1.1, 0)], new=True, small=True)
    assert found.heights == pytest.approx([1.1], abs=0.02)
    assert found.drops == pytest.approx([0], abs=0.02)
    assert stranger(terrain, 6).heights == pytest.approx([MEAN], abs=0.01)


def test_someone_without_a_slot_gets_the_crowds_height():
    terrain = Terrain([FLOOR], MEAN)
    assert stranger(terrain, 40).height_deviations == pytest.approx([np.hypot(CROWD, OWN)])
    found = show(terrain, crowd(0, SLOTS) + np.array([0, 0, 0.05, 0]), new=True)
    assert stranger(terrain, 40).heights == pytest.approx([found.heights.mean()], abs=0.01)
    assert stranger(terrain, 40).height_deviations > OWN > found.height_deviations.max()


@pytest.mark.parametrize(("camera_height", "share"), [(0.3, 0.25), (1.2, 1), (4, 1)])
def test_a_lower_camera_expects_smoother_ground(camera_height, share):
    floor, street = ground_priors(camera_height)
    assert floor == FLOOR
    assert street == pytest.approx(np.multiply(STREET, (share, 1, 1, 1, share)))


def test_without_the_cameras_height_the_ground_may_be_anywhere():
    assert ground_priors(None) == [UNKNOWN]


@seeded
@given(st.permutations(range(6)), st.permutations(range(SLOTS)), st.sampled_from([1, -1]))
def test_neither_peoples_order_nor_their_slots_nor_a_mirror_changes_an_estimate(order, slots, side):
    people = crowd(1, 6, slope=0.01, deviation=0.2)
    expected = watch(Terrain([FLOOR, STREET], MEAN), people, 2)
    changed = people[order] * (1, side, 1, 1)
    found = watch(Terrain([FLOOR, STREET], MEAN), changed, 2, slots=slots[:6])
    assert np.array(found) == pytest.approx(np.array(expected)[:, order])
