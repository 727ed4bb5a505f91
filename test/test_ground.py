"""From boxes and TF to forecasts in metres, without ROS."""

from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from helpers import SIZE
from robots import MATRIX, Robot, slalom

from aol_ros.common.notices import Notice
from aol_ros.geometry.lens import Lens
from aol_ros.people.people import People
from aol_ros.people.positions import Positions
from aol_ros.people.settings import GroundSettings
from aol_ros.pipeline import InMetres, Pipeline
from aol_ros.recordings.shots import BASE
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.ground.windows import AHEAD_S
from aol_ros.trajectory.networks.loading import load_network
from aol_ros.trajectory.settings import ForecasterSettings

TIMES = np.arange(1, 120) / 15


def inputs(shots):
    return (each for shot in shots for each in shot.inputs())


def locate(shots):
    return list(Pipeline().run(inputs(shots), People))


def forecasting(**settings):
    forecaster = Forecaster(load_network("ground"), ForecasterSettings())
    return Pipeline({"ground": forecaster}, ground=GroundSettings(**settings))


def forecast(shots, **settings):
    return [forecasts for _, forecasts in forecasting(**settings).run(inputs(shots), InMetres)]


def farthest_move(answers):
    return max(np.linalg.norm(f.futures[0] - f.histories[0][-1], axis=1).max() for f in answers)


@pytest.mark.parametrize(("height", "camera_height"), [(1.75, 1.2), (1.55, 1.2), (1.9, 0.5)])
def test_someone_standing_is_forecast_to_stay_while_the_robot_drives_past(height, camera_height):
    robot = Robot(camera_height)
    answers = forecast(robot.shot(t, slalom(t), ann=(8, -1.2, height)) for t in TIMES)
    assert answers[-1].unseen > 0.3
    assert farthest_move(answers) < 0.15
    assert answers[60].histories[0][-1] == pytest.approx((8, -1.2), abs=0.3)


def test_a_walker_is_forecast_to_walk_on_in_the_fixed_frame():
    def place(seconds):
        return np.array([12 - 0.5 * seconds, 3 - 1.2 * seconds])

    answers = forecast(Robot().shot(t, slalom(t), ann=(*place(t), 1.7)) for t in TIMES[:60])
    assert AHEAD_S[14] == pytest.approx(3)
    assert answers[-1].futures[0, 14] == pytest.approx(place(TIMES[59] + 3), abs=0.45)


def test_someone_whom_the_robot_follows_is_forecast_to_walk_on():
    shots = (Robot().shot(t, (1.4 * t, 0, 0), ann=(5 + 1.4 * t, 0, 1.75)) for t in TIMES[:45])
    assert forecast(shots)[-1].futures[0, 9] == pytest.approx((5 + 1.4 * 5, 0), abs=0.3)


@pytest.mark.parametrize(("speed", "heading"), [(3, np.pi), (5, np.pi), (7, np.pi), (5, np.pi / 2)])
@pytest.mark.parametrize(("fps", "with_ids"), [(30, True), (10, True), (10, False), (5, False)])
def test_a_runner_is_forecast_to_run_on(speed, heading, fps, with_ids):
    def place(seconds):
        return (8, 0.3) + speed * (seconds - 0.7) * np.array([np.cos(heading), np.sin(heading)])

    def shot(seconds):
        found = (taken := Robot().shot(1 + seconds, ann=(*place(seconds), 1.75))).detections
        return taken if with_ids else taken._replace(detections=replace(found, ids=("",)))

    *_, last = forecast(map(shot, np.arange(round(0.8 * fps) + 1) / fps))
    assert last.futures[:, 4] == pytest.approx(place(1.8)[None], abs=0.2 * speed)


@pytest.mark.parametrize("jumps", [True, False])
def test_neither_a_jump_of_the_odometry_nor_a_sudden_start_sets_people_walking(jumps):
    def shot(t):
        if jumps:  # the frame shifts, with everything in it
            return Robot().shot(t, (0, 0.5 * (t > 2), 0), ann=(8, 0.5 * (t > 2), 1.75))
        return Robot().shot(t, (1.5 * max(0, t - 2), 0, 0), ann=(8, 0, 1.75))

    assert farthest_move(forecast(map(shot, TIMES[:50]))) < 0.15


@pytest.mark.parametrize(
    ("robot", "person"),
    [
        pytest.param(Robot(), (5, 0, 1.1), id="a child"),
        pytest.param(Robot(0.4), (2, 0, 1.6), id="no head"),
        pytest.param(Robot(4, pitch=0.6), (6, 1, 1.65), id="from above"),
        pytest.param(
            Robot(lens=Lens("camera", SIZE, MATRIX, np.array([-0.35, 0.12, 0, 0, 0]))),
            (4, 2.6, 1.75),
            id="barrel distortion",
        ),
        pytest.param(
            Robot(lens=Lens("camera", SIZE, MATRIX, np.array([0.05, 0, 0, 0]), fisheye=True)),
            (4, 2.6, 1.75),
            id="fisheye",
        ),
    ],
)
def test_people_are_placed_within_six_percent_or_a_foots_length(robot, person):
    (point,) = locate(robot.shot(t, ann=person) for t in TIMES[:30])[-1].positions
    assert np.hypot(*(point - person[:2])) < max(0.25, 0.06 * np.hypot(*person[:2]))


@pytest.mark.parametrize(
    ("robot", "person"),
    [
        pytest.param(Robot(0.9, pitch=-0.3), (3, 0, 1.75), id="no feet"),
        pytest.param(Robot(), (4, 2.9, 1.75), id="half out at the side"),
        pytest.param(Robot(1.0), (1.5, 0, 1.1), id="a child without feet"),
        pytest.param(Robot(1.0), (0.9, 0, 1.75), id="neither head nor feet"),
    ],
)
def test_someone_who_has_never_shown_whole_is_placed_a_little_near_and_not_far(robot, person):
    (point,) = locate(robot.shot(t, ann=person) for t in TIMES[:30])[-1].positions
    assert -0.65 < np.hypot(*point) - np.hypot(*person[:2]) < 0.1


def test_a_camera_that_tf_places_wrongly_is_corrected_by_the_people():
    rng = np.random.default_rng(0)
    people = {str(i): (5 + 2 * i, rng.uniform(-3, 3), rng.normal(1.75, 0.08)) for i in range(8)}
    believed = Robot(1.05, pitch=0.02)
    shots = (
        Robot().shot(t, **people)._replace(transforms=believed.shot(t).transforms) for t in TIMES
    )
    ranges = np.hypot(*locate(shots)[-1].positions.T)
    assert np.median(abs(ranges / [np.hypot(*p[:2]) for p in people.values()] - 1)) < 0.04


def test_without_tf_the_cameras_frame_is_used_and_nothing_is_learned():
    pipeline = forecasting()
    shots = [Robot().shot(t, ann=(6, 1, 1.75))._replace(transforms=[]) for t in TIMES[:30]]
    *_, (people, forecasts) = pipeline.run(inputs(shots), InMetres)
    assert (people.ground.frame, pipeline.notices[Notice.NO_TF]) == ("camera", 30)
    assert people.ground.lift(people.positions[0]) == pytest.approx((-1, 1.2, 6), abs=0.25)
    assert forecasts.training_rounds == 0
    assert forecast(shots, fixed_frame="camera")[-1].training_rounds > 0


def test_when_odometry_stops_and_returns_the_answers_stay_right_in_the_frame_they_name():
    shots = [Robot().shot(t, (5 + t / 2, 3, 0), ann=(12, 4, 1.75)) for t in TIMES[:90]]
    shots[20:60] = [shot._replace(transforms=[]) for shot in shots[20:60]]
    located = locate(shots)
    assert [name for name, _ in groupby(p.ground.frame for p in located)] == ["odom", BASE, "odom"]
    assert {tuple(people.rows["serial"]) for people in located} == {(1,)}
    for t, people in zip(TIMES[10:], located[10:], strict=False):
        truth = (12, 4) if people.ground.frame == "odom" else (7 - t / 2, 1)
        assert people.positions[0] == pytest.approx(truth, abs=0.25)


def test_forecasts_do_not_depend_on_the_frames_origin_or_heading():
    def last(walk):
        *_, (_, forecasts) = Forecaster(load_network("ground"), ForecasterSettings()).replay(walk)
        return forecasts.futures

    walk = [
        Positions(t, ("a", "b"), np.array([[t, t**2 / 9], [t, 1]]), np.zeros(2)) for t in TIMES[:40]
    ]
    turn = np.array([[0.6, 0.8], [-0.8, 0.6]])
    moved = [replace(frame, points=frame.points @ turn + 500) for frame in walk]
    assert last(moved) == pytest.approx(last(walk) @ turn + 500, abs=0.01)
