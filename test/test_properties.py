"""What holds for any input. The examples are drawn from a fixed seed."""

from dataclasses import replace

import numpy as np
import pytest
from aol_ros.msg import GroundPredictionArray, PredictionArray
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from rclpy.serialization import deserialize_message
from robots import Robot
from ros_helpers import boxes_of, detections_message

from aol_ros.geometry.ground import Ground
from aol_ros.messages.ground_predictions import to_ground_forecasts, write_ground_predictions
from aol_ros.messages.predictions import to_forecasts, write_predictions
from aol_ros.people.detections import Detections
from aol_ros.people.settings import GroundSettings
from aol_ros.pipeline import InMetres, InPixels, Pipeline
from aol_ros.trajectory.ensemble.blend import ExpertErrors
from aol_ros.trajectory.ensemble.ensemble import PRETRAINED, Ensemble
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.forecasts import Forecasts, Modes
from aol_ros.trajectory.learning.master import parameters_of
from aol_ros.trajectory.methods import METHODS
from aol_ros.trajectory.networks.loading import load_network
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.tracks import Tracks

seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)
names = st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=8)
seeds = st.integers(0, 2**32)
MOTION, GROUND = load_network(), load_network("ground")


@seeded
@given(st.lists(st.tuples(st.floats(0.002, 0.2), st.booleans()), min_size=2, max_size=60), seeds)
def test_resampling_is_linear_interpolation_of_the_sightings(frames, seed):
    rng, tracks = np.random.default_rng(seed), Tracks(1.5, 1.5, 2, confident=1)
    times, values, now = [], [], 0.0
    for step, hidden in frames:
        now += step
        if hidden and times and now - times[-1] < 0.5:
            tracks.update(now, ("other",), rng.random((1, 2)))
        else:
            times.append(now)
            values.append(rng.random(2))
            (_, column), _ = tracks.update(now, (str(now), "ann"), np.array([(0, 0), values[-1]]))
            asked = now - rng.uniform(0, 1.5, 10)
            expected = np.transpose(
                [np.interp(asked, times, each) for each in np.transpose(values)]
            )
            assert tracks.resample(asked, np.array([column]))[0] == pytest.approx(expected)
            assert tracks.at(asked, np.full(10, column)) == pytest.approx(expected)


@seeded
@given(st.sampled_from(list(METHODS)), st.integers(1, 6), seeds)
def test_the_pool_stays_within_its_size_and_its_weights_are_shares(method, size, seed):
    rng, ensemble = (
        np.random.default_rng(seed),
        Ensemble(MOTION, ForecasterSettings(pool_size=size), METHODS[method]),
    )
    pretrained = parameters_of(MOTION)
    for now in rng.exponential(1, 25).cumsum():
        ensemble.pool.sync_master({name: weights + now for name, weights in pretrained.items()})
        misses = rng.normal(
            0,
            10.0 ** rng.uniform(-6, 1, (ensemble.pool.capacity, 1)),
            (9, ensemble.pool.capacity, 2),
        )
        ensemble.score(ExpertErrors.of(misses, misses.mean(axis=1), rng.integers(15, size=9)), now)
        ensemble.review(now)
        assert len(ensemble.shares) == ensemble.pool.size <= size
        assert (ensemble.shares.min() >= 0, ensemble.shares.sum()) == (True, pytest.approx(1))
    if METHODS[method].contexts and ensemble.pool.size > 1:
        assert all(ensemble.pool.member(PRETRAINED)[k].equal(v) for k, v in pretrained.items())


@seeded
@given(st.lists(names, max_size=5), st.sampled_from([None, False, True]), seeds)
def test_forecasts_cross_the_wire_unchanged(ids, optical, seed):
    rng, (horizon, dims) = np.random.default_rng(seed), (15, 4) if optical is None else (24, 2)
    histories = [rng.random((rng.integers(1, 17), dims)) for _ in ids]
    futures, covariances = (rng.random((len(ids), horizon, size)) for size in (dims, 3))
    sent = Forecasts(tuple(ids), histories, futures, covariances, member=3, training_rounds=seed)
    odds = rng.random((len(ids), 6)) * (np.arange(6) <= rng.integers(6, size=(len(ids), 1)))
    modes = Modes(odds, *(rng.random((len(ids), 6, horizon, size)) for size in (2, 3)))
    if optical is None:
        data = write_predictions(sent, 1, "camera")
        received = to_forecasts(deserialize_message(data, PredictionArray))
    else:
        data = write_ground_predictions(replace(sent, several=modes), Ground("", optical, -1), 1)
        received, _ = to_ground_forecasts(deserialize_message(data, GroundPredictionArray))
        for ours, theirs in zip(received.modes, modes, strict=True):
            assert ours[received.modes.probabilities > 0] == pytest.approx(
                theirs[odds > 0], abs=1e-6
            )
    assert (received.ids, received.member, received.training_rounds) == (sent.ids, 3, seed)
    pairs = [(received.futures, futures), (received.covariances, covariances)]
    for ours, theirs in [*pairs, *zip(received.histories, histories, strict=True)]:
        assert ours == pytest.approx(theirs, abs=1e-6)


@st.composite
def detections(draw, values):
    ids = tuple(draw(st.lists(st.sampled_from(["", "a", "b"]) | names, max_size=4)))
    boxes, scores = (
        draw(arrays(float, shape, elements=values)) for shape in ((len(ids), 4), len(ids))
    )
    return Detections(draw(st.integers(0, 2 * 10**9)), ids, boxes, scores)


@seeded
@given(detections(st.floats()))
def test_what_rclpy_sends_is_read_alike_from_its_bytes(sent):
    received = boxes_of(detections_message(sent))
    assert (received.stamp_ns, received.ids) == (sent.stamp_ns, sent.ids)
    assert np.array_equal(received.boxes, sent.boxes, equal_nan=True)


@seeded
@given(st.lists(detections(st.floats(0, 700) | st.floats()), max_size=12), st.booleans())
def test_no_messages_give_a_forecast_that_is_not_finite(messages, in_order):
    forecasters = {
        space: Forecaster(network, ForecasterSettings(batch_size=8))
        for space, network in (("image", MOTION), ("ground", GROUND))
    }
    pipeline = Pipeline(forecasters, ground=GroundSettings("base_link"))
    if in_order:
        messages = [replace(m, stamp_ns=count * 10**8) for count, m in enumerate(messages, start=1)]
    for _, forecasts in pipeline.run([*Robot().shot(0).inputs(), *messages], InPixels | InMetres):
        assert len(set(forecasts.ids) - {""}) == len(forecasts.ids)
        assert np.isfinite(forecasts.futures).all()
        assert np.isfinite(forecasts.covariances).all()
        assert all(np.isfinite(part).all() for part in forecasts.modes)
