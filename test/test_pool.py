import numpy as np
import pytest
import torch
from torch import nn

from aol_ros.trajectory.pool import MIRROR, Pool
from aol_ros.trajectory.settings import ForecasterSettings


class Constant(nn.Module):
    def __init__(self):
        super().__init__()
        self.value = nn.Parameter(torch.zeros(1))

    def forward(self, windows):
        return self.value + windows


@pytest.fixture
def pool():
    return Pool(Constant(), ForecasterSettings(pool_size=3, error_memory=0.1))


def one_second(pool, now, master, errors):
    pool.mirror({"value": torch.tensor([master])})
    pool.score(np.array([errors], dtype=float), now)
    return pool.review(now)


def members(pool):
    return pool.forecast(np.zeros(1, dtype=np.float32))[: pool.size, 0].tolist()


def test_the_master_is_copied_only_when_it_was_best(pool):
    assert one_second(pool, 1, 10.0, [1, 1, 1]) == 1
    assert one_second(pool, 2, 20.0, [2, 1, 0]) is None
    assert (members(pool), pool.best) == ([20, 10], 1)  # an empty place is never chosen
    assert one_second(pool, 3, 30.0, [1, 2, 0]) == 2
    assert (members(pool), pool.best) == ([30, 10, 30], MIRROR)


def test_a_full_pool_replaces_its_least_recently_used_member(pool):
    one_second(pool, 1, 10.0, [1, 9, 9])
    one_second(pool, 2, 20.0, [1, 9, 9])
    one_second(pool, 3, 30.0, [9, 1, 9])  # the older copy is used again
    one_second(pool, 4, 40.0, [1, 9, 9])
    assert members(pool) == [40, 10, 40]


def test_nothing_is_copied_without_new_outcomes(pool):
    pool.score(np.empty((0, 3)), 5)
    assert pool.review(5) is None
