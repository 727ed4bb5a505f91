"""The verdict's intervals, on simulated errors whose true ratio and coverage are known."""

import os

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import norm

from aol_ros.evaluation import intervals
from aol_ros.evaluation.intervals import Clusters, Estimate, stretches_of
from aol_ros.evaluation.verdict import judge_coverage, judge_ratio

RATE = 5
TRIALS = int(os.environ.get("TRIALS", 150))


def wandering(rng, count, seconds):
    """Of unit variance, and alike for about so many seconds."""
    kept = np.exp(-1 / (seconds * RATE))
    return lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=count + 50))[50:]


def recording(rng, people, seconds, by_person, by_camera):
    """Clusters, and a source of Gaussian luck that is partly shared by a person or a moment."""
    frames = seconds * RATE
    lengths = (RATE * rng.lognormal(1.2, 0.6, people)).astype(int).clip(1, frames)
    who = np.arange(people).repeat(lengths)
    when = np.concatenate([rng.integers(frames - n + 1) + np.arange(n) for n in lengths])

    def luck():
        own = np.sqrt(1 - by_person - by_camera) * wandering(rng, len(who), 0.5)
        shared = np.sqrt(by_camera) * wandering(rng, frames, 1)[when]
        return own + shared + np.sqrt(by_person) * rng.normal(size=people)[who]

    return Clusters(who, stretches_of(when / RATE, horizon=1)), luck


def trial(rng, scene, ratio=1.0):
    clusters, luck = recording(rng, *scene)
    difficulty, edge = np.exp(0.6 * luck()), np.exp(0.2 * luck())
    held = (luck() < norm.ppf(0.9)).astype(float)
    return clusters.ratio(ratio * difficulty * edge, difficulty / edge), clusters.share(held)


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 200)


@pytest.mark.parametrize(
    "scene",
    [(20, 40, 0.3, 0.3), (60, 90, 0.7, 0.0), (100, 30, 0.0, 0.7), (100, 120, 0.3, 0.3)],
    ids=["short", "people differ", "the camera shakes", "long"],
)
def test_intervals_seldom_miss_the_truth(scene):
    rng = np.random.default_rng(0)
    ratios, shares = zip(*(trial(rng, scene) for _ in range(TRIALS)), strict=True)
    for name, estimates, truth in (("ratio", ratios, 1), ("coverage", shares, 0.9)):
        low, high = np.array([each.interval for each in estimates if each.interval]).T
        missed = np.mean((low > truth) | (high < truth))
        print(f"{scene} {name}: {missed:.1%} of {len(low)} intervals missed")
        assert len(low) > TRIALS / 3
        assert missed < 0.1 + np.sqrt(0.1 * 0.9 / len(low))  # twice the nominal 5%, and chance


def test_a_real_difference_is_found():
    rng = np.random.default_rng(0)
    ratios = [trial(rng, (100, 120, 0.3, 0.3), ratio=0.8)[0] for _ in range(20)]
    assert sum(judge_ratio(each, "").verdict == "better" for each in ratios) >= 17


@pytest.mark.parametrize(
    ("people", "stretches"),
    [
        (np.arange(7000) % 7, np.arange(7000) // 100),
        (np.arange(7000) % 700, np.arange(7000) // 1400),
        (np.r_[np.zeros(6000, int), np.arange(1000) // 10], np.arange(7000) // 100),
    ],
    ids=["few people", "few stretches", "one who stays"],
)
def test_many_samples_of_little_evidence_give_no_claim(people, stretches):
    clusters, ones = Clusters(people, stretches), np.ones(7000)
    assert judge_ratio(clusters.ratio(ones, 2 * ones), "").verdict == "too_short"
    assert judge_coverage(clusters.share(0 * ones)).verdict == "too_short"


def test_outcomes_that_were_all_held_still_leave_some_doubt():
    low, high = Clusters(np.arange(10), np.arange(10)).share(np.ones(10)).interval
    assert (low, high) == pytest.approx((10 / (10 + 2.262**2), 1), abs=1e-3)


@pytest.mark.parametrize(
    ("judge", "low", "high", "verdict", "words"),
    [
        (judge_coverage, 0.70, 0.86, "too_small", "dangerous"),
        (judge_coverage, 0.80, 0.93, "unclear", "may be too small"),
        (judge_coverage, 0.87, 0.93, "honest", "87.0% to 93.0%"),
        (judge_coverage, 0.94, 0.99, "too_large", "cautious"),
        (judge_ratio, 0.8, 0.9, "better", "15.0% lower than it (95% interval: 10.0% lower to 20"),
        (judge_ratio, 1.1, 1.3, "worse", "20.0% higher than it"),
        (judge_ratio, 0.9, 1.02, "unclear", "10.0% lower to 2.0% higher"),
        (judge_ratio, 1.001, 1.005, "same", "as good"),
    ],
)
def test_an_interval_is_put_in_words(judge, low, high, verdict, words):
    estimate = Estimate((low + high) / 2, (low, high), 20, 20)
    finding = judge(estimate, "it") if judge is judge_ratio else judge(estimate)
    assert finding.verdict == verdict
    assert words in f"{finding.answer} {finding.evidence}"
