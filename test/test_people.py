"""One tracked person behind every output: who is in it, where, and under which id."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import SIZE, seen, walker
from robots import MATRIX, Robot

from aol_ros.common.notices import Notice
from aol_ros.geometry.camera_path import CameraStep
from aol_ros.geometry.lens import CameraCalibration, Lens
from aol_ros.geometry.mounting import OPTICAL_AXES
from aol_ros.geometry.transforms import Transform
from aol_ros.people.detections import Detections
from aol_ros.people.people import People, Posture
from aol_ros.people.settings import GroundSettings
from aol_ros.pipeline import InMetres, Pipeline
from aol_ros.recordings.shots import BASE, CAMERA
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.networks.loading import load_network
from aol_ros.trajectory.settings import ForecasterSettings

ROBOT = Robot(1.0)


def ticks(start, end, fps=10):
    return np.arange(round(start * fps), round(end * fps)) / fps


def show(pipeline, seconds, robot=ROBOT, **people):
    *_, last = pipeline.run(robot.shot(seconds, **people).inputs(), People)
    return last


def depths(seconds, ids=None, frame=BASE, **places):
    points = np.array([(*place, 0.9) for place in places.values()]).reshape(-1, 3)
    names, count = ids or tuple(places), len(places)
    found = Detections(round(seconds * 1e9), names, np.ones((count, 4)), np.ones(count))
    return replace(found, points=points, frame_id=frame)


def show_depth(pipeline, seconds, **options):
    (people,) = pipeline.run([depths(seconds, **options)], People)
    return people


def forecasting(**settings):
    return Pipeline({"ground": Forecaster(load_network("ground"), ForecasterSettings(**settings))})


@pytest.fixture
def pipeline():
    return Pipeline()


def kept_for(pipeline, start, **others):
    """How long Ann stays in the output, once the detector no longer finds her."""
    return next(
        t - start for t in ticks(start, start + 12) if "ann" not in show(pipeline, t, **others).ids
    )


# Life and death


def test_a_person_has_a_place_and_a_forecast_from_first_sight():
    ((people, forecasts),) = forecasting().run(ROBOT.shot(1, ann=(4, 1, 1.75)).inputs(), InMetres)
    assert (people.ids, forecasts.ids, people.postures.tolist()) == (("ann",), ("ann",), [1])
    assert forecasts.futures[0] == pytest.approx(np.tile((4, 1), (24, 1)), abs=0.15)
    assert (np.diff(forecasts.covariances[0, :, 0]) > 0).all()


@pytest.mark.parametrize("fps", [5, 10, 30])
def test_a_missed_walker_goes_on_with_growing_uncertainty_and_keeps_their_serial(pipeline, fps):
    variances = []
    for t in ticks(0, 3.4, fps):
        missed = 2 <= t < 3
        people = show(pipeline, t, **({} if missed else {"ann": (6 - t, 0.5, 1.75)}))
        assert (people.rows["serial"].tolist(), people.unseen[0] > 0) == ([1], missed)
        if t > 1:
            assert people.positions[0] == pytest.approx((6 - t, 0.5), abs=0.2)
        variances += [np.trace(people.covariances[0])] * int(missed)
    assert (np.diff(variances) > 0).all()


def test_someone_is_kept_longest_where_the_camera_cannot_see():
    def kept(path, **others):
        pipeline = Pipeline()
        for t in ticks(0, 2):
            show(pipeline, t, ann=(*path(t), 1.75), **others)
        return kept_for(pipeline, 2, **others)

    far, near = kept(lambda _: (12, 0)), kept(lambda _: (4, 0))
    behind_bob, beside = kept(lambda _: (4, 0), bob=(3, 0, 1.75)), kept(lambda t: (3 - t, 0.8))
    assert 0.3 < far < 0.7 < 1 < near < 1.5 < 2 < behind_bob < beside < 7


def test_a_detection_that_came_once_is_soon_forgotten(pipeline):
    show(pipeline, 1, ann=(6, 0, 1.75))
    assert kept_for(pipeline, 1.1) < 0.15


def test_a_coasted_position_is_never_learned_from_or_scored():
    def outcomes(truth):
        pipeline = forecasting()
        for t in ticks(0, 3):
            show(pipeline, t, **({"ann": (4, t / 2, 1.75)} if truth(t) else {}))
        return pipeline.forecasters["ground"].calibration.outcomes

    # The steps up to 1.9 s are all that can be scored. She coasts for the last second.
    pipeline = forecasting()
    for t in ticks(0, 2.2):
        show(pipeline, t, **({"ann": (4, t / 2, 1.75)} if t < 2 else {}))
    assert outcomes(lambda t: t < 2) == pipeline.forecasters["ground"].calibration.outcomes > 0
    assert outcomes(lambda t: True) > 1.5 * outcomes(lambda t: t < 2)


def test_nothing_is_learned_from_the_middle_of_a_long_gap():
    pipeline = forecasting()
    for t in ticks(0, 3.1):
        show(pipeline, t, **({} if 2 <= t < 3 else {"ann": (4, 0, 1.75)}))
    tracks = pipeline.forecasters["ground"].builder.tracks
    assert tracks.resample(np.array([1.8, 2.1, 2.5, 2.9, 3]), slice(None))[0, :, 2].round(
        3
    ).tolist() == [1, 0, 0, 0, 1]


def test_without_a_calibration_a_missed_person_keeps_a_box_that_moves_on(pipeline):
    frames = [seen(t, **({"ann": walker(t)} if t < 2 else {})) for t in ticks(0, 2.1)]
    *_, people = pipeline.run(frames, People)
    assert (people.ground, people.located[0], people.in_image[0]) == (None, False, False)
    assert people.boxes[0] == pytest.approx(walker(2), abs=0.5)


# Who is who


def test_an_id_that_passes_to_someone_else_takes_nothing_of_the_first_along(pipeline):
    for t in ticks(0, 2):
        show(pipeline, t, a=(4, 0, 1.9))
    people = show(pipeline, 2, a=(4, 1.2, 1.1))
    assert (people.ids, people.rows["serial"].tolist()) == (("a", "1000000001"), [2, 1])
    assert people.heights == pytest.approx((1.1, 1.9), abs=0.1)
    assert people.positions == pytest.approx(np.array([(4, 1.2), (4, 0)]), abs=0.25)
    assert (abs(people.velocities).max() < 0.1, pipeline.notices[Notice.ID_SWITCH]) == (True, 1)


def test_someone_who_returns_under_a_new_id_is_not_shown_twice(pipeline):
    for t in ticks(0, 3):
        names = ["old"] if t < 2 else ["new"] * int(t > 2.45)
        people = show(pipeline, t, **dict.fromkeys(names, (5, t - 1.5, 1.75)))
        assert people.rows["serial"].tolist() == [1]
    assert people.ids == ("new",)


@pytest.mark.parametrize("ids", [("ann", "bob"), ("", ""), ("7", "8")])
@pytest.mark.parametrize("lag", [0, 0.2])
def test_boxes_and_depth_measure_the_same_people_under_the_boxes_ids(pipeline, ids, lag):
    for t in ticks(1, 3):
        show(pipeline, t, ann=(5, t - 2, 1.75), bob=(3.5, -1.5, 1.75))
        people = show_depth(
            pipeline, t - lag, ids=ids, ann=(5.5, 1.1 * (t - lag - 2)), bob=(3.5, -1.5)
        )
    order = np.argsort(people.ids)
    assert (sorted(people.ids), people.in_image.all()) == (["ann", "bob"], True)
    assert people.positions[order] == pytest.approx(np.array([(5.5, 0.99), (3.5, -1.5)]), abs=0.1)
    assert people.heights[order] == pytest.approx((1.92, 1.75), abs=0.07)


@pytest.mark.parametrize("failure", [np.nan, 3, None])
def test_when_depth_fails_the_box_goes_on_from_the_range_that_depth_gave(pipeline, failure):
    robot = Robot(0.4)  # so low that the box alone tells the height poorly
    for t in ticks(0, 4):
        x = 6 - t
        people = show(pipeline, t, robot, ann=(x, 0, 1.5))
        if t < 2 or failure:
            people = show_depth(pipeline, t, ann=(x if t < 2 else x * failure, 0))
        assert people.ids == ("ann",)
    assert people.positions[0] == pytest.approx((x, 0), abs=0.15)


def test_someone_whose_depth_is_missing_is_kept_for_as_long_as_they_are_detected(pipeline):
    show(pipeline, 0)
    for t in ticks(0.1, 12):
        people = show_depth(pipeline, t, ann=(1.5 if t < 1 else np.nan, 0))
    assert people.positions == pytest.approx(np.array([(1.5, 0)]), abs=0.05)


# Bodies


@pytest.mark.parametrize(("top", "posture"), [(1.2, Posture.LOWERED), (0.4, Posture.DOWN)])
@pytest.mark.parametrize(("robot", "x"), [(ROBOT, 3), (Robot(0.5), 4), (Robot(1.6, 0.2), 5)])
def test_going_down_and_getting_up_are_postures_and_not_steps(pipeline, robot, x, top, posture):
    for t in ticks(0, 8):
        height = np.interp(t, (2, 3, 5, 6), (1.75, top, top, 1.75))
        people = show(pipeline, t, robot, ann=(x, 0, height))
        assert people.positions[0] == pytest.approx((x, 0), abs=0.6)
        if t == 4.5:
            assert (people.postures[0], people.heights[0]) == (
                posture,
                pytest.approx(1.75, abs=0.1),
            )
            assert people.positions[0] == pytest.approx((x, 0), abs=0.3)
    assert people.postures[0] == Posture.UPRIGHT


@pytest.mark.parametrize("top", [1.2, 0.4])
def test_someone_who_is_first_seen_low_is_measured_again_when_they_stand_up(pipeline, top):
    for t in ticks(0, 6):
        people = show(pipeline, t, ann=(4, 0, np.interp(t, (2, 3), (top, 1.75))))
        assert -1.5 < people.positions[0, 0] - 4 < 0.4
        if t == 1 and top < 1:
            assert people.postures[0] == Posture.DOWN
    assert (people.positions[0, 0], people.heights[0]) == pytest.approx((4, 1.75), rel=0.08)


@pytest.mark.parametrize(("x", "hidden"), [(3, 0.45), (4.5, 0.3)])
def test_legs_that_become_hidden_are_no_retreat(pipeline, x, hidden):
    for t in ticks(0, 4):
        shot = ROBOT.shot(t, ann=(x, 0, 1.75))
        shot.detections.boxes[0, 1::2] -= (
            hidden * (t > 2) * shot.detections.boxes[0, 3] * np.array([0.5, 1])
        )
        (people,) = pipeline.run(shot.inputs(), People)
        assert people.positions[0] == pytest.approx((x, 0), abs=0.3)


def test_someone_with_cut_feet_who_crosses_for_long_is_not_drawn_into_the_camera(pipeline):
    robot, rng = Robot(1.65, pitch=-0.2), np.random.default_rng(0)
    for t in ticks(0, 20):
        place = (max(4, 9 - t), 1.5 * np.sin(t))
        shot = robot.shot(t, ann=(*place, 1.7))
        shot.detections.boxes[0, 2] *= rng.uniform(0.8, 1.2 if t < 5 else 1.8)
        (people,) = pipeline.run(shot.inputs(), People)
        assert -2 < people.positions[0, 0] - place[0] < 0.5


# Cameras


def rear(seconds, **people):
    return replace(ROBOT.shot(seconds, **people).detections, frame_id="rear")


def rear_mount():
    mount = np.eye(4)
    mount[:3, :3], mount[2, 3] = np.diag([-1, -1, 1]) @ OPTICAL_AXES.T, 1
    return Transform.of(0, BASE, "rear", mount, static=True)


@pytest.mark.parametrize("calibrated", [False, True])
def test_a_second_cameras_boxes_are_placed_with_its_own_calibration_or_not_at_all(
    pipeline, calibrated
):
    pipeline.add(rear_mount())
    for t in ticks(0, 2):
        show(pipeline, t, a=(5, 1, 1.75))
        if calibrated:
            pipeline.add(CameraCalibration(SIZE, Lens("rear", SIZE, MATRIX)))
        (people,) = pipeline.run([rear(t + 0.05, a=(3, 0, 1.75))], People)
    expected = [(-3, 0), (5, 1)] if calibrated else [(5, 1)]
    assert people.positions[people.located] == pytest.approx(np.array(expected), abs=0.2)
    assert (len(set(people.ids)), people.ids[-1]) == (2, "a")
    assert pipeline.notices[Notice.UNKNOWN_CAMERA] == (0 if calibrated else 20)


@pytest.mark.parametrize("how", ["tf", "setting", "neither"])
def test_boxes_that_name_the_camera_differently_need_tf_or_a_setting(how):
    pipeline = Pipeline(ground=GroundSettings(ignore_frame_id=how == "setting"))
    shot = ROBOT.shot(1, ann=(4, 0, 1.75))
    if how == "tf":
        body = np.eye(4)
        body[:3, :3] = OPTICAL_AXES
        pipeline.add(Transform.of(0, CAMERA, "camera_link", body, static=True))
    shot = shot._replace(detections=replace(shot.detections, frame_id="camera_link"))
    (people,) = pipeline.run(shot.inputs(), People)
    assert people.located.tolist() == [how != "neither"]


# Nothing is dropped in silence


def test_what_is_set_aside_is_counted_by_cause(pipeline):
    level = (0, 0, 0, 1)
    inputs = [
        seen(1, ann=walker(0)),
        CameraCalibration(SIZE),
        Transform(0, "a", "b", (np.nan, 0, 0), level),
        *(Transform(stamp, "a", "b", (0, 0, 0), level) for stamp in (2, 1)),
        CameraStep(10**9, 11 * 10**8, np.full((2, 3), np.nan), SIZE),
        depths(5, ann=(3, 0)),
        seen(1.1, ann=walker(0.1)),
    ]
    list(pipeline.run(inputs, People))
    assert {notice.name: count for notice, count in pipeline.notices.items()} == {
        "UNCALIBRATED": 2,
        "BAD_CAMERA_INFO": 1,
        "TF_MALFORMED": 1,
        "TF_OUT_OF_ORDER": 1,
        "MOTION_REFUSED": 1,
        "NO_TF": 1,
        "BEHIND": 1,
    }


def test_a_3d_detector_that_leaves_its_scores_at_zero_is_learned_from_and_counted():
    pipeline = forecasting()
    frames = (replace(depths(t, frame="odom", a=(t, 0)), scores=np.zeros(1)) for t in ticks(0, 2))
    *_, (_, forecasts) = pipeline.run(frames, InMetres)
    assert (forecasts.training_rounds > 0, pipeline.notices[Notice.UNSCORED]) == (True, 20)


def test_a_slow_detector_gives_tracks_and_forecasts():
    pipeline = forecasting(frozen=True)
    inputs = (
        new for t in ticks(0, 5, 1.4) for new in ROBOT.shot(t, ann=(6, 0.8 * t - 2, 1.75)).inputs()
    )
    *_, (people, forecasts) = pipeline.run(inputs, InMetres)
    assert forecasts.futures[0, 9] == pytest.approx((6, 0.8 * (people.time + 2) - 2), abs=0.4)


# Several sensors


def without_base(shot, frame=CAMERA, place=(0, 0)):
    """For a camera on a pole."""
    mount = shot.transforms[1].matrix.copy()
    mount[:2, 3] = place
    lens, found = replace(shot.lens, frame=frame), replace(shot.detections, frame_id=frame)
    return [
        Transform.of(0, "odom", frame, mount, static=True),
        CameraCalibration(SIZE, lens),
        found,
    ]


@pytest.mark.parametrize("second", ["camera", "depth", "depth first"])
def test_sensors_that_share_no_base_frame_do_not_look_like_a_robot_that_jumps(pipeline, second):
    for t in ticks(1, 4):
        inputs = (
            without_base(ROBOT.shot(t, a=(4, 0, 1.75)), place=(20, 10))
            if t > 2 or second != "depth first"
            else []
        )
        if second == "camera":
            inputs += without_base(ROBOT.shot(t + 0.05, b=(5, 0, 1.75)), "other", (0, -5))
        else:
            inputs.append(depths(t + 0.03, frame="odom", a=(24, 10), b=(5, -5)))
        *_, people = pipeline.run(inputs, People)
        assert len(people.ids) == 2
    places = people.positions[np.argsort(people.ids)]
    assert places == pytest.approx(np.array([(24, 10), (5, -5)]), abs=0.2)
    assert set(pipeline.notices) <= {Notice.OTHER_CAMERA}


@pytest.mark.parametrize("lag", [0, 0.1])
def test_depth_beside_uncalibrated_boxes_gives_one_person_a_forecast_and_learning(lag):
    pipeline = forecasting()
    for t in ticks(1, 4):
        shot = ROBOT.shot(t, (t, 0, 0), ann=(t + 3, 0, 1.75))
        inputs = [*shot.transforms, shot.detections, depths(t - lag, ann=(3, 0))]
        ((people, forecasts),) = pipeline.run(inputs, InMetres)
    assert (people.ids, people.in_image[0], forecasts.training_rounds > 0) == (("ann",), True, True)
    assert people.ground.centre == pytest.approx((t - lag, 0))
    assert forecasts.futures[0, 4] == pytest.approx((t + 4, 0), abs=0.2)


@pytest.mark.parametrize("ids", [("ann",), ("",)])
def test_a_depth_on_the_wall_behind_someone_is_no_second_person(pipeline, ids):
    for t in ticks(1, 2):
        show(pipeline, t, ann=(3, 0.5, 1.75))
        people = show_depth(pipeline, t, ids=ids, ann=(7, 1.17))
    assert people.positions == pytest.approx(np.array([(3, 0.5)]), abs=0.15)
    assert pipeline.notices[Notice.DEPTH_TOO_FAR] == 10


@pytest.mark.parametrize("theirs", [True, False])
def test_a_detection_without_id_or_depth_holds_someone_only_if_it_can_be_them(pipeline, theirs):
    show(pipeline, 0)
    for t in ticks(0.1, 10):
        places = ({"ann": (2, 0)} if t < 1 else {}) | (
            {"other": (np.nan, 0)} if t >= theirs else {}
        )
        people = show_depth(pipeline, t, ids=("",) * len(places), **places)
    assert len(people.ids) == theirs


def test_a_sensor_that_is_not_in_tf_is_set_aside_while_another_is(pipeline):
    for t in ticks(1, 2):
        show(pipeline, t, ann=(4, 0, 1.75))
        people = show_depth(pipeline, t + 0.03, frame="oak", ann=(4, 0))
        assert (people.ground.frame, people.ids) == ("odom", ("ann",))
    assert pipeline.notices == {Notice.NOT_IN_TF: 10}


def test_depth_that_never_finds_someone_does_not_make_a_slow_cameras_person_flicker(pipeline):
    for frame in range(30, 120):
        if frame % 30 == 0:
            show(pipeline, frame / 30, ann=(9, 0, 1.75))
        assert show_depth(pipeline, frame / 30).ids == ("ann",)


def test_a_brisk_turn_is_not_a_jump_of_the_odometry(pipeline):
    ring = {str(i): (3 * np.cos(1.26 * i), 3 * np.sin(1.26 * i), 1.75) for i in range(5)}
    times = ticks(0, 6)
    for t, yaw in zip(
        times, np.cumsum((3 * np.sin(2 * times)).clip(-2, 2) * (times > 1)) / 10, strict=True
    ):
        show(pipeline, t, pose=(0, 0, yaw), **ring)
    assert not pipeline.notices[Notice.ODOMETRY_JUMP]
