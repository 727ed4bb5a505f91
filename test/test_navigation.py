"""The parts of `aol benchmark navigation`, each against what it must do."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pytest

from aol_ros.benchmarks.navigation import camera
from aol_ros.benchmarks.navigation.crowds import (
    RecordedTracks,
    ReplayedCrowd,
    Walkers,
    YieldingCrowd,
)
from aol_ros.benchmarks.navigation.driving import Driver, Tick
from aol_ros.benchmarks.navigation.episodes import SIMULATED, SLOT_TICKS, Episode, plan_shifts
from aol_ros.benchmarks.navigation.methods import APPROACHES, TRIALS
from aol_ros.benchmarks.navigation.robot import Drive
from aol_ros.benchmarks.navigation.scores import Bootstrap, outcome_of
from aol_ros.common.errors import InputError
from aol_ros.geometry.planar import PlanarPose
from aol_ros.obstacles.settings import ObstacleSettings
from aol_ros.recordings.tracks.position_rows import PositionRecording

SECONDS = np.arange(SLOT_TICKS)[:, None] / 10


def replayed(places):
    return ReplayedCrowd(Walkers(places, 10 * np.gradient(places, axis=0)))


def meeting(velocity):
    """Someone who is halfway along the robot's route just when a blind robot would be."""
    places = 4 + velocity * (SECONDS - 5.3) + 0j
    return Episode("here", "", 1, partial(replayed, places), 0j, 8 + 0j)


def drive(name, episode):
    return outcome_of(Driver(APPROACHES[name]).drive(episode))


def test_a_crossing_walker_is_avoided_with_forecasts_and_not_without():
    episode = meeting(1.4 * np.exp(2.4j))
    outcomes = {name: drive(name, episode) for name in APPROACHES}
    assert [name for name, each in outcomes.items() if each.collided] == ["blind", "present"]
    assert outcomes["blind"].warned
    assert outcomes["blind"].seconds == pytest.approx(8.2, abs=0.3)
    assert max(each.seconds for each in outcomes.values()) < 12
    assert drive("frozen", episode) == outcomes["frozen"]


def test_only_the_oracle_for_everyone_knows_of_a_runner_from_behind():
    outcomes = [drive(name, meeting(3.0)) for name in ("frozen", "oracle-seen", "oracle")]
    assert [(each.collided, each.warned) for each in outcomes] == [(1, 0), (1, 0), (0, 0)]


def test_nothing_but_an_oracle_depends_on_the_future():
    straight = meeting(1.4 * np.exp(2.4j))
    places = straight.crowd().tracks.places.copy()
    places[40:] = places[40]
    halting = replace(straight, crowd=partial(replayed, places))

    def same_until(name):
        ways = ([t.pose for t in Driver(APPROACHES[name]).drive(e)] for e in (straight, halting))
        return next(tick for tick, (a, b) in enumerate(zip(*ways, strict=False), 10) if a != b)

    assert same_until("learning") > 40 + 2  # and the delay
    assert same_until("oracle") < 40


def test_the_products_rows_use_its_default_settings_and_all_had_as_many_trials():
    for name in ("frozen", "learning"):
        assert APPROACHES[name].settings.robot_radius == pytest.approx(
            ObstacleSettings.robot_radius
        )
    assert len({len(cautions) * len(spreads) for cautions, spreads in TRIALS.values()}) == 1
    for name, (cautions, spreads) in TRIALS.items():
        assert (APPROACHES[name].caution in cautions, APPROACHES[name].spread in spreads) == (1, 1)


def test_the_robot_is_held_to_its_accelerations_and_drives_arcs():
    robot = Drive(PlanarPose())
    robot.move(1, -2, 0.1)
    assert (robot.speed, robot.turn) == pytest.approx((0.15, -0.35))
    robot = Drive(PlanarPose(), 1, np.pi / 2)
    for _ in range(20):
        robot.move(1, np.pi / 2, 0.1)
    assert robot.pose == pytest.approx((4j / np.pi, -1), abs=0.01)


def look(places, frames=400):
    eyes = camera.SimulatedCamera(len(places), np.random.default_rng(0))
    walkers, pose = Walkers(np.array(places) * 1j + 5, np.zeros(len(places))), PlanarPose(5, 1j)
    found = [(eyes.look(n * 10**8, pose, walkers), eyes.unseen == 0) for n in range(frames)]
    return [each for each, _ in found], np.mean([seen for _, seen in found], axis=0)


def test_the_camera_misses_those_who_are_outside_its_view_hidden_or_far():
    _, shares = look([3, 6, 3 + 3.8j, 3 - 5j, -3, 18 + 9j, np.nan])
    assert (shares[[0, 2]] > 0.85).all()
    assert (shares[[0, 2]] < 1).all()
    assert shares[[1, 3, 4, 5, 6]].tolist() == [0] * 5


def test_boxes_lie_where_a_pinhole_puts_them_with_noise_and_ids_that_change():
    found, _ = look([4 + 2j], frames=2000)
    x, y, _, height = np.vstack([each.boxes for each in found]).T
    focal = 640 / np.tan(np.radians(55))
    assert np.median(x) == pytest.approx(640 - focal / 2, abs=3)
    assert np.median(y + height / 2) == pytest.approx(360 + focal / 3.87, abs=3)
    assert 1 < x.std() < 6
    assert 1 < len({name for each in found for name in each.ids}) < 20


def test_a_track_that_begins_beside_the_robot_is_left_out_for_good():
    places = np.array([[np.nan, np.nan, 3], [1, 5, 1], [4, 1, 0]], complex)
    crowd = replayed(places)
    shown = np.array([crowd.step(0j, 0j).places for _ in places])
    assert np.isnan(shown).tolist() == [
        [True, True, False],
        [True, False, False],
        [True, False, False],
    ]


def test_simulated_people_step_aside_for_a_robot_and_a_preview_changes_nothing():
    gaps = []
    for seed in range(12):
        ahead = YieldingCrowd(0, seed).preview(1e6, 0, 60)
        person = abs(ahead[-1] - ahead[0]).argsort()[len(ahead[0]) // 2]
        crowd, robot = YieldingCrowd(0, seed), ahead[40, person]
        expected = crowd.preview(robot, 0, 60)
        places = np.array([crowd.step(robot, 0).places for _ in range(60)])
        assert places.tolist() == expected.tolist()
        gaps.append(abs(places[:, person] - robot).min())
    assert np.median(gaps) > 0.5


def test_tuning_and_test_share_no_moment_and_no_shift_repeats_one():
    # Someone's y tells the time. They go to and fro, so that there is always someone to meet.
    frames = {n: [("1", 3 * np.sin(n / 8), n / 1000)] for n in range(1000)}
    places = {"here": RecordedTracks(PositionRecording(frames, 2.5))}
    spans, squares = [], []
    for tuning in (True, False):
        shifts = plan_shifts(places, 41, tuning)
        kinds = [episode.place for shift in shifts for episode in shift]
        assert (kinds.count("here"), kinds.count(SIMULATED)) == (21, 20)
        real = [s for s in shifts if s[0].place == "here"]
        times = [[e.crowd().tracks.places.imag[[0, -1], 0] for e in shift] for shift in real]
        assert all(a[1] < b[0] for shift in times for a, b in pairwise(shift))
        spans.append(np.concatenate(times))
        squares.append({e.stretch for s in shifts for e in s if e.place == SIMULATED})
    assert spans[0].max() < spans[1].min()
    assert not squares[0] & squares[1]


def test_recordings_that_are_too_short_are_refused():
    short = RecordedTracks(PositionRecording({n: [("1", n, 0)] for n in range(20)}, 2.5))
    with pytest.raises(InputError, match="no recording has 24 s"):
        plan_shifts({"here": short}, 10)


def test_an_outcome_counts_the_gap_between_rims_and_who_was_seen_in_time():
    def outcome(nearest, seen_from):
        distances = np.r_[np.full(20, 3.0), 0.9, 0.9, nearest, 1.1]
        return outcome_of(
            Tick(
                PlanarPose(),
                np.array([d, np.nan]),
                np.full(2, 0 if n >= seen_from else np.inf),
                None,
            )
            for n, d in enumerate(distances)
        )

    assert outcome(0.51, 0) == pytest.approx((0, 0, 0.3, 2.4, 0, 0.01))
    assert (outcome(0.49, 12)[:2], outcome(0.49, 13)[:2]) == ((1, 1), (1, 0))


def test_intervals_are_binomial_and_wider_for_episodes_that_repeat_a_stretch():
    values = np.r_[np.ones(100), np.zeros(300)]
    alone, grouped = (Bootstrap([str(n // size) for n in range(400)]) for size in (1, 4))
    half = 1.96 * np.sqrt(0.25 * 0.75 / 400)
    assert alone.mean(values) == pytest.approx((0.25, 0.25 - half, 0.25 + half), abs=0.005)
    assert grouped.mean(values) == pytest.approx(
        (0.25, 0.25 - 2 * half, 0.25 + 2 * half), abs=0.012
    )
    assert alone.ratio(values, 2 * values) == pytest.approx((0.5, 0.5, 0.5))  # it is paired
