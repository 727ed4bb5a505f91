"""One contract for every network."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import numbered, seen, swaying, walker

from aol_ros.common.errors import InputError
from aol_ros.evaluation.scoring import GroundTruth
from aol_ros.people.positions import Positions
from aol_ros.trajectory.ensemble.gate import Gate
from aol_ros.trajectory.ensemble.lines import line_velocities
from aol_ros.trajectory.ensemble.mixture import Mixture
from aol_ros.trajectory.ensemble.pool import Pool
from aol_ros.trajectory.forecaster import Forecaster
from aol_ros.trajectory.futures import offsets_of
from aol_ros.trajectory.image_space import IMAGE_WITH_POSE
from aol_ros.trajectory.learning.master import parameters_of
from aol_ros.trajectory.learning.pretraining import harvest
from aol_ros.trajectory.methods import METHODS
from aol_ros.trajectory.networks.loading import load_network, save_network, space_of
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.windows import CAMERA, mirrored

IN_PIXELS = ("motion", "lstm", "fpl")
every_network = pytest.mark.parametrize("name", [*IN_PIXELS, "plug_ins:Gru", "ground"])
SWING = numbered(swaying(t / 10) for t in range(30))


def swing(name):
    if name != "ground":
        return SWING
    seen = [frame.detections for frame in SWING]
    return [Positions(d.number / 10, d.ids, d.boxes[:, :2] / 60, d.scores) for d in seen]


def posed(detections, lean):
    joints = detections.boxes[:, None, :2] + np.c_[lean * np.arange(17), np.arange(17)]
    joints[:, 3] = np.nan
    return replace(detections, keypoints=joints)


@every_network
def test_training_makes_no_tensor_on_another_device(name):
    """torch's meta device stands in for a GPU: it, too, refuses to mix with the CPU."""
    network = load_network(name).to("meta")
    space = space_of(network)
    samples = harvest(swing(name), space)
    windows, futures = (torch.from_numpy(x).to("meta") for x in (samples.windows, samples.futures))
    space.loss(network(windows), windows, futures).backward()
    assert {each.grad.device.type for each in network.parameters()} == {"meta"}


@every_network
def test_each_person_is_forecast_alone_and_the_same_after_saving(name, tmp_path):
    network = load_network(name)
    save_network(network, name, tmp_path / "weights")
    windows = torch.from_numpy(harvest(swing(name), space_of(network)).windows)
    together = network(windows)
    shape = {"motion": (1, 15, 8), "ground": (7, 24, 6)}.get(name, (15, 4))
    assert together.shape == (len(windows), *shape)
    assert torch.allclose(
        load_network(name, tmp_path / "weights")(windows[:1]), together[:1], atol=1e-4
    )


@every_network
def test_a_pool_answers_as_its_members_would_one_by_one(name):
    network = load_network(name)
    windows = harvest(swing(name), space_of(network)).windows[::9]
    pool, weights = Pool(network, 3), parameters_of(network)
    pool.copy_master(1)
    pool.sync_master({key: 0.9 * value for key, value in weights.items()})
    changed, original = pool.offsets(windows)
    (alone,) = offsets_of(network(torch.from_numpy(windows)).detach().numpy()[None])
    assert original == pytest.approx(alone, abs=1e-5)
    assert not np.allclose(changed, original)
    mixture = Mixture(network, pool, Gate(METHODS["lone_master"], pool.space))
    mixture.update(np.array([0.25, 0.75]), related=True)
    lines = line_velocities(windows, pool.space.dims)
    mixed = mixture(windows, lines, np.zeros(len(windows), int)).offsets
    apart = np.abs(changed - original).max()
    assert mixed == pytest.approx(0.25 * changed + 0.75 * original, abs=0.05 * apart)


@pytest.mark.parametrize("name", ["motion", "ground"])
def test_the_default_networks_answer_the_same_in_numpy(name):
    network = load_network(name)
    windows = harvest(swing(name), space_of(network)).windows
    windows[..., CAMERA] = np.random.default_rng(0).random(windows[..., CAMERA].shape) / 100
    in_torch = network(torch.from_numpy(windows)).detach().numpy()
    assert Pool(network, 1).outputs(windows)[0] == pytest.approx(in_torch, abs=1e-4)


@every_network
def test_the_master_learns_online(name):
    network = load_network(name)
    forecaster = Forecaster(network, ForecasterSettings(batch_size=16, pool_size=2))
    assert all(np.isfinite(f.futures).all() for _, f in forecaster.replay(swing(name)))
    samples = harvest(swing(name), space_of(network))
    windows, futures = torch.from_numpy(samples.windows), torch.from_numpy(samples.futures)
    master, pretrained = torch.from_numpy(forecaster.ensemble.pool.outputs(samples.windows))
    assert space_of(network).loss(master, windows, futures) < space_of(network).loss(
        pretrained, windows, futures
    )


@pytest.mark.parametrize("name", IN_PIXELS)
def test_the_pretrained_weights_know_that_walkers_walk_on(name):
    frames = numbered(seen(t / 10, ann=walker(t / 10)) for t in range(25))
    forecaster = Forecaster(load_network(name), ForecasterSettings(frozen=True))
    assert GroundTruth(frames).score(forecaster.replay(frames)).error < 7  # of 27 px walked


def test_fpl_ignores_poses_until_it_has_learned_from_them():
    def forecasts(pool, lean):
        people = (posed(f.detections, lean) if lean else f.detections for f in SWING)
        return pool.offsets(harvest(numbered(people), IMAGE_WITH_POSE).windows[-4:])

    forecaster = Forecaster(load_network("fpl"), ForecasterSettings(batch_size=8, pool_size=2))
    list(forecaster.replay(numbered(posed(f.detections, 1) for f in SWING[:12])))
    (master, pretrained), (master_blind, pretrained_blind) = (
        forecasts(forecaster.ensemble.pool, lean) for lean in (1, None)
    )
    assert np.array_equal(pretrained, pretrained_blind)
    assert not np.array_equal(master, master_blind)


def test_a_mirrored_window_is_what_a_mirrored_camera_gives():
    def flipped(people):
        swapped = people.keypoints[:, [0, *(i + (-1) ** (i + 1) for i in range(1, 17))]]
        boxes = people.boxes * (-1, 1, 1, 1) + (640, 0, 0, 0)
        return replace(people, boxes=boxes, keypoints=swapped * (-1, 1) + (640, 0))

    people = [posed(frame.detections, 1) for frame in SWING]
    real, image = (harvest(numbered(p), IMAGE_WITH_POSE) for p in (people, map(flipped, people)))
    assert mirrored(real.windows) == pytest.approx(image.windows, abs=1e-5)


def test_a_users_network_gets_windows_that_it_can_view():
    forecaster = Forecaster(load_network("plug_ins:Viewing"), ForecasterSettings(batch_size=16))
    *_, (_, forecasts) = forecaster.replay(SWING)
    assert forecasts.training_rounds


def test_a_broken_network_does_no_more_harm_than_a_straight_line():
    frames = numbered(swaying(t / 10) for t in range(60))
    forecaster = Forecaster(load_network("plug_ins:Broken"), ForecasterSettings())
    assert GroundTruth(frames).score(forecaster.replay(frames)).ratio < 1.05


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("transformer", "must be motion, lstm, fpl, ground or module:Class"),
        ("absent:Net", "No module named 'absent'"),
        ("plug_ins:Misshapen", r"to \(2, 15, 2\), not \(2, 15, 4\)"),
    ],
)
def test_an_unusable_network_is_refused_with_the_cause(name, cause):
    with pytest.raises(InputError, match=cause):
        load_network(name)
