import threading
from itertools import islice

import numpy as np
import pytest
import torch
from helpers import SIZE, frame_of, numbered, seen, step, swaying, walker

from aol_ros.benchmarks.splicing import splice
from aol_ros.evaluation.comparison import Run
from aol_ros.evaluation.scoring import GroundTruth
from aol_ros.simulation.street import Street
from aol_ros.simulation.tracker_noise import TrackerNoise
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.learning.optimizer import FlatAdamW
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.windows import AHEAD_S


def run(network, frames, **settings):
    return list(Forecaster(network, ForecasterSettings(**settings)).replay(frames))


@pytest.mark.parametrize("size", [SIZE, None])
@pytest.mark.parametrize("fps", [5, 14, 60])
def test_a_steady_walker_is_forecast_to_walk_on(network, fps, size):
    times = np.arange(2 * fps + 1) / fps
    _, forecasts = run(network, numbered((seen(t, ann=walker(t)) for t in times), size))[-1]
    expected = [walker(2 + ahead) for ahead in AHEAD_S]
    assert forecasts.futures[0] == pytest.approx(np.array(expected), abs=12)  # of 75 px walked
    assert forecasts.histories[0][-1] == pytest.approx(walker(2), abs=1e-3)


def test_someone_standing_still_is_forecast_to_stay(network):
    _, forecasts = run(network, numbered(seen(t / 10, ann=walker(0)) for t in range(20)))[-1]
    assert abs(forecasts.futures[0] - walker(0)).max() < 2


def test_the_shipped_weights_beat_straight_lines_on_unseen_streets(network):
    ratios = []
    for seed in range(100, 104):
        rng = np.random.default_rng(seed)
        street, tracker = Street.random(rng), TrackerNoise(rng)
        moments = islice(street.moments(rng), int(12 * street.fps))
        frames = numbered((tracker(m.people.select(m.visible)) for m in moments), street.size)
        ratios.append(GroundTruth(frames).score(run(network, frames, frozen=True)).ratio)
    assert np.mean(ratios) < 0.85


def test_learning_beats_the_frozen_network_in_a_new_place(network):
    frames = numbered(map(swaying, np.arange(200) / 10))
    truth = GroundTruth(frames[100:])
    forecaster = Forecaster(network, ForecasterSettings())
    adapted = truth.score(forecaster.replay(frames))
    assert adapted.error < 0.5 * truth.score(run(network, frames, frozen=True)).error
    assert forecaster.ensemble.pool.size == 10


@pytest.mark.parametrize(("score", "frozen"), [(0.4, False), (1.0, True)])
def test_nothing_is_learned_from_weak_boxes_or_when_frozen(network, score, frozen):
    answers = run(network, numbered(swaying(t / 10, score) for t in range(30)), frozen=frozen)
    assert len(answers[-1][1].ids) == 4
    assert answers[-1][1].training_rounds == 0


def test_an_idle_master_stops_training(network):
    forecaster = Forecaster(network, ForecasterSettings())
    list(forecaster.replay(numbered(swaying(t / 10) for t in range(20))))
    snapshot = forecaster.master.snapshot
    forecaster.master.train()
    assert snapshot.rounds > 10
    assert forecaster.master.snapshot is snapshot


def test_a_round_in_progress_neither_delays_nor_changes_forecasts(network, monkeypatch):
    busy, idle = (Forecaster(network, ForecasterSettings(pool_size=1)) for _ in range(2))
    for time in np.arange(10) / 10:
        step(busy, frame_of(swaying(time)))
        step(idle, frame_of(swaying(time)))

    halfway, resume = threading.Event(), threading.Event()

    def descend_then_stall(*arguments, descend=FlatAdamW.step):
        descend(*arguments)
        halfway.set()
        resume.wait(30)

    monkeypatch.setattr(FlatAdamW, "step", descend_then_stall)
    worker = threading.Thread(target=busy.master.train)
    worker.start()
    assert halfway.wait(30)
    during, expected = (step(each, frame_of(swaying(1.0))) for each in (busy, idle))
    assert worker.is_alive()
    resume.set()
    worker.join()
    for time in (1.1, 1.2):
        after, untrained = (step(each, frame_of(swaying(time))) for each in (busy, idle))

    assert np.array_equal(during.futures, expected.futures)
    assert not np.array_equal(after.futures, untrained.futures)


def test_wild_boxes_never_poison_the_weights(network):
    rng = np.random.default_rng(0)
    wild = (
        seen(t / 10, **{str(i): 10.0 ** rng.uniform(-4, 6, 4) for i in range(5)}, ann=walker(0))
        for t in range(60)
    )
    forecaster, frames = Forecaster(network, ForecasterSettings()), numbered(wild)
    assert all(np.isfinite(f.futures).all() for _, f in forecaster.replay(frames))
    assert all(torch.isfinite(w).all() for w in forecaster.master.snapshot.weights.values())


def test_ellipses_come_to_hold_nine_outcomes_in_ten_at_any_noise(network):
    for noise in (0.3, 5):
        rng = np.random.default_rng(0)
        places = {f"p{i}": np.array([80 + 90 * i, 240, 40, 100]) for i in range(6)}
        frames = numbered(
            seen(
                t / 10,
                **{k: box + rng.normal(0, noise, 4) * (1, 0.3, 0, 0) for k, box in places.items()},
            )
            for t in range(200)
        )
        score = GroundTruth(frames[80:]).score(run(network, frames, frozen=True))
        assert 0.85 < score.coverage < 0.95


def test_the_pool_remembers_a_place_that_the_master_has_unlearned(network):
    def corner(seconds, turn):
        """People who look alike in both places, until they turn up in one and down in the other."""
        ages = {str(i): seconds - i / 2 for i in range(60) if 0 <= seconds - i / 2 < 2.5}
        boxes = {
            i: (200 + 60 * age, 240 + 60 * turn * max(0, age - 1.5), 40, 100)
            for i, age in ages.items()
        }
        return seen(seconds, **boxes)

    visits = [(1, 120), (-1, 180), (1, 50)]
    frames, starts = splice(numbered(corner(t / 10, turn) for t in range(n)) for turn, n in visits)
    truth = GroundTruth(frames)
    result = Run(Forecaster(network, ForecasterSettings(replay_size=300)), frames, truth)
    back = truth.times > starts[-1]
    master, pool = (truth.distances(paths)[back].mean() for paths in (result.master, result.paths))
    assert pool < 0.9 * master


def test_it_learns_the_same_from_frames_that_it_was_not_asked_to_forecast(network):
    frames = numbered(swaying(1 + frame / 30) for frame in range(90))
    asked, unasked = (Forecaster(network, ForecasterSettings()) for _ in range(2))
    *_, (_, expected) = asked.replay(frames)
    for frame in frames[:-1]:
        unasked.observe(frame)
        unasked.learn()
        unasked.train_if_due()
    assert expected.training_rounds > 3
    assert np.array_equal(unasked.predict(frames[-1]).futures, expected.futures)
