"""Heights and the ground, checked against textbook estimators and scenes that are known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from aol_ros.people.outlines import Outlines
from aol_ros.people.terrain import FLOOR, SLOTS, STREET, UNKNOWN, GroundPrior, Terrain

seeded = settings(max_examples=25, derandomize=True, deadline=None, database=None)
MEAN, ABOVE, EDGE_NOISE, TOE = 1.75, 1.2, 0.025, 0.1
CROWD, OWN = 0.03 * MEAN, 0.05 * MEAN  # standard deviations of the heights
FLAT = GroundPrior(0, 0, 0, 0, 0)


def outlines(*people):
    """Exact outlines of people given as x, y, height, and the ground's drop under them."""
    x, y, height, drop = np.array(people, dtype=float).T
    ranges, zeros = np.hypot(x, y), np.zeros(len(x))
    head, feet = (height - ABOVE - drop) / ranges, -(ABOVE + drop) / (ranges - TOE)
    uncut = np.zeros((4, len(x)), dtype=bool)
    return Outlines(head, feet, np.arctan2(y, x), 0.5 / ranges, uncut, zeros, zeros + TOE, 0.0)


def show(terrain, now, ground_change=0.0, **people):
    return terrain.update(now, ground_change, list(people), outlines(*people.values()), ABOVE)


def crowd(seed, count, drop=0.0, slope=0.0, deviation=0.04):
    rng = np.random.default_rng(seed)
    rows = rng.uniform((4, -3, MEAN - deviation), (15, 3, MEAN + deviation), (count, 3))
    return {f"p{seed}_{i}": (*row, drop + slope * row[0]) for i, row in enumerate(rows)}


def measure(*people):
    """The range, and the feet's depth below the plane, if everyone were of the mean height."""
    found = outlines(*people)
    # The ray to the head at the range is MEAN higher than the ray to the feet at the toe.
    ranges = (MEAN - TOE * found.feet) / (found.head - found.feet)
    return ranges, -found.feet * (ranges - TOE) - ABOVE


@seeded
@given(st.integers(0, 2**32), st.integers(1, 8))
def test_the_first_frame_gives_the_gaussian_process_posterior(seed, count):
    people = crowd(seed, count, drop=0.03, slope=0.003)
    found = show(Terrain([STREET], MEAN), 0, **people)

    ranges, measured = measure(*people.values())
    points = np.array([np.divide(each[:2], np.hypot(*each[:2])) for each in people.values()])
    points *= ranges[:, None]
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
    found, (_, measured) = show(terrain, 0, ann=ann), measure(ann)

    variances = offsets**2 + (ABOVE / MEAN) ** 2 * (CROWD**2 + OWN**2) + EDGE_NOISE**2
    weights = norm.pdf(measured, scale=np.sqrt(variances)) + 0.1 * norm.pdf(0)  # with outliers
    gains = offsets**2 / variances
    mean = np.average(gains * measured, weights=weights)
    square = np.average((1 - gains) * offsets**2 + (gains * measured) ** 2, weights=weights)
    assert terrain.offset == pytest.approx(mean)
    assert found.drop_deviations**2 == pytest.approx([square - mean**2])


def test_the_level_model_is_dropped_when_one_person_walks_down_a_slope():
    terrain = Terrain([FLAT, FLAT._replace(slope=0.02)], MEAN)
    for x in range(4, 21):
        found = show(terrain, x / 2, ann=(x, 0, MEAN, 0.02 * x))
    assert found.drops == pytest.approx([0.4], abs=0.02)


@pytest.mark.parametrize("fps", [2, 10, 30])
def test_two_seconds_count_as_four_more_measurements_at_any_frame_rate(fps):
    terrain = Terrain([FLAT], MEAN)
    for frame in range(2 * fps + 1):
        found = show(terrain, frame / fps, ann=(6, 0, 1.7, 0))
    information = 1 / (CROWD**2 + OWN**2) + 5 * (ABOVE / MEAN / EDGE_NOISE) ** 2
    assert found.height_deviations == pytest.approx([information**-0.5], rel=0.04)


@pytest.mark.parametrize("height", [1.1, 1.6, 1.9])
def test_on_a_floor_children_and_adults_get_their_own_height(height):
    terrain = Terrain([FLOOR], MEAN)
    for frame in range(20):
        found = show(terrain, frame / 10, ann=(6, 1, height, 0))
    assert found.heights == pytest.approx([height], abs=0.02)


@pytest.mark.parametrize(
    ("priors", "drop", "slope"), [([FLOOR, STREET], 0, 0.02), ([UNKNOWN], 0.5, -0.03)]
)
def test_a_crowd_shows_the_level_and_slope_of_the_ground(priors, drop, slope):
    terrain, people = Terrain(priors, MEAN), crowd(0, 16, drop, slope)
    for frame in range(20):
        found = show(terrain, frame / 10, **people)
    _, _, heights, drops = np.transpose(list(people.values()))
    assert found.heights == pytest.approx(heights, abs=0.06)
    assert found.drops == pytest.approx(drops, abs=0.05)
    assert terrain.offset == pytest.approx(drop, abs=0.05)


@pytest.mark.parametrize("ground_change", [0, 1, 20])
def test_the_grounds_slope_is_forgotten_as_other_ground_comes_into_view(ground_change):
    terrain = Terrain([FLAT._replace(slope=0.02)], MEAN)
    people = crowd(0, SLOTS, slope=0.01)
    show(terrain, 0, **people)
    # Ann finds no free slot, so she shows what the filter predicts without updating it.
    before = show(terrain, 0.01, ann=(10, 0, MEAN, 0)).drops
    after = show(terrain, 0.02, ground_change, ann=(10, 0, MEAN, 0)).drops
    assert before == pytest.approx([0.1], abs=0.02)
    assert after == pytest.approx(before * np.exp(-ground_change), abs=1e-5)


def test_one_box_that_is_far_off_barely_changes_a_height():
    terrain = Terrain([FLOOR], MEAN)
    for frame in range(4):
        show(terrain, frame / 2, ann=(6, 0, MEAN, 0))
    assert show(terrain, 2, ann=(6, 0, 2.4, 0)).heights == pytest.approx([MEAN], abs=0.005)


@pytest.mark.parametrize(("absence", "height"), [(1.4, 1.6), (1.6, 1.9)])
def test_a_height_is_forgotten_after_one_and_a_half_seconds_unseen(absence, height):
    terrain = Terrain([FLOOR], MEAN)
    show(terrain, 0, ann=(6, 0, 1.6, 0))
    found = show(terrain, absence, ann=(6, 0, 1.9, 0))
    assert found.heights == pytest.approx([height], abs=0.06)


def test_when_the_slots_run_out_the_smallest_box_gets_the_crowds_height():
    people = crowd(0, SLOTS)
    found = show(Terrain([FLOOR], MEAN), 0, far=(40, 0, 1.5, 0), **people)
    assert found.heights[0] == pytest.approx(found.heights[1:].mean(), abs=0.005)
    assert found.height_deviations[0] > OWN > found.height_deviations[1:].max()


@seeded
@given(st.permutations(range(6)), st.sampled_from([1, -1]))
def test_neither_the_order_of_the_people_nor_mirroring_them_changes_an_estimate(order, side):
    people = crowd(1, 6, slope=0.01, deviation=0.2)
    items = list(people.items())
    first, second = Terrain([FLOOR, STREET], MEAN), Terrain([FLOOR, STREET], MEAN)
    for frame in range(3):
        items = [items[row] for row in order]
        changed = {name: np.multiply(each, (1, side, 1, 1)) for name, each in items}
        expected, found = show(first, frame / 10, **people), show(second, frame / 10, **changed)
        rows = [list(people).index(name) for name in changed]
        assert np.array(found) == pytest.approx(np.array(expected)[:, rows])
