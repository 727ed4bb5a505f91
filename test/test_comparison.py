"""The columns of `aol evaluate` and `aol benchmark streams`, each worked out on its own."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import SIZE, numbered, seen, swaying, walker

from aol_ros.evaluation.comparison import AOL, B_AOL, FROZEN, KALMAN, LINE, ORACLE, Run, compare
from aol_ros.evaluation.scoring import GroundTruth
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.methods import METHODS
from aol_ros.trajectory.settings import ForecasterSettings

FRAMES = numbered(swaying(1 + n / 10) for n in range(50))
CENTRES = np.array([frame.detections.boxes[:, :2] for frame in FRAMES])
SCORED = range(9, 40)
FUTURES = np.array([CENTRES[n + 1 : n + 11].swapaxes(0, 1) for n in SCORED])


def compared(frames, network):
    return compare("street", frames, network, ForecasterSettings(), lambda frames, _: frames)


@pytest.fixture(scope="module")
def comparison(network):
    return compared(FRAMES, network)


def replayed(forecaster):
    return [found for frame, found in forecaster.replay(FRAMES) if frame.number in SCORED]


def misses(answers):
    return np.array([found.futures[:, :10, :2] for found in answers]) - FUTURES


def best_lines_error():
    now, steps = CENTRES[SCORED][:, :, None], np.arange(1, 11)[:, None]
    velocities = [(now - CENTRES[np.subtract(SCORED, k)][:, :, None]) / k for k in (1, 3, 5, 9)]
    return min(np.linalg.norm(now + v * steps - FUTURES, axis=-1).mean() for v in (0, *velocities))


@pytest.mark.parametrize(
    ("column", "frozen", "method"),
    [(FROZEN, True, "default"), (B_AOL, False, "b_aol"), (AOL, False, "default")],
)
def test_a_column_is_its_methods_error_over_the_best_lines(
    comparison, network, column, frozen, method
):
    answers = replayed(Forecaster(network, ForecasterSettings(frozen=frozen), METHODS[method]))
    error = np.linalg.norm(misses(answers), axis=-1).mean()
    assert comparison.distances(LINE).mean() == pytest.approx(best_lines_error())
    assert comparison.ratio(column) == pytest.approx(error / best_lines_error())


def test_coverage_is_the_share_of_outcomes_inside_their_ellipse(comparison, network):
    answers = replayed(Forecaster(network, ForecasterSettings()))
    matrices = np.array([found.covariances[:, :10] for found in answers])[..., [[0, 1], [1, 2]]]
    radii = np.einsum("...i,...ij,...j", misses(answers), np.linalg.inv(matrices), misses(answers))
    assert 0 < comparison.coverage < 1
    assert comparison.coverage == pytest.approx(np.mean(radii < -2 * np.log(0.1)), abs=1e-3)


def test_the_oracle_has_each_persons_best_member_and_the_master_is_the_first(comparison, network):
    forecaster, errors = Forecaster(network, ForecasterSettings()), []
    for frame, _ in forecaster.replay(FRAMES):
        if (n := frame.number) in SCORED:
            offsets = forecaster.ensemble.members_offsets(forecaster.observation.windows)
            paths = CENTRES[n][:, None] + SIZE.width * offsets[:, :, :10, :2]
            errors.append(np.linalg.norm(paths - FUTURES[n - SCORED[0]], axis=-1).mean(axis=-1))
    best, first = np.mean([(each.min(axis=0), each[0]) for each in errors], axis=(0, 2))
    assert comparison.distances(ORACLE).mean() == pytest.approx(best)
    truth = GroundTruth(FRAMES)
    run = Run(Forecaster(network, ForecasterSettings()), FRAMES, truth)
    assert truth.distances(run.master).mean() == pytest.approx(first)
    assert best < first
    assert np.sum(comparison.members.shares, axis=1) == pytest.approx([1] * len(FRAMES[1:]))


def test_a_sample_without_a_forecast_is_not_found(network):
    truth = GroundTruth(FRAMES)
    run = Run(Forecaster(network, ForecasterSettings(frozen=True)), FRAMES[:20], truth)
    assert run.found.tolist() == [number < 20 for number, _ in truth.keys]


def test_there_is_no_comparison_without_samples_and_no_ratio_to_a_perfect_line(network):
    standing = numbered(seen(1 + n / 10, ann=walker(0)) for n in range(20))
    assert compared(standing[:19], network) is None
    assert np.isnan(compared(standing, network).ratio(AOL))


def test_a_verdict_takes_a_slow_detector_and_does_not_score_across_an_id_switch(network):
    frames = numbered(
        seen(1 + n / 3, ann=(50 + 5 * n + 500 * (n >= 9), 240, 20, 50)) for n in range(18)
    )
    settings = ForecasterSettings(frozen=True)
    comparison = compare("", frames, network, settings, lambda frames, _: frames, for_verdict=True)
    assert [number for number, _ in comparison.keys] == [3, 4, 5, 12, 13, 14]
    assert comparison.error(KALMAN) < 0.01


def test_samples_and_people_without_a_forecast_are_told(network):
    def without_p0(frames, _):
        for frame in frames:
            kept = np.array([name != "p0" for name in frame.detections.ids])
            yield replace(frame, detections=frame.detections.select(kept), switched=False)

    comparison = compare("", FRAMES[:25], network, ForecasterSettings(frozen=True), without_p0)
    assert comparison.remarks == [
        "1 of 4 people are not scored: they never got a forecast",
        "6 samples are not scored: they got no forecast",
    ]
