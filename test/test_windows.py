import numpy as np
import pytest
from helpers import SIZE, numbered, seen, walker

from aol_ros.people.frames import Frame
from aol_ros.pipeline import Pipeline
from aol_ros.trajectory import windows
from aol_ros.trajectory.learning.losses import WEIGHT
from aol_ros.trajectory.learning.pretraining import harvest
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.windows import ImageWindowBuilder


@pytest.fixture
def builder():
    return ImageWindowBuilder(ForecasterSettings())


@pytest.fixture
def observe(builder):
    pipeline = Pipeline(size=SIZE)
    return lambda detections: builder.observe(*pipeline.run([detections], Frame))


def seconds_known(observation):
    return observation.windows[0, :, windows.SEEN].sum() * windows.STEP_S


@pytest.mark.parametrize("fps", [5, 7.5, 14, 30, 60])
def test_history_is_resampled_by_stamp_despite_jitter_and_gaps(observe, fps):
    rng = np.random.default_rng(0)
    times = (np.arange(3 * fps) + rng.uniform(-0.2, 0.2, int(np.ceil(3 * fps)))) / fps
    for time in times:
        hidden = 1.9 < time < 2.1
        observation = observe(seen(time) if hidden else seen(time, ann=walker(time)))
    x = observation.windows[0, :, 0] * 640 + 320
    assert x == pytest.approx(walker(times[-1] + windows.PAST_S)[0], abs=1e-3)
    assert seconds_known(observation) == pytest.approx(1.5)


def test_a_person_counts_from_the_second_sighting(observe):
    assert observe(seen(0, ann=walker(0))).ids == ()
    observation = observe(seen(0.02, ann=walker(0.02), bob=walker(3)))
    assert observation.ids == ("ann",)
    assert seconds_known(observation) == pytest.approx(0.02)


def test_an_id_that_returns_after_a_long_gap_is_someone_new(observe):
    for time in (0, 0.1, 0.2):
        observe(seen(time, ann=walker(time)))
    assert observe(seen(0.9, ann=walker(0.9))).ids == ()
    assert seconds_known(observe(seen(1, ann=walker(1)))) == pytest.approx(0.1)


def test_nothing_is_learned_across_a_jump():
    frames = [seen(t, ann=(100 if t < 2 else 500, 240, 40, 100)) for t in np.arange(40) / 10]
    samples = harvest(numbered(frames))
    assert len(samples) > 30
    assert not samples.futures[..., :WEIGHT].any()
    assert np.ptp(samples.windows[..., 0], axis=1).max() == 0


def test_samples_hold_what_happened_next_and_only_confident_boxes():
    frames = [seen(t, 0.1 if 1.95 < t < 2.05 else 1, ann=walker(t)) for t in np.arange(40) / 10]
    samples = harvest(numbered(frames))
    starts = (samples.windows[:, -1, 0] * 640 + 320 - 100) / 50
    arrival = starts[:, None] + windows.AHEAD_S
    expected = np.where((abs(arrival - 2) < 0.05) | (arrival > 3.95), 0, 50 * windows.AHEAD_S)
    assert abs(starts - 2).min() > 0.05
    assert samples.futures[..., 0] * 640 == pytest.approx(expected, abs=1e-3)
    assert np.array_equal(samples.futures[..., WEIGHT], expected > 0)


def test_a_late_message_is_skipped_and_a_loop_starts_afresh(observe):
    for time in (10, 10.1, 10.2):
        observe(seen(time, ann=walker(time - 10)))
    assert observe(seen(10.1, ann=walker(0.1))).ids == ()
    assert seconds_known(observe(seen(10.3, ann=walker(0.3)))) == pytest.approx(0.3)

    assert observe(seen(1, ann=walker(0))).ids == ()
    assert seconds_known(observe(seen(1.1, ann=walker(0.1)))) == pytest.approx(0.1)


def test_departed_people_are_forgotten(builder, observe):
    for frame in range(500):
        observe(seen(frame / 10, **{str(frame // 2): walker(0)}))
    assert len(builder.tracks.serials) < 12


@pytest.mark.parametrize(("x", "walks_on"), [(560, True), (300, False)])
def test_only_a_track_that_ends_at_the_edge_is_taken_to_walk_on(x, walks_on):
    walk = [seen(t / 10, ann=(x + 5 * t, 240, 40, 100)) for t in range(12)]
    futures = harvest(numbered([*walk, seen(1.5), seen(1.8)])).futures
    assert futures[..., WEIGHT].all() == walks_on
    assert futures[0, -1, 0] * 640 == pytest.approx(75 * walks_on)
