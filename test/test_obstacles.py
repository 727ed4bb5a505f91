from dataclasses import replace

import numpy as np
import pytest
from builtin_interfaces.msg import Time as Stamp
from hypothesis import given, settings
from hypothesis import strategies as st
from nav_msgs.msg import OccupancyGrid
from rclpy.serialization import deserialize_message
from scipy.stats import multivariate_normal
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from aol_ros.geometry.ground import Ground
from aol_ros.messages.obstacles import to_cloud, to_grid
from aol_ros.obstacles.cloud import outline_points
from aol_ros.obstacles.costs import BODY_SPREAD, cost_grid, place_grid
from aol_ros.obstacles.settings import ObstacleSettings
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


def occupancy(forecasts, centre, chosen):
    corner = place_grid(None, centre, chosen)
    return cost_grid(forecasts, corner, chosen), corner


def cost_at(forecasts, *places, chosen=DEFAULTS):
    cells, corner = occupancy(forecasts, (0, 0), chosen)
    columns, rows = ((np.array(places) - corner) / chosen.grid_resolution).astype(int).T
    return cells[rows, columns].tolist()


def crowd(seed):
    """The places and velocities of four people, some of whom may be off the grid."""
    rng = np.random.default_rng(seed)
    return rng.uniform(-7, 7, (4, 2)), rng.uniform(-1.5, 1.5, (4, 2))


def test_the_cloud_rings_everyone_now_and_each_forecast_step_up_to_the_horizon():
    present = np.array([[1, 2], [5, 5], [-3, 0]])  # the last has no forecast yet
    forecasts = walking(present[:2], [(1, 0), (0, -2)])
    chosen = ObstacleSettings(person_radius=0.5, cloud_horizon=0.6)
    rings = outline_points(present, forecasts, chosen, Ground()).reshape(-1, 8, 3)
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
        points = outline_points(places, walking(places, velocities), DEFAULTS, Ground())
        return (points[:, :2] @ (1, 1j)).reshape(-1, 8), points[:, 2]

    places, velocities = (each @ (1, 1j) for each in crowd(seed))
    turn = np.exp(1j * np.pi / 4 * eighths)
    before, times = cloud(places, velocities)
    after, same_times = cloud(turn * places + shift, turn * velocities)
    assert after == pytest.approx(np.roll(turn * before + shift, eighths, axis=1), abs=1e-6)
    assert same_times.tolist() == times.tolist()


@pytest.mark.parametrize(
    ("velocity", "latest"), [(-0.3, 0), (0.3, 1), (0.3j, 1), (-0.01, 1), (-0.3 + 0.3j, 0)]
)
def test_the_cloud_has_no_forecast_of_someone_whom_the_robot_drives_away_from(velocity, latest):
    coming = walking((11, 5), (-1.5, 0))
    robot = Ground(centre=(10, 5), velocity=velocity)
    points = outline_points(coming.present, coming, DEFAULTS, robot)
    assert points[:, 2].max() == pytest.approx(latest)
    assert points[:8].mean(axis=0) == pytest.approx((11, 5, 0))


def test_with_nobody_there_the_cloud_is_empty_and_the_grid_is_free():
    nobody = walking([], [])
    assert outline_points(np.empty((0, 2)), nobody, DEFAULTS, Ground()).shape == (0, 3)
    assert occupancy(nobody, (0, 0), DEFAULTS)[0].tolist() == np.zeros((160, 160)).tolist()


@pytest.mark.parametrize("radius", [0, 0.25, 0.6, 1.5])
def test_a_robot_of_any_size_has_the_same_cost_where_it_would_touch_someone(radius):
    chosen, standing = ObstacleSettings(robot_radius=radius), walking((0.05, 0.05), (0, 0))
    touching = round(0.3 + radius + 0.01, 1)
    on_them, beside, clear = cost_at(
        standing, (0.05, 0.05), (0.05 + touching, 0.05), (0.05, 2.5 * touching), chosen=chosen
    )
    assert (on_them, beside, clear) == (pytest.approx(85, abs=5), pytest.approx(21, abs=5), 0)


def test_no_crowd_costs_as_much_as_any_nav2_release_reads_as_a_collision():
    cells, _ = occupancy(walking([(0.05, 0.05)] * 30, [(0, 0)] * 30), (0, 0), DEFAULTS)
    assert (cells.min(), cells.max()) == (0, 90)


def test_the_grid_reaches_as_far_ahead_as_its_horizon_and_later_steps_cost_less():
    runner, chosen = walking((0.05, 0.05), (5, 0)), ObstacleSettings(grid_horizon=0.6)
    along = [(0.05 + x, 0.05) for x in range(-2, 6)]
    assert cost_at(runner, *along, chosen=chosen) == [0, 1, 90, 86, 81, 77, 1, 0]


def test_someone_who_is_hard_to_forecast_costs_over_a_wider_lane_and_not_much_less():
    sure, unsure = (walking((0.05, 0.05), (1, 0), (s, 0, s)) for s in (0.01, 0.2))
    (middle, side), (blurred, wider) = (
        cost_at(f, (2.05, 0.05), (2.05, 1.05)) for f in (sure, unsure)
    )
    assert middle > blurred > middle / 2
    assert wider > 5 * side


@seeded
@given(seeds, st.floats(0.1, 0.6), st.floats(-0.9, 0.9), st.sampled_from([0.05, 0.1, 0.25]))
def test_a_cost_is_the_chance_of_any_of_the_peoples_highest_risks(seed, radius, slant, cell):
    (places, velocities), spread = crowd(seed), np.array([[4, 2 * slant], [2 * slant, 1]]) / 20
    chosen = ObstacleSettings(radius, grid_horizon=2.0, grid_resolution=cell, grid_cells=61)
    places = places * 5 * cell
    cells, corner = occupancy(walking(places, velocities, spread.flat[[0, 1, 3]]), (0, 0), chosen)
    middles = corner + cell * (np.dstack(np.meshgrid(range(61), range(61))) + 0.5)
    body = (BODY_SPREAD * (radius + 0.25)) ** 2

    def risk(place, t):
        bump = multivariate_normal(place, body * np.eye(2) + t * spread)
        return bump.pdf(middles) * np.sqrt(2 * np.pi * body / bump.pdf(place)) * np.exp(-t / 4)

    risks = [
        np.max([risk(place + t * velocity, t) for t in (0, *AHEAD[:10])], axis=0)
        for place, velocity in zip(places, velocities, strict=True)
    ]
    errors = abs(cells - 90 * (1 - np.prod(np.subtract(1, risks), axis=0)))
    assert errors.max() < 10  # interpolating over two thirds of a spread takes 10% off a peak
    assert errors.mean() < 1


@pytest.mark.parametrize("heading", [0, 0.7, 2, 4])
def test_the_grid_moves_only_every_few_metres_and_always_reaches_six_from_the_robot(heading):
    corners = [None]
    way = np.arange(0, 100, 0.05)[:, None] * (np.cos(heading), np.sin(heading))
    for place in way:
        corners.append(place_grid(corners[-1], place, DEFAULTS))
    corners = np.array(corners[1:])
    assert np.diff(corners, axis=0).any(axis=1).sum() <= 100 / 3.5
    assert abs(way - corners - 8).max() <= 2 + 1e-9
    assert corners * 10 == pytest.approx((corners * 10).round())


def test_after_a_jump_the_grid_is_centred_on_the_robot():
    assert place_grid(np.array([-8, -8]), (50.02, -3), DEFAULTS) == pytest.approx((42, -11))


@seeded
@given(seeds, st.tuples(*[st.integers(-(10**7), 10**7)] * 2))
def test_moving_the_frame_by_whole_cells_moves_only_the_grids_corner(seed, steps):
    places, velocities = crowd(seed)
    shift, camera = 0.1 * np.array(steps), np.array([0.02, 0.02])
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
    places = (0.05, 0.05), (2.05, 0.05), (0.05, 2.05), (0.05, -1.95)
    here, on, left, right = cost_at(at_a_fork(0.6, 0.4, 0), *places)
    assert (here, right) == (90, 0)
    assert (on, left) == pytest.approx(90 * np.exp(-2 / 4) * np.array([0.6, 0.4]), abs=1)


@pytest.mark.parametrize(("least", "sides"), [(0.1, [0, 1]), (0.01, [-1, 0, 1]), (0.5, [0])])
def test_the_cloud_has_each_likely_future_once_where_it_leaves_the_single_forecast(least, sides):
    chosen = ObstacleSettings(cloud_probability=least)
    points = outline_points(np.empty((0, 2)), at_a_fork(0.65, 0.3, 0.05), chosen, Ground())
    _, y, times = points.reshape(-1, 8, 3).mean(axis=1).T
    assert np.sort(y[np.isclose(times, 1)]) - 0.05 == pytest.approx(sides, abs=1e-6)


@pytest.mark.parametrize("frame", ["", "map", "odom", "base_link"])  # each pads differently
def test_the_messages_are_what_rclpy_reads(frame):
    header = Header(stamp=Stamp(sec=12, nanosec=34), frame_id=frame)
    stamp_ns = 12 * 10**9 + 34
    for count in (0, 2):
        points = np.array([(1.0, 2, 0), (3, 4, 0.5)])[:count]
        cloud = deserialize_message(
            to_cloud(points, Ground(frame, level=0.2), stamp_ns), PointCloud2
        )
        assert (cloud.header, cloud.height, cloud.width) == (header, 1, count)
        assert (cloud.point_step, cloud.row_step, cloud.is_dense) == (16, 16 * count, True)
        fields = [(each.name, each.offset, each.datatype, each.count) for each in cloud.fields]
        assert fields == [("x", 0, 7, 1), ("y", 4, 7, 1), ("z", 8, 7, 1), ("time", 12, 7, 1)]
        values = np.frombuffer(cloud.data, "<f4").tolist()
        assert values == [1, 2, 0.5, 0, 3, 4, 0.5, 0.5][: 4 * count]

    cells = np.arange(6, dtype=np.int8).reshape(2, 3)
    written = to_grid(cells, np.array([-1.5, 2]), DEFAULTS, Ground(frame, level=0.25), stamp_ns)
    grid = deserialize_message(written, OccupancyGrid)
    info, place = grid.info, grid.info.origin.position
    assert (grid.header, info.map_load_time) == (header, header.stamp)
    assert (info.height, info.width, list(grid.data)) == (2, 3, [0, 1, 2, 3, 4, 5])
    assert (place.x, place.y, place.z, info.origin.orientation.w) == (-1.5, 2, 0.25, 1)
    assert info.resolution == pytest.approx(0.1)
