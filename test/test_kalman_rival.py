"""The Kalman filter that `aol evaluate` tunes, against the textbook's."""

import numpy as np
import pytest

from aol_ros.evaluation.kalman import IN_IMAGE, ON_GROUND, FilterInput, filtered, tuned_forecasts
from aol_ros.evaluation.tracks import distances, unbroken_runs
from aol_ros.people import motion

AHEAD = np.array([0.5, 1.0])


def given(tracks, times, points, jitters=None):
    runs = unbroken_runs(tracks, times, np.inf)
    jitters = 0 * points if jitters is None else jitters
    return FilterInput(runs, times, points, np.ones(len(times)), jitters)


def test_it_is_the_textbook_filter_on_uneven_steps_and_tracks():
    rng = np.random.default_rng(0)
    tracks, times = rng.integers(3, size=40), rng.uniform(0.01, 0.3, 40).cumsum()
    points, jitters = rng.normal(size=(2, 40, 2))
    first_speed = 2 * np.log10(motion.FIRST_SPEED)
    tunings = np.array([[q, q, -30, -30, first_speed, first_speed, 0, 1] for q in (0, 2)])
    states = filtered(given(tracks, times, points, jitters), tunings)
    for tuning, wander in enumerate((1, 100)):
        for track in range(3):
            person = np.full(1, np.nan, [("state", float, 4), ("covariance", float, (4, 4))])
            person["covariance"], before = 0, 0
            for row in np.flatnonzero(tracks == track):
                person["state"], person["covariance"] = motion.predict(
                    person["state"], person["covariance"], times[row] - before, wander
                )
                noise, before = np.eye(2) + 10 * motion.along(jitters[[row]]), times[row]
                motion.update(person, points[[row]], noise)
                assert states[:, tuning, row] == pytest.approx(person["state"][0], abs=1e-4)


@pytest.mark.parametrize(("free", "unit"), [(ON_GROUND, 1), (IN_IMAGE, 300)])
@pytest.mark.parametrize(("wander", "noise"), [(0.01, 0.2), (1, 0.01)])
def test_tuning_does_as_well_as_knowing_the_true_noises(free, unit, wander, noise):
    rng = np.random.default_rng(0)
    velocities = rng.normal(size=(20, 1, 2)) + rng.normal(
        0, np.sqrt(0.1 * wander), (20, 50, 2)
    ).cumsum(axis=1)
    points = unit * (0.1 * velocities.cumsum(axis=1) + rng.normal(0, noise, (20, 50, 2)))
    tracks, steps = np.divmod(np.arange(1000), 50)
    seen = given(tracks, steps / 10, points.reshape(-1, 2))
    rows = np.flatnonzero((steps >= 5) & (steps < 40))
    future = seen.points[rows[:, None] + (5, 10)]

    q, speed = np.log10(np.array([wander, 1]) / noise**2)
    true = filtered(seen, np.array([[q, q, -30, -30, speed, speed, 0, 0]]))[:, 0, rows].T
    best = distances(true[:, None, :2] + true[:, None, 2:] * AHEAD[:, None], future).mean()
    error = distances(tuned_forecasts(seen, rows, future, AHEAD, free), future).mean()
    assert 0.95 * best < error < 1.002 * best
