"""The default labels, on scenes that are built differently from those that they were trained on."""

from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np
import pytest
from helpers import SIZE, seen
from robots import Robot, slalom

from aol_ros import Predictor
from aol_ros.action.pedestrians.classes import CLASSES, classes_of
from aol_ros.action.pedestrians.labeller import PedestrianLabeller
from aol_ros.benchmarks.crossing import THRESHOLD
from aol_ros.benchmarks.labels import label_all, watch_encounter, without_lens
from aol_ros.common.sizes import ImageSize
from aol_ros.geometry.camera_path import CameraStep
from aol_ros.geometry.lens import CameraCalibration, Lens
from aol_ros.people.detections import Detections
from aol_ros.pipeline import Labelled, Pipeline
from aol_ros.recordings.shots import CAMERA, FIXED
from aol_ros.simulation.encounters import random_encounter
from aol_ros.simulation.pedestrian_examples import watch

WIDE = ImageSize(1920, 1080)
DASHCAM = Lens(CAMERA, WIDE, np.array([[1100.0, 0, 960], [0, 1100, 640], [0, 0, 1]]))


def answers(inputs):
    """Each frame's labels, by id."""
    results = Pipeline(labeller=PedestrianLabeller()).run(inputs, Labelled)
    return [{each.id: each for each in labels} for _, labels in results]


def said(inputs, name="ann"):
    return [frame[name].label if name in frame else "gone" for frame in answers(inputs)]


def stages(labels):
    return [label for label, _ in groupby(filter(None, labels))]


def on_ground(path, fps):
    for frame, place in enumerate(np.column_stack([path.real, path.imag])):
        found = Detections.on_ground(round((1 + frame / fps) * 1e9), ("ann",), place[None], FIXED)
        yield replace(found, number=frame)


def filmed(robot, fps, seconds, place, pose=lambda _: (0, 0, 0)):
    times = np.arange(0, seconds, 1 / fps)
    return [new for t in times for new in robot.shot(1 + t, pose(t), ann=place(t)).inputs()]


def boxes(fps, seconds, box):
    """Uncalibrated, from each time's left, top, right and bottom."""
    inputs = [CameraCalibration(SIZE)]
    for time in np.arange(0, seconds, 1 / fps):
        low, high = np.reshape(box(time), (2, 2)).clip(0, SIZE)
        inputs.append(seen(1 + time, ann=np.r_[(low + high) / 2, high - low]))
    return inputs


@pytest.mark.parametrize("fps", [5, 10, 30])
def test_a_walk_from_rest_to_rest_has_its_stages_and_the_start_comes_early(fps):
    times = np.arange(0, 12, 1 / fps)
    speeds = np.interp(times, (3, 4.2, 7, 9), (0, 1.4, 1.4, 0))
    noise = np.random.default_rng(0).normal(0, 0.002, (len(times), 2)) @ (1, 1j)
    labels = said(on_ground(np.exp(2j) * speeds.cumsum() / fps + noise, fps))
    assert stages(labels) == ["standing", "starting", "walking", "stopping", "standing"]
    assert speeds[labels.index("starting")] < 0.5


@pytest.mark.parametrize(("speed", "label"), [(0, "standing"), (1.8, "walking"), (4, "running")])
def test_a_steady_pace_is_named_after_half_a_second_and_never_at_first_sight(speed, label):
    labels = said(on_ground(speed * np.arange(30) / 10 + 0j, 10))
    assert (labels[0], set(labels[5:])) == (None, {label})


@pytest.mark.parametrize("fps", [10, 30])
@pytest.mark.parametrize(
    ("velocity", "label"), [((0, 0), "standing"), ((0, -1.3), "walking"), ((1, 0), "walking")]
)
def test_the_robots_own_motion_is_not_the_persons(fps, velocity, label):
    def place(t):
        return 8 + velocity[0] * t, 1.5 + velocity[1] * t, 1.75

    assert set(said(filmed(Robot(), fps, 3, place, slalom))[fps:]) == {label}


def test_a_jump_of_the_odometry_is_not_a_start():
    def pose(t):
        return 0.5 * t + 1.0 * (t > 2), 0, 0

    inputs = filmed(Robot(), 15, 4, lambda t: (7 + 1.0 * (t > 2), 1, 1.75), pose)
    assert set(said(inputs)[15:]) == {"standing"}


@pytest.mark.parametrize(("speed", "label"), [(0, "standing"), (1.3, "walking"), (5.5, "running")])
def test_bare_boxes_from_a_still_camera_are_enough(speed, label):
    inputs = filmed(Robot(), 15, 2.5, lambda t: (12, speed * (t - 1.25), 1.75))
    assert set(said(without_lens(inputs))[23:]) == {label}


def test_the_cameras_measured_turn_is_taken_out_of_bare_boxes():
    inputs = boxes(15, 3, lambda t: (150 + 110 * t, 170, 195 + 110 * t, 310))
    affine, told = np.array([[1, 0, 110 / 15], [0, 1, 0]]), inputs[:2]
    for before, now in pairwise(inputs[1:]):
        told += [CameraStep(before.stamp_ns, now.stamp_ns, affine, SIZE), now]
    assert said(inputs)[-1] == "walking"
    assert said(told)[-1] != "walking"
    assert answers(told)[-1]["ann"].probabilities[CLASSES.index("standing")] > 0.5


def toppling(t):
    tilt = np.interp(t, (2, 2.7, 9, 10.5), (0, np.pi / 2, np.pi / 2, 0))
    return 300, 380 - 200 * np.cos(tilt) - 45 * np.sin(tilt), 360 + 140 * np.sin(tilt), 380


@pytest.mark.parametrize("fps", [5, 15, 30])
def test_someone_who_falls_is_down_within_a_second_and_until_they_get_up(fps):
    labels = np.array(said(boxes(fps, 13, toppling)))
    assert set(labels[3 * fps : 9 * fps]) == {"down"}
    assert "down" not in [*labels[: 2 * fps], *labels[11 * fps :]]


@pytest.mark.parametrize("calibrated", [True, False])
def test_falls_close_to_many_robots_are_found(calibrated):
    falls = [watch_encounter(random_encounter("falls", seed), calibrated) for seed in range(14)]
    delays = np.array([fall.delay for fall in falls if fall.in_view])
    assert len(delays) > 6
    assert np.mean(delays <= 1) > (0.85 if calibrated else 0.6)


CUT_OFF = {
    "behind a desk": lambda t: (300, 150, 380, np.interp(t, (1.5, 2), (400, 230))),
    "behind a car at once": lambda t: (200 + 60 * t, 150, 280 + 60 * t, 400 if t < 2 else 215),
    "hidden from first sight": lambda t: (300, 150, 390, 225),
    "out at the bottom": lambda t: (300, 200 + 65 * t, 390, 420 + 65 * t),
    "out at the top": lambda t: (300, 60 - 55 * t, 380, 300 - 55 * t),
    "out at the side": lambda t: (420 + 52 * t, 150, 500 + 52 * t, 400),
    "sits": lambda t: (300, np.interp(t, (1.5, 2.3), (150, 240)), 390, 400),
}


@pytest.mark.parametrize("case", CUT_OFF)
def test_someone_who_is_cut_off_or_sits_is_not_down(case):
    assert "down" not in said(boxes(15, 4, CUT_OFF[case]))


def test_a_label_outlasts_a_missed_frame_but_not_a_long_absence():
    inputs = filmed(Robot(), 10, 3, lambda t: (3, 0.3, 1.75))
    inputs += [new for t in np.arange(3, 4.1, 0.1) for new in Robot().shot(1 + t).inputs()]
    labels = said(inputs)
    assert (labels[29], labels[32], labels[-1]) == ("standing", "standing", None)


def test_an_id_that_passes_to_someone_else_and_a_looping_bag_start_afresh():
    fallen = boxes(15, 4, toppling)
    other = [seen(5 + n / 15, ann=(60, 100, 20, 60)) for n in range(9)]
    assert said(fallen + other)[-10:-8] == ["down", None]
    assert said(fallen + fallen) == 2 * said(fallen)


def test_a_restarted_predictors_first_person_takes_no_label_from_the_last_ones():
    labeller, later = PedestrianLabeller(), [seen(9, bob=(370, 358, 200, 45))]
    runs = (Pipeline(labeller=labeller).run(x, Labelled) for x in (boxes(15, 4, toppling), later))
    before, after = ([*run][-1].labels[0] for run in runs)
    assert (before.label, after.label, after.observed) == ("down", None, 0)


def test_a_growing_guess_of_the_images_size_does_not_move_anyone():
    inputs = [
        seen(1 + n / 10, ann=(200, 200, 40, 110), bob=(400 + 30 * n, 250 + 8 * n, 60, 170))
        for n in range(30)
    ]
    still = watch(inputs)
    assert np.ptp(still.past.boxes[still.ids == "ann"], axis=1).max() < 1e-6


def test_a_first_move_counts_for_more_in_the_direction_in_which_others_set_off():
    times = np.arange(0, 4, 0.1)
    start = np.interp(times, (2, 3.2), (0, 1.4)).cumsum() / 10

    def odds_after_others(heading):
        inputs = []
        for turn, way in enumerate([1] * 6 + [heading]):
            for found in on_ground(way * start, 10):
                inputs.append(replace(found, stamp_ns=found.stamp_ns + 7 * turn * 10**9))
        standing, starting, *_ = answers(inputs)[22 - len(times)]["ann"].probabilities
        return starting / standing

    assert odds_after_others(1) > 3 * odds_after_others(1j)


def crossing_odds(robot, place, calibrated=True):
    inputs = [CameraCalibration(robot.lens.size, robot.lens if calibrated else None)]
    for t in np.arange(0, 2, 1 / 30):
        shot, (x, y) = robot.shot(1 + t), place(t)
        scale = 1100 / x
        box = 960 - scale * y, 640 + scale * (1.3 - 0.85), scale * 0.7, scale * 1.7
        inputs += [*shot.transforms, seen(1 + t, ann=box)]
    return answers(inputs)[-1]["ann"].crossing


def test_someone_who_heads_for_the_road_will_cross_and_someone_on_the_pavement_will_not():
    car = Robot(1.3, lens=DASHCAM)
    assert crossing_odds(car, lambda t: (14 - t, 5.5 - 1.4 * t)) > THRESHOLD
    assert crossing_odds(car, lambda t: (40 - 9 * t, 7)) < 0.1


def test_crossing_is_nan_unless_the_view_is_a_cars():
    def place(t):
        return 14, 5 - t

    assert np.isnan(crossing_odds(Robot(0.4, lens=DASHCAM), place))
    assert np.isnan(crossing_odds(Robot(1.5, pitch=0.6, lens=DASHCAM), place))
    assert np.isfinite(crossing_odds(Robot(0.4, lens=DASHCAM), place, calibrated=False))
    assert np.isnan(answers(on_ground(np.arange(9) / 10 + 0j, 10))[-1]["ann"].crossing)
    from_above = seen(1, ann=(400, 300, 30, 80), bob=(900, 900, 50, 130))
    assert np.isnan(answers([CameraCalibration(WIDE), from_above])[-1]["ann"].crossing)
    size_unknown = seen(1, ann=(1800, 640, 50, 130))
    assert np.isnan(answers([size_unknown])[-1]["ann"].crossing)


def test_no_label_depends_on_the_future_or_on_left_and_right():
    inputs = [replace(new, number=n) if n else new for n, new in enumerate(boxes(15, 4, toppling))]
    whole = label_all(inputs)
    assert label_all(inputs[:40]).items() <= whole.items()
    flip = [replace(new, boxes=new.boxes * (-1, 1, 1, 1) + (640, 0, 0, 0)) for new in inputs[1:]]
    assert label_all([inputs[0], *flip]) == whole


def test_a_shortened_past_is_that_of_a_younger_track():
    inputs = boxes(10, 3, toppling)
    long, short = watch(inputs).past.of_last(5), watch([inputs[0], *inputs[-6:]]).past
    assert long.boxes[-1] == pytest.approx(short.boxes[-1])
    assert long.box_ages[-1] == pytest.approx(short.box_ages[-1])


def test_the_truth_for_training_follows_the_speeds():
    speeds = np.interp(np.arange(100), (10, 20, 30, 40, 50, 70), (0, 1.5, 1.5, 4, 1.5, 0))
    truth = [CLASSES[index] for index in classes_of(speeds, 10)]
    assert stages(truth) == [*CLASSES[:4], "walking", "stopping", "standing"]
    assert (truth.index("starting"), truth.index("stopping")) == (9, 57)


def test_the_python_api_gives_each_row_its_label():
    predictor = Predictor(frozen=True)
    for frame in range(15):
        places = [[0, 0], [5, 0.14 * frame], [9, 0.45 * frame]]
        result = predictor.predict(frame / 10, positions=places, ids=["ann", "bob", "cat"])
    labels = dict(zip(result.rows.tolist(), result.labels, strict=True))
    assert labels == {0: "standing", 1: "walking", 2: "running"}
    chosen = [result.classes.index(label) for label in result.labels]
    assert result.confidences == pytest.approx(result.label_probabilities[range(3), chosen])
    assert np.isnan(result.crossing).all()
