import numpy as np
import pytest
import torch
from torch import nn

from aol_ros.trajectory.ensemble.blend import Blend, ExpertErrors
from aol_ros.trajectory.ensemble.ensemble import Ensemble
from aol_ros.trajectory.ensemble.mixture import LINES
from aol_ros.trajectory.methods import METHODS
from aol_ros.trajectory.settings import ForecasterSettings


class Constant(nn.Module):
    def __init__(self):
        super().__init__()
        self.value = nn.Parameter(torch.zeros(1))


def ensemble_of(method, size):
    return Ensemble(Constant(), ForecasterSettings(pool_size=size), METHODS[method])


def members(ensemble):
    return ensemble.pool.weights["value"][: ensemble.pool.size, 0].tolist()


def evidence(misses, published):
    return ExpertErrors(
        misses, np.linalg.norm(misses, axis=-1).sum(axis=0), published, np.zeros(50)
    )


def one_second(ensemble, now, master, truth):
    """Every member forecasts its value, and the lines are far off."""
    ensemble.pool.sync_master({"value": torch.tensor([float(master)])})
    misses = np.full((50, ensemble.capacity, 2), 500.0)
    misses[:, LINES:] = ensemble.pool.weights["value"].numpy() - truth
    ensemble.score(evidence(misses, misses[:, LINES]), now)
    ensemble.review(now)


def test_the_papers_rule_copies_the_master_only_when_it_was_best():
    ensemble = ensemble_of("paper", 3)
    one_second(ensemble, 1, master=10, truth=10)
    one_second(ensemble, 2, master=20, truth=0)  # which an empty place would forecast
    assert (members(ensemble), ensemble.weights.tolist()) == ([20, 10], [0] * LINES + [0, 1])
    one_second(ensemble, 3, master=30, truth=30)
    assert (members(ensemble), ensemble.weights[LINES:].argmax()) == ([30, 10, 30], 0)


def test_the_papers_rule_replaces_the_least_recently_used_member():
    ensemble = ensemble_of("paper", 3)
    for now, (master, truth) in enumerate([(10, 10), (20, 20), (30, 10), (40, 40)], start=1):
        one_second(ensemble, now, master, truth)
    assert members(ensemble) == [40, 10, 40]


def test_a_long_stay_does_not_push_out_another_place_or_the_pretrained_member():
    ensemble = ensemble_of("default", 5)
    for now, value in enumerate([-50, -51, -52, *range(100, 130)], start=1):
        one_second(ensemble, now, master=value, truth=value)
    assert members(ensemble)[:2] == [129, 0]
    assert -52 in members(ensemble)


def test_b_aol_keeps_no_copies():
    ensemble = ensemble_of("b_aol", 10)
    one_second(ensemble, 1, master=10, truth=10)
    assert members(ensemble) == [10]


def test_the_blend_finds_experts_whose_errors_cancel_and_drops_a_wild_one():
    blend, misses = Blend(4), np.ones((50, 4, 2)) * np.c_[[3, -1, 2, 1000]]
    for now in range(60):
        weights = blend.weights(np.ones(4))
        blend.score(evidence(misses, weights @ misses), now / 10, memory=10)
    assert weights @ misses[0] == pytest.approx(0, abs=0.1)
