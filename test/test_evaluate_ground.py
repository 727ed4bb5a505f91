"""What the comparison in metres counts as a miss, and what it does not."""

from dataclasses import replace

import numpy as np
import pytest
from robots import Robot

from aol_ros.benchmarks.places import PlaceProtocol
from aol_ros.evaluation.comparison import AOL, CLOSEST, FROZEN, KALMAN, LINE
from aol_ros.evaluation.ground import NO_ODOMETRY, ONE_CAMERA, SCORED_STEPS, compare_on_ground
from aol_ros.evaluation.verdict import LEARNING, judge
from aol_ros.people.detections import Detections
from aol_ros.pipeline import InMetres, Pipeline
from aol_ros.recordings.tracks.position_rows import PositionRecording
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.networks.loading import load_network
from aol_ros.trajectory.settings import ForecasterSettings

TIMES = np.arange(5, 55) / 5


@pytest.fixture(scope="module")
def ground():
    return load_network("ground")


def compared(recording, network, frozen=True):
    return compare_on_ground("", recording, Pipeline(), network, ForecasterSettings(frozen=frozen))


def filmed(shots):
    return [each for shot in shots for each in shot.inputs()]


def walker(seconds):
    return 14 - 0.3 * seconds, 0.8 * seconds - 4, 1.75


def placed(seconds, x, y=0.0):
    return Detections.on_ground(round(seconds * 1e9), ("ann",), np.array([[x, y]]), "odom")


def test_rows_at_a_low_rate_are_scored_as_in_the_benchmark(ground):
    def circling(n):
        return [(f"p{i}", 9 * i + 3 * np.cos(n / 8 + i), 3 * np.sin(n / 8 + i)) for i in range(3)]

    rows = PositionRecording(
        {n: circling(n) + [("brief", 50, 0)] * (n < 5) for n in range(30)}, 2.5
    )
    comparison, protocol = compared(rows, ground, frozen=False), PlaceProtocol(rows)
    assert len(comparison.keys) == len(protocol) == 3 * (30 - 3 - 8)
    assert comparison.error(LINE) == pytest.approx(protocol.line_error)
    for method, frozen in ((FROZEN, True), (AOL, False)):
        pipeline = Pipeline({"ground": Forecaster(ground, ForecasterSettings(frozen=frozen))})
        score = protocol.score(pipeline.run(rows, InMetres))
        assert comparison.ratio(method) == pytest.approx(score.ratio)
    assert comparison.ratio(CLOSEST) == pytest.approx(score.modes_ratio)
    assert comparison.coverage == pytest.approx(score.coverage[0])
    assert comparison.error(AOL) != comparison.error(FROZEN)
    assert comparison.remarks[0].startswith("1 of 4 people are not scored")
    assert comparison.caveats == []


def test_a_jump_of_the_odometry_is_no_miss_and_the_published_forecast_is_what_is_scored(ground):
    def drive(jump):
        for t in TIMES:
            shot = Robot().shot(t, (0.5 * t, 0, 0), ann=walker(t))
            turned = 6 + 0.5 * t * np.cos(1), 3 + 0.5 * t * np.sin(1), 1
            told = Robot().shot(t, turned) if jump and t > 5 else shot
            yield shot._replace(transforms=told.transforms)

    steady, jumping = (compared(filmed(drive(jump)), ground) for jump in (False, True))
    assert jumping.keys == steady.keys
    for method in (LINE, KALMAN, AOL):
        assert jumping.error(method) == pytest.approx(steady.error(method), abs=0.01)
        assert jumping.error(method) < 0.3
    assert jumping.coverage == pytest.approx(steady.coverage)
    assert jumping.caveats == [ONE_CAMERA]

    pipeline = Pipeline({"ground": Forecaster(ground, ForecasterSettings(frozen=True))})
    published = list(pipeline.run(filmed(drive(True)), InMetres))
    last = next(f for people, f in published if people.time == jumping.times[-1])
    assert jumping.paths[AOL][-1] == pytest.approx(last.futures[0, SCORED_STEPS])
    assert jumping.past[-1, 0] == pytest.approx(last.present[0], abs=1e-4)


def test_a_range_correction_is_no_motion_and_two_answers_are_one_sample(ground):
    """Someone short stands still, and is placed too far away until the depth begins."""
    inputs = []
    for t in TIMES:
        inputs += Robot().shot(t, ann=(9, 0, 1.75)).inputs()
        inputs += [placed(t, 7.5)] * bool(t > 5)
    comparison = compared(inputs, ground)
    assert np.ptp(comparison.past[:, 0, 0]) > 1
    assert len(comparison.keys) == len(TIMES) - 6 - 16
    assert max(comparison.error(method) for method in (LINE, KALMAN, AOL)) < 0.1


@pytest.mark.parametrize("fault", ["id switch", "stamps go back", "stamps leap"])
def test_no_sample_spans_a_break(ground, fault):
    late = {"id switch": 0, "stamps go back": -8, "stamps leap": 1000}[fault]
    inputs = [placed(9 + n / 5 + late * (n >= 25), n / 5, 20 * (n >= 25)) for n in range(50)]
    comparison = compared(inputs, ground)
    assert len(comparison.keys) == 2 * (25 - 6 - 16)
    assert comparison.error(LINE) < 1e-6
    assert comparison.error(KALMAN) < 0.01


def test_a_newcomer_where_someone_vanished_is_not_their_outcome(ground):
    inputs = [replace(placed(1 + n / 5, 0.3 * (n >= 25)), ids=("ab"[n // 25],)) for n in range(50)]
    comparison = compared(inputs, ground)
    assert (len(comparison.keys), comparison.error(LINE)) == (2 * (25 - 6 - 16), 0)


def test_samples_without_odometry_serve_only_if_there_are_no_others(ground):
    shots = [Robot().shot(t, ann=(8, 0, 1.75)) for t in np.arange(5, 75) / 5]
    lost = [shot._replace(transforms=shot.transforms[n >= 30 :]) for n, shot in enumerate(shots)]
    comparison = compared(filmed(lost), ground)
    assert comparison.times.max() < 4
    assert "samples are not scored: TF gave no fixed frame" in comparison.remarks[-1]
    assert NO_ODOMETRY not in comparison.caveats

    bare = compared(filmed(shot._replace(transforms=()) for shot in shots[:30]), ground, False)
    verdict = judge([bare])
    assert NO_ODOMETRY in verdict.notes
    assert verdict.findings[LEARNING].verdict == "not_learned"


def test_a_position_that_the_tracker_made_up_is_no_outcome(ground):
    inputs = [placed(1 + n / 5, 0.5 * (n == 15)) for n in range(30)]
    inputs[15] = replace(inputs[15], scores=np.array([-1.0]))
    comparison = compared(inputs, ground)
    assert not comparison.future.any()
    assert comparison.remarks[0].startswith("1 positions are not used as outcomes")
