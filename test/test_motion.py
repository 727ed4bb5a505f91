"""People's motion against a textbook Kalman filter, and who is recognised at a place."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import expm
from scipy.spatial.distance import mahalanobis

from aol_ros.people import motion
from aol_ros.people.locating.association import associate
from aol_ros.people.table import BLANK

seeded = settings(max_examples=25, derandomize=True, deadline=None, database=None)
generators = st.integers(0, 2**32).map(np.random.default_rng)


def covariances(rng, count, size):
    roots = rng.normal(size=(count, size, size))
    return roots @ roots.swapaxes(1, 2) + 0.01 * np.eye(size)


def anyone(rng, count=3):
    people = BLANK.repeat(count)
    people["state"], people["covariance"] = rng.normal(size=(count, 4)), covariances(rng, count, 4)
    return people


def pairs(points, places, deviations=0.0, bias=(0, 0), noise=0.0, same_id=False):
    """Maps each point to its partner among people at these places."""
    points, people = np.reshape(points, (-1, 2)), BLANK.repeat(len(places))
    people["state"][:, :2] = np.reshape(places, (-1, 2))
    people["covariance"] = np.square(deviations)[..., None, None] * np.eye(4)
    noises = np.tile(noise**2 * np.eye(2), (len(points), 1, 1))
    biases = np.tile(bias, (len(points), len(people), 1))
    return dict(zip(*associate(points, noises, biases, people, same_id), strict=True))


@seeded
@given(generators, st.floats(0, 2))
def test_a_prediction_is_van_loans_discretisation_of_white_acceleration(rng, step):
    dynamics, density = np.eye(4, k=2), motion.ACCELERATION_NOISE * np.diag([0, 0, 1, 1])
    blocks = expm(step * np.block([[-dynamics, density], [np.zeros((4, 4)), dynamics.T]]))
    transition, people = blocks[4:, 4:].T, anyone(rng)
    states, found = motion.predict(people["state"], people["covariance"], step)
    assert states == pytest.approx(people["state"] @ transition.T)
    assert found == pytest.approx(
        transition @ (people["covariance"] @ transition.T + blocks[:4, 4:])
    )


@seeded
@given(generators)
def test_an_update_adds_the_measurements_information(rng):
    people, points, noise = anyone(rng), rng.normal(size=(3, 2)), covariances(rng, 3, 2)
    before, weighted = np.linalg.inv(people["covariance"]), np.eye(4, 2) @ np.linalg.inv(noise)
    expected = np.linalg.inv(before + weighted @ np.eye(2, 4))
    states = expected @ (before @ people["state"][..., None] + weighted @ points[..., None])
    motion.update(people, points, noise)
    assert people["state"] == pytest.approx(states[..., 0])
    assert people["covariance"] == pytest.approx(expected)


def test_someone_new_starts_at_their_measurement_and_may_be_walking_any_way():
    people, noise = BLANK.repeat(2), np.array([[0.2, 0.1], [0.1, 0.3]])
    people["state"][0], people["covariance"][0, :2, :2] = (0, 0, 1, 0), noise
    motion.update(people, np.array([(2.0, 4), (3, 5)]), np.array([noise, noise]))
    assert people["state"] == pytest.approx(np.array([(1, 2, 1, 0), (3, 5, 0, 0)]))
    expected = np.block([[noise, np.zeros((2, 2))], [np.zeros((2, 2)), 1.5**2 * np.eye(2)]])
    assert people["covariance"][1] == pytest.approx(expected)


@seeded
@given(generators, st.lists(st.floats(0, 5), min_size=1, max_size=4))
def test_extrapolating_is_predicting_to_each_time(rng, times):
    people = anyone(rng)
    places, spreads = motion.extrapolate(people["state"], people["covariance"], np.array(times))
    for column, time in enumerate(times):
        states, expected = motion.predict(people["state"], people["covariance"], time)
        assert places[:, column] == pytest.approx(states[:, :2])
        assert spreads[:, column] == pytest.approx(expected[:, :2, :2])


@seeded
@given(generators, st.floats(-np.pi, np.pi))
def test_decoupling_removes_only_the_terms_between_along_and_across_the_ray(rng, angle):
    people, cos, sin = anyone(rng), np.cos(angle), np.sin(angle)
    to_ray = np.kron(np.eye(2), [[cos, sin], [-sin, cos]])
    expected = to_ray @ people["covariance"] @ to_ray.T
    expected[1, ::2, 1::2] = expected[1, 1::2, ::2] = 0
    motion.decouple(people, np.array([1]), np.array([(cos, sin)]))
    assert to_ray @ people["covariance"] @ to_ray.T == pytest.approx(expected, abs=1e-9)


@seeded
@given(generators)
def test_a_miss_is_measured_by_its_squared_mahalanobis_distance(rng):
    miss, (spread,) = rng.normal(size=2), covariances(rng, 1, 2)
    expected = mahalanobis(miss, (0, 0), np.linalg.inv(spread)) ** 2
    assert motion.mahalanobis(miss, spread) == pytest.approx(expected)


def test_an_error_along_a_vector_has_the_covariance_of_its_two_ends():
    assert motion.along(np.array([3, -4])) == pytest.approx(np.cov([[3, -3], [-4, 4]], bias=True))


@pytest.mark.parametrize(
    ("options", "direction", "reach"),
    [
        pytest.param({}, (0, 1), 3 * 0.15, id="exact"),
        pytest.param({"deviations": 0.2}, (0, 1), 3 * 0.25, id="an uncertain person"),
        pytest.param({"noise": 0.2}, (0, 1), 3 * 0.25, id="a noisy measurement"),
        pytest.param({"deviations": 10.0}, (0, 1), 1.5, id="however uncertain"),
        pytest.param({"bias": (2, 0)}, (1, 0), 3 * np.hypot(2, 0.15), id="along a biased range"),
        pytest.param({"bias": (2, 0)}, (0, 1), 3 * 0.15, id="across a biased range"),
        pytest.param({"same_id": True}, (0, 1), np.sqrt(9 + 12) * 0.15, id="with the same id"),
    ],
)
def test_someone_is_recognised_within_three_standard_deviations(options, direction, reach):
    assert pairs(np.multiply(direction, 0.99 * reach), [(0, 0)], **options) == {0: 0}
    assert pairs(np.multiply(direction, 1.01 * reach), [(0, 0)], **options) == {}


@seeded
@given(st.permutations(range(5)))
def test_everyone_is_paired_with_themselves_in_any_order_and_a_stranger_with_nobody(order):
    places = np.c_[0.3 * np.arange(5), np.zeros(5)]
    assert pairs([*(places[order] + 0.1), (9, 9)], [*places, (-9, 9)]) == dict(enumerate(order))


def test_the_nearest_pair_is_given_up_if_that_lets_both_find_a_partner():
    assert pairs([(0.3, 0), (0.8, 0)], [(0, 0), (0.4, 0)]) == {0: 0, 1: 1}


def test_the_same_id_outweighs_a_nearer_place():
    assert pairs([(0, 0)], [(0, 0), (0.4, 0)], same_id=np.array([[False, True]])) == {0: 1}


def test_someone_just_seen_is_preferred_to_someone_long_unseen():
    assert pairs([(0, 0)], [(0.1, 0), (-0.1, 0)], np.array([1, 0.05])) == {0: 1}


def test_nobody_is_paired_when_either_side_is_empty():
    assert pairs([], [(0, 0)]) == pairs([(0, 0)], []) == {}
