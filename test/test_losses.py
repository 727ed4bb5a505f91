import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from aol_ros.trajectory.learning.losses import corner_loss, displacement_loss

seeded = settings(max_examples=25, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 2**32)
LOSSES = {
    "displacement": lambda forecasts, futures: displacement_loss(forecasts, futures, torch.ones(1)),
    "corner": lambda forecasts, futures: corner_loss(forecasts, None, futures),
}


def boxes(seed):
    """Forecasts, and futures whose steps are unknown, extrapolated or observed."""
    rng = np.random.default_rng(seed)
    forecasts, futures = rng.standard_normal((6, 15, 4)), rng.standard_normal((6, 15, 5))
    futures[..., 4] = rng.choice([0, 0.15, 1], (6, 15))
    return torch.tensor(forecasts), torch.tensor(futures)


def test_displacement_is_a_mean_distance_weighted_by_step_and_by_sample():
    futures = torch.tensor([[[3, 4, 1], [6, 8, 0.5]], [[0, 1, 1], [50, 50, 0]]])
    loss = displacement_loss(torch.zeros(2, 2, 2), futures, torch.tensor([[1], [2]]))
    assert loss.item() == pytest.approx(100 * (5 / 3**0.5 + 0.5 * 10 / 4**0.5 + 2 / 3**0.5) / 2.5)


def test_a_miss_in_size_counts_a_quarter_as_much_as_one_in_position():
    moved, resized = (
        LOSSES["displacement"](torch.zeros(1, 1, 4), torch.tensor([[future]])).item()
        for future in ([3.0, 4, 0, 0, 1], [0, 0, 3.0, 4, 1])
    )
    assert resized == pytest.approx(moved / 4)


def test_an_id_switch_pulls_no_harder_than_a_small_miss_and_an_exact_forecast_not_at_all():
    forecasts = torch.zeros(3, 1, 2, requires_grad=True)
    futures = torch.tensor([[[0.03, 0.04, 1]], [[300, 400, 1]], [[0, 0, 1]]])
    LOSSES["displacement"](forecasts, futures).backward()
    pull = -100 / 3**0.5 / 3 * np.array([0.6, 0.8])
    assert forecasts.grad[:, 0].numpy() == pytest.approx(np.array([pull, pull, [0, 0]]))


@seeded
@given(seeds, st.floats(-np.pi, np.pi), st.floats(0.01, 100))
def test_displacement_ignores_the_axes_and_grows_in_step_with_the_scale(seed, angle, scale):
    forecasts, futures = boxes(seed)
    before = LOSSES["displacement"](forecasts, futures).item()
    turn = torch.tensor([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    for each in (forecasts, futures):
        each[..., :2] = each[..., :2] @ turn + 7
        each[..., :4] *= scale
    assert LOSSES["displacement"](forecasts, futures).item() == pytest.approx(scale * before)


@seeded
@given(seeds)
def test_the_corner_loss_is_the_squared_distance_of_the_corners_of_observed_boxes(seed):
    forecasts, futures = boxes(seed)
    squares = [
        np.square((guess[:2] + side * guess[2:] / 2) - (truth[:2] + side * truth[2:4] / 2)).sum()
        for guess, truth in zip(
            forecasts.flatten(0, 1).numpy(), futures.flatten(0, 1).numpy(), strict=True
        )
        if truth[4] == 1
        for side in (-1, 1)
    ]
    assert LOSSES["corner"](forecasts, futures).item() == pytest.approx(1000 * np.mean(squares))


@pytest.mark.parametrize("name", LOSSES)
def test_steps_that_have_not_happened_yet_teach_nothing(name):
    forecasts, futures = boxes(0)
    LOSSES[name](forecasts.requires_grad_(), futures).backward()
    assert not forecasts.grad[futures[..., 4] == 0].any()
    assert forecasts.grad[futures[..., 4] == 1].all()
    futures[..., 4] = 0
    assert LOSSES[name](forecasts, futures).item() == 0
