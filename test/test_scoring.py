import numpy as np
import pytest
from helpers import SIZE, seen, walker

from aol_ros.evaluation.scoring import Outcome
from aol_ros.recordings.recording import Frame
from aol_ros.trajectory.forecasts import Forecasts
from aol_ros.trajectory.windows import AHEAD_S


def test_errors_match_a_calculation_by_hand():
    def speeding(t):
        return (10 * t**2, 0, 1, 1)

    frames = [Frame(n, seen(n / 10, ann=speeding(n / 10)), SIZE) for n in range(30)]
    answers = [
        (
            f,
            Forecasts(
                ("ann",), [], np.add([[speeding(f.number / 10 + t) for t in AHEAD_S]], 3), 0, 0
            ),
        )
        for f in frames
        if f.number != 12
    ]
    score = Outcome(frames).score(answers)
    assert (score.samples, score.missing) == (10, 1)
    assert score.error == pytest.approx(3 * np.sqrt(2))
    assert score.line_error == pytest.approx(np.mean(10 * AHEAD_S[:10] ** 2 + AHEAD_S[:10]))


def test_short_tracks_have_no_score():
    frames = [Frame(n, seen(n / 10, ann=walker(0)), SIZE) for n in range(15)]
    assert Outcome(frames).score([]) is None
