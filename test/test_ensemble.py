import numpy as np
import pytest
import torch
from torch import nn

from aol_ros.trajectory.ensemble.blend import Blend, ExpertErrors
from aol_ros.trajectory.ensemble.ensemble import Ensemble
from aol_ros.trajectory.ensemble.gate import EXPERTS, POOL_EXPERT, PRETRAINED_EXPERT, Gate
from aol_ros.trajectory.image_space import IMAGE
from aol_ros.trajectory.kinds import KINDS, MANNERS, PACE_OF, STANDING, STEADY, WALKING
from aol_ros.trajectory.methods import METHODS
from aol_ros.trajectory.settings import ForecasterSettings


class Constant(nn.Module):
    def __init__(self):
        super().__init__()
        self.value = nn.Parameter(torch.zeros(1))

    def forward(self, windows):
        return self.value.expand(len(windows), 15, 4)


def ensemble_of(method, size):
    return Ensemble(Constant(), ForecasterSettings(pool_size=size), METHODS[method])


def members(ensemble):
    return ensemble.pool.weights["value"][: ensemble.pool.size, 0].tolist()


def evidence(misses, blended):
    return ExpertErrors.of(misses, blended, np.zeros(50))


def one_second(ensemble, now, master, truth):
    """Every member forecasts its value."""
    ensemble.pool.sync_master({"value": torch.tensor([float(master)])})
    misses = np.ones((50, 1, 2)) * (ensemble.pool.weights["value"].numpy() - truth)
    ensemble.score(evidence(misses, misses[:, 0]), now)
    ensemble.review(now)


def test_the_papers_rule_copies_the_master_only_when_it_was_best():
    ensemble = ensemble_of("paper", 3)
    one_second(ensemble, 1, master=10, truth=10)
    one_second(ensemble, 2, master=20, truth=0)  # which an empty place would forecast
    assert (members(ensemble), ensemble.shares.tolist()) == ([20, 10], [0, 1])
    one_second(ensemble, 3, master=30, truth=30)
    assert (members(ensemble), ensemble.shares.argmax()) == ([30, 10, 30], 0)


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
        (weights,) = blend.weights(np.ones(4))
        blend.score(evidence(misses, weights @ misses), now / 10, memory=10)
    assert weights @ misses[0] == pytest.approx(0, abs=0.1)


STANDER, WALKER = (pace * len(MANNERS) + STEADY for pace in (STANDING, WALKING))


def watch(gate, kind, best, start, seconds, people=5):
    """So many people of this kind, whom only the `best` expert forecasts well."""
    misses = np.ones((50, EXPERTS, 2))
    misses[:, best] = 0.1
    for now in start + np.arange(10 * seconds) / 10:
        found = evidence(misses, gate.weights[kind] @ misses)
        gate.score(found, np.full(50, kind), seconds=people / 500, now=now, memory=10)


def test_people_who_stand_change_no_weights_but_their_own():
    gate = Gate(METHODS["default"], IMAGE)
    assert gate.weights[:, PRETRAINED_EXPERT].tolist() == [1] * KINDS
    watch(gate, STANDER, best=0, start=0, seconds=20)
    assert gate.weights[STANDER, 0] > 0.9
    assert gate.weights[PACE_OF != STANDING, PRETRAINED_EXPERT] == pytest.approx(1)


def test_a_kind_that_is_no_longer_seen_goes_back_to_the_pretrained_network():
    gate = Gate(METHODS["default"], IMAGE)
    watch(gate, WALKER, best=POOL_EXPERT, start=0, seconds=10)
    assert gate.weights[WALKER, POOL_EXPERT] > 0.9
    watch(gate, STANDER, best=POOL_EXPERT, start=10, seconds=200, people=50)
    assert gate.weights[WALKER, PRETRAINED_EXPERT] > 0.85


@pytest.mark.parametrize("method", ["paper", "b_aol", "lone_master"])
def test_the_papers_methods_and_the_lone_master_ask_only_the_pool(method):
    gate = Gate(METHODS[method], IMAGE)
    watch(gate, STANDER, best=PRETRAINED_EXPERT, start=0, seconds=2)
    assert gate.weights[:, POOL_EXPERT].tolist() == [1] * KINDS
