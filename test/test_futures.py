"""Several futures, their odds and their ellipses, in metres."""

import numpy as np
import pytest
import torch

from aol_ros.benchmarks.forgetting import stays, visitors_errors
from aol_ros.people.positions import Positions
from aol_ros.trajectory.forecaster import Forecaster, load_forecasters
from aol_ros.trajectory.forecasts import MATRIX
from aol_ros.trajectory.futures import LOGIT, MODES, SINGLE, covariances_of
from aol_ros.trajectory.ground import place
from aol_ros.trajectory.ground.space import GROUND_WITH_PLACE
from aol_ros.trajectory.ground.windows import PLACE, UNIT_M, mirrored
from aol_ros.trajectory.learning.losses import uncertainty_loss
from aol_ros.trajectory.networks.loading import load_network
from aol_ros.trajectory.settings import ForecasterSettings

AT_2_S = 9


def frames(seconds, people, fps=5, noise=0.0):
    """`people` gives each id's place, as a complex number, at a time."""
    rng = np.random.default_rng(0)
    for number in range(round(seconds * fps) + 1):
        places = people(number / fps)
        points = np.array([*places.values()], complex).view(float).reshape(-1, 2)
        yield Positions(
            number / fps, tuple(places), rng.normal(points, noise), np.ones(len(points))
        )


def last_forecasts(recording, network="ground", **settings):
    forecaster = Forecaster(load_network(network), ForecasterSettings(**settings))
    *_, (_, forecasts) = forecaster.replay(recording)
    return forecasts


def fork(turns):
    """Someone comes every 2 s, reaches the origin after 3 s, and turns as `turns` says in turn."""

    def people(t):
        ages = {n: t - 2 * n for n in range(int(t / 2) + 1) if t - 2 * n < 8}
        return {
            str(n): 1.3 * (min(age - 3, 0) + max(age - 3, 0) * np.exp(0.8j * turns[n % len(turns)]))
            for n, age in ages.items()
        }

    return people


def test_the_odds_come_to_reflect_the_place():
    turns = np.random.default_rng(0).permutation([1] * 45 + [-1] * 15)
    forecasts = last_forecasts(frames(120.4, fork(turns), noise=0.01))
    row = forecasts.ids.index("59")  # 0.6 s before the fork
    odds, ends = forecasts.modes.probabilities[row], forecasts.modes.paths[row, :, 14] @ (1, 1j)
    left, right = (abs(ends - 1.3 * 2.4 * np.exp(0.8j * side)) < 1 for side in (1, -1))
    assert (odds[left].sum(), odds[right].sum()) == pytest.approx((0.75, 0.25), abs=0.17)
    assert forecasts.futures[row, 14, 1] > 1  # the best single guess is the likelier way


def test_the_place_recalls_how_others_left_their_line_and_nothing_of_oneself():
    def recalled(seconds, turn):
        builder = GROUND_WITH_PLACE.window_builder(ForecasterSettings())
        return [builder.observe(frame) for frame in frames(seconds, fork([turn]))][-1].windows

    assert not recalled(1.8, 1)[..., PLACE].any()
    left, right = recalled(41, 1), recalled(41, -1)
    near = left[-2, : place.OUTCOMES, PLACE]  # of the one at the fork
    departures = 1.3 * place.AHEAD_S * (np.exp(0.8j) - 1)
    assert UNIT_M * near[:, place.MEAN] @ (1, 1j) == pytest.approx(departures, abs=0.6)
    assert mirrored(left)[..., PLACE] * (-1, -1, 1, 1, 1, 1) == pytest.approx(
        right[..., PLACE], abs=1e-4
    )


@pytest.mark.parametrize("network", ["ground", "plug_ins:OnGround"])
@pytest.mark.parametrize("frozen", [True, False])
def test_turning_the_frame_turns_everything_and_changes_nothing_else(network, frozen):
    def forecasts(turn, shift):
        def people(t):
            return {k: turn * at + shift for k, at in (fork([1, 1, -1])(t) | {"still": 3j}).items()}

        found = last_forecasts(frames(8, people), network, frozen=frozen)
        odds, paths, spreads = found.modes
        rotation = np.array([[turn.real, -turn.imag], [turn.imag, turn.real]])
        paths = np.hstack([found.futures[:, None], paths]) - (shift.real, shift.imag)
        spreads = np.hstack([found.covariances[:, None], spreads])[..., MATRIX]
        return odds, paths @ rotation, rotation.T @ spreads @ rotation

    for plain, turned in zip(forecasts(1 + 0j, 0j), forecasts(np.exp(1j), 300 - 70j), strict=True):
        assert turned == pytest.approx(plain, rel=0.01, abs=2e-3)


def test_a_walkers_ellipse_is_larger_than_a_standers_and_a_noisy_tracks_than_a_clean_ones():
    def areas(noise):
        recording = frames(4, lambda t: {"stands": 0, "walks": 9j + 1.3 * t}, 10, noise)
        return (
            np.linalg.det(last_forecasts(recording, frozen=True).covariances[:, AT_2_S][:, MATRIX])
            ** 0.5
        )

    clean, noisy = areas(0.005), areas(0.1)
    assert clean[1] > 4 * clean[0]
    assert (noisy > 1.5 * clean).all()


@pytest.mark.parametrize("speed", [3, 5, 7])
@pytest.mark.parametrize("fps", [2, 10])
def test_a_runner_is_forecast_to_run_on_from_their_first_half_second(speed, fps):
    forecasts = last_forecasts(frames(0.5, lambda t: {"ann": speed * t}, fps, noise=0.02))
    assert forecasts.futures[0, 4] == pytest.approx((1.5 * speed, 0), abs=0.12 * speed)


@pytest.mark.parametrize("space", ["image", "ground"])
@pytest.mark.parametrize(
    ("usual", "visitor"),
    [("standing", "walking"), ("standing", "starting"), ("walking", "turning")],
)
def test_a_visitor_unlike_everyone_lately_is_forecast_as_well_as_by_the_pretrained_weights(
    space, usual, visitor
):
    people = stays(usual, visitor, quiet_s=40, visits=1, seed=1)
    frozen, learning = (
        visitors_errors(load_forecasters(ForecasterSettings(frozen=frozen), [space])[space], people)
        for frozen in (True, False)
    )
    assert learning[0] < 1.1 * frozen[0]
    if (
        space == "ground"
    ):  # one Gaussian is calibrated only at 90%, and says nothing of rare futures
        assert learning[1] < frozen[1] + 0.7


def test_the_loss_is_least_for_the_true_odds_and_an_ellipse_that_holds_nine_in_ten():
    rng, outputs = np.random.default_rng(0), torch.zeros(3, 1, 6)
    outputs[1:, 0, 0] = torch.tensor([-0.1, 0.1])
    outputs[..., 2] = -2
    sides = np.where(np.arange(400) < 280, -0.3, 0.3)
    ends = rng.normal(np.c_[sides, 0 * sides], 0.03)
    futures = torch.tensor(np.c_[ends, np.ones(400)], dtype=torch.float32)[:, None].expand(
        -1, 16, -1
    )
    optimizer = torch.optim.Adam([outputs.requires_grad_()], 0.02)
    for _ in range(250):
        optimizer.zero_grad()
        uncertainty_loss(outputs.expand(400, -1, 16, -1), futures).backward()
        optimizer.step()
    found = outputs.detach()[:, 0]
    assert found[MODES, 0].numpy() == pytest.approx([-0.3, 0.3], abs=0.03)
    assert found[MODES, LOGIT].softmax(0).numpy() == pytest.approx([0.7, 0.3], abs=0.05)
    assert covariances_of(found[MODES].numpy())[:, ::2] == pytest.approx(0.03**2, rel=0.4)
    ellipse = covariances_of(found[SINGLE].numpy())[MATRIX]
    assert np.mean((ends @ np.linalg.inv(ellipse) * ends).sum(axis=1) < 4.605) == pytest.approx(
        0.9, abs=0.05
    )
