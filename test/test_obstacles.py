from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from aol_ros.obstacles.settings import ObstacleSettings
from aol_ros.obstacles.shapes import occupancy, outline_points
from aol_ros.trajectory.forecasts import Forecasts, Modes

seeded = settings(max_examples=20, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 2**32)
AHEAD = 0.2 * np.arange(1, 25)
DEFAULTS = ObstacleSettings()


def walking(places, velocities, spreads=(0, 0, 0)):
    """People on straight lines, whose var x, cov xy and var y grow by `spreads` each second."""
    places, velocities = np.reshape(places, (-1, 1, 2)), np.reshape(velocities, (-1, 1, 2))
    return Forecasts(
        ids=tuple(map(str, range(len(places)))),
        histories=list(np.hstack([places - 0.2 * velocities, places])),
        futures=places + AHEAD[:, None] * velocities,
        covariances=np.ones((len(places), 1, 1)) * np.outer(AHEAD, spreads),
        member=0,
        training_rounds=0,
    )


def crowd(seed):
    """The places and velocities of four people, some of whom may be off the grid."""
    rng = np.random.default_rng(seed)
    return rng.uniform(-7, 7, (4, 2)), rng.uniform(-1.5, 1.5, (4, 2))


def test_the_cloud_rings_everyone_now_and_each_forecast_step_up_to_the_horizon():
    present = np.array([[1, 2], [5, 5], [-3, 0]])  # the last has no forecast yet
    forecasts = walking(present[:2], [(1, 0), (0, -2)])
    chosen = ObstacleSettings(person_radius=0.5, cloud_horizon=0.6)
    rings = outline_points(present, forecasts, chosen).reshape(-1, 8, 3)
    centres = [(1, 2, 0), (5, 5, 0), (-3, 0, 0)]
    centres += [(1.2, 2, 0.2), (1.4, 2, 0.4), (1.6, 2, 0.6)]
    centres += [(5, 4.6, 0.2), (5, 4.2, 0.4), (5, 3.8, 0.6)]
    ring = [(0.5 * np.cos(a), 0.5 * np.sin(a), 0) for a in np.radians(range(0, 360, 45))]
    assert rings == pytest.approx(np.array(centres)[:, None] + ring)


@seeded
@given(seeds, st.integers(0, 7), st.complex_numbers(max_magnitude=1e4))
def test_moving_the_frame_moves_the_cloud_and_nothing_else(seed, eighths, shift):
    def cloud(places, velocities):
        places, velocities = places.view(float).reshape(-1, 2), velocities.view(float)
        points = outline_points(places, walking(places, velocities), DEFAULTS)
        return (points[:, :2] @ (1, 1j)).reshape(-1, 8), points[:, 2]

    places, velocities = (each @ (1, 1j) for each in crowd(seed))
    turn = np.exp(1j * np.pi / 4 * eighths)
    before, times = cloud(places, velocities)
    after, same_times = cloud(turn * places + shift, turn * velocities)
    assert after == pytest.approx(np.roll(turn * before + shift, eighths, axis=1), abs=1e-6)
    assert same_times.tolist() == times.tolist()


def test_with_nobody_there_the_cloud_is_empty_and_the_grid_is_free():
    nobody = walking([], [])
    assert outline_points(np.empty((0, 2)), nobody, DEFAULTS).shape == (0, 3)
    assert occupancy(nobody, (0, 0), DEFAULTS)[0].tolist() == np.zeros((120, 120)).tolist()


def test_a_standing_person_costs_99_in_their_own_cell_and_less_around_it():
    cells, corner = occupancy(walking((2.05, -0.95), (0, 0)), (1.03, -0.01), DEFAULTS)
    assert corner == pytest.approx((-5, -6.1))
    assert np.argwhere(cells == 99).tolist() == [[51, 70]]
    assert cells[51, 73] == cells[48, 70] == round(99 * np.exp(-1 / 2))  # one radius away


def test_the_grid_reaches_as_far_ahead_as_its_horizon():
    chosen = ObstacleSettings(grid_horizon=0.6, person_radius=0.05)
    cells, _ = occupancy(walking((0.05, 0.05), (5, 0)), (0, 0), chosen)
    assert np.argwhere(cells == 99).tolist() == [[60, 60], [60, 70], [60, 80], [60, 90]]


@seeded
@given(seeds, st.floats(0.1, 0.6), st.floats(-0.9, 0.9))
def test_a_cost_is_the_highest_gaussian_density_of_any_person_at_any_step(seed, radius, slant):
    (places, velocities), spread = crowd(seed), np.array([[4, 2 * slant], [2 * slant, 1]]) / 20
    chosen = ObstacleSettings(radius, grid_horizon=1.0, grid_resolution=0.25, grid_cells=40)
    cells, corner = occupancy(walking(places, velocities, spread.flat[[0, 1, 3]]), (0, 0), chosen)
    middles = corner + 0.25 * (np.dstack(np.meshgrid(range(40), range(40))) + 0.5)
    densities = [
        multivariate_normal.pdf(middles, place + t * velocity, radius**2 * np.eye(2) + t * spread)
        for place, velocity in zip(places, velocities, strict=True)
        for t in (0, *AHEAD[:5])
    ]
    expected = 99 * 2 * np.pi * radius**2 * np.max(densities, axis=0)
    assert abs(cells - expected).max() < 0.51


@seeded
@given(seeds, st.tuples(*[st.integers(-(10**7), 10**7)] * 2))
def test_moving_the_frame_by_whole_cells_moves_only_the_grids_corner(seed, steps):
    places, velocities = crowd(seed)
    shift, camera = 0.1 * np.array(steps), np.array([0.05, 0.05])
    (near, corner), (far, moved) = (
        occupancy(walking(places + by, velocities, (0.1, 0.02, 0.05)), camera + by, DEFAULTS)
        for by in (0, shift)
    )
    assert moved == pytest.approx(corner + shift, abs=1e-6)
    assert abs(far - near).max() <= 1


def at_a_fork(*odds):
    """Someone in the middle of cell (60, 60), who may go on along x, turn left or turn right."""
    ways = walking([(0.05, 0.05)] * 3, [(1, 0), (0, 1), (0, -1)])
    modes = Modes(np.array([odds]), ways.futures[None], ways.covariances[None])
    return replace(walking((0.05, 0.05), (1, 0)), several=modes)


def test_each_future_costs_by_its_probability_and_the_present_costs_in_full():
    cells, _ = occupancy(at_a_fork(0.6, 0.4, 0), (0, 0), DEFAULTS)
    assert cells[[60, 60, 80, 40], [60, 80, 60, 60]].tolist() == [99, 59, 40, 0]


@pytest.mark.parametrize(("least", "sides"), [(0.1, [0, 1]), (0.01, [-1, 0, 1]), (0.5, [0])])
def test_the_cloud_has_each_likely_future_once_where_it_leaves_the_single_forecast(least, sides):
    chosen = ObstacleSettings(cloud_probability=least)
    points = outline_points(np.empty((0, 2)), at_a_fork(0.65, 0.3, 0.05), chosen)
    _, y, times = points.reshape(-1, 8, 3).mean(axis=1).T
    assert np.sort(y[np.isclose(times, 1)]) - 0.05 == pytest.approx(sides, abs=1e-6)
