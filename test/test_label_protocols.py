"""The scorers behind the figures for labels and crossing, against values worked out by hand."""

import numpy as np
import pytest

from aol_ros.benchmarks.crossing import CrossingScore, windows_of
from aol_ros.benchmarks.labels import Agreement, SpeedProtocol, against_behaviours
from aol_ros.recordings.behaviours import Behaviour


def test_agreement_counts_a_start_as_not_yet_moving_and_skips_the_undecided():
    moving = [(label, True) for label in ("walking", "stopping", "starting", "undecided")]
    assert Agreement.of([*moving, ("down", False)]) == pytest.approx((0.8, 0.75, (2 / 3 + 1) / 2))


def test_bystanders_and_first_frames_are_not_scored_and_a_missing_row_is_undecided():
    frames = np.arange(1, 18)
    tracks = {
        "1": Behaviour(frames, frames % 2, 0 * frames),
        "2": Behaviour(frames, -frames, frames),
    }
    pairs = against_behaviours({(16, "1"): "standing"}, tracks)
    assert list(pairs) == [("standing", False), ("undecided", True)]


def test_the_lead_counts_from_the_last_quiet_frame_and_false_starts_from_waiting_rows():
    # At 1 m/s from frame 20, the surrounding second first has more than 0.5 m at frame 21.
    places = {(n, "ann"): (max(0, n - 20) / 10, 0) for n in range(50)}
    protocol = SpeedProtocol(places | {(n, "bob"): (0, 0) for n in range(20)}, fps=10)
    labels = {(n, "ann"): "starting" for n in (9, *range(18, 50))} | {(7, "bob"): "walking"}
    assert protocol.lead(labels, ["ann", "bob"]) == pytest.approx(0.3)
    assert protocol.lead(labels | {(23, "ann"): "undecided"}, ["ann"]) == pytest.approx(-0.3)
    assert protocol.false_starts(labels, ["bob"]) == pytest.approx(0.1)


def test_windows_end_one_to_two_seconds_before_the_event():
    tracks = [
        {"id": "crosser", "label": "pedestrian", "crossing": "1", "crossing_point": "79"},
        {"id": "bystander", "label": "ped", "crossing": "", "crossing_point": ""},
        {"id": "sudden", "label": "pedestrian", "crossing": "1", "crossing_point": "74"},
    ]
    frames = np.arange(1, 101)
    windows = list(windows_of(tracks, {row["id"]: Behaviour(*[frames] * 3) for row in tracks}))
    assert windows == [
        *((end, "crosser", True, True) for end in range(20, 51, 3)),
        *((end, "bystander", False, False) for end in range(38, 69, 3)),
    ]


def test_the_protocols_auc_is_of_rounded_predictions_and_the_roc_area_is_not():
    truth, odds = np.array([1, 1, 0, 0, 0], bool), np.array([0.9, 0.3, 0.6, 0.2, 0.1])
    assert CrossingScore.of(truth, odds, 0.5) == pytest.approx((3 / 5, 7 / 12, 1 / 2, 5 / 6))
