import numpy as np
import pytest
from helpers import numbered, seen, walker

from aol_ros.evaluation.scoring import GroundTruth
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.windows import AHEAD_S


def test_errors_match_a_calculation_by_hand():
    def speeding(t):
        return (10 * t**2, 0, 1, 1)

    def answer(frame):
        future = np.add([[speeding(frame.number / 10 + t) for t in AHEAD_S]], 3)
        variances = np.where(AHEAD_S < 0.35, 3.8, 4.0)[None, :, None] * (
            1,
            0,
            1,
        )  # 18 / 4.605 = 3.9
        return frame, Forecasts(("ann",), [], future, variances, 0, 0)

    frames = numbered(seen(n / 10, ann=speeding(n / 10)) for n in range(30))
    answers = [answer(frame) for frame in frames if frame.number != 12]
    score = GroundTruth(frames).score(answers)
    assert (score.samples, score.missing) == (10, 1)
    assert score.coverage == pytest.approx(0.7)
    assert score.error == pytest.approx(3 * np.sqrt(2))
    assert score.line_error == pytest.approx(np.mean(10 * AHEAD_S[:10] ** 2 + AHEAD_S[:10]))


def test_short_tracks_have_no_score():
    frames = numbered(seen(n / 10, ann=walker(0)) for n in range(15))
    assert GroundTruth(frames).score([]) is None
