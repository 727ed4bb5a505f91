"""The network for positions in metres."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from aol_ros.trajectory.ground import windows as w
from aol_ros.trajectory.networks.perceptron import Perceptron

STILL = 0.01 / w.UNIT_M  # a step shorter than this counts as standing still
STEP_FEATURES = 13
PRESENT_FEATURES = 8
RECENCY = 0.75 ** torch.arange(w.HISTORY_STEPS - 1, -1, -1)


class GroundNetwork(nn.Module):
    """A perceptron on inputs rotated to the person's heading, so the frame's axes do not matter."""

    on_ground = True
    mergeable = True

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        features = w.HISTORY_STEPS * STEP_FEATURES + PRESENT_FEATURES
        self.layers = Perceptron(features, width, w.HORIZON_STEPS * 2)

    def forward(self, windows: Tensor) -> Tensor:
        features, axes = encode(windows)
        return decode(self.layers(features), axes)

    def forward_all(self, weights: Mapping[str, Tensor], windows: Tensor) -> Tensor:
        features, axes = encode(windows)
        return decode(self.layers.forward_all(weights, "layers", features), axes)


def decode(outputs: Tensor, axes: Tensor) -> Tensor:
    forward, left = outputs.unflatten(-1, (w.HORIZON_STEPS, 2)).cumsum(dim=-2).unbind(dim=-1)
    x, y = axes[:, 0, :, None].unbind(dim=1)
    return torch.stack([forward * x - left * y, forward * y + left * x], dim=-1)


def encode(windows: Tensor) -> tuple[Tensor, Tensor]:
    """Features (n, f), and each person's forward and left axes (n, 2, 2), one mean step long."""
    past, now = windows[:, 1:], windows[:, -1]
    steps, seen = windows[..., w.POSITION].diff(dim=1), past[..., w.SEEN]
    companions, stream = past[..., w.COMPANIONS], past[..., w.STREAM]

    recency = RECENCY.to(windows.device)
    lived = seen[..., 0] @ recency + 0.05
    unit = ((steps.norm(dim=-1) @ recency) / lived + STILL)[:, None]
    heading = recency @ steps + steps.new_tensor([1e-3 * STILL, 0])
    forward = heading / heading.norm(dim=-1, keepdim=True).clamp(min=1e-12)
    turn = torch.stack([forward, forward.flip(-1) * steps.new_tensor([-1, 1])], dim=1)

    motions = [steps, windows[..., w.MEAN].diff(dim=1), companions[..., :2], stream[..., :2]]
    motion = (torch.stack(motions, dim=2).flatten(1, 2) @ turn.mT).flatten(1) / unit
    # The sensor's own motion is an input because, when a range is off by a few percent, a person
    # appears to drift as the sensor moves.
    sensed = (now[:, w.SENSOR] != 0).any(dim=-1)[:, None, None]
    travel = (windows[..., w.SENSOR].diff(dim=1) + steps) * sensed @ turn.mT
    known = torch.cat([seen, companions[..., 2:], stream[..., 2:]], dim=-1)

    ray, push = (torch.stack([now[:, w.SENSOR], now[:, w.PUSH]], dim=1) @ turn.mT).unbind(dim=1)
    distance = ray.norm(dim=-1, keepdim=True)
    present = [
        2 * ray / (distance + 1e-6),
        (w.UNIT_M * distance).log1p() / 2,
        (2 * w.UNIT_M * push).tanh(),
        (unit / STILL).log() - 2,
        _compress(now[:, w.JITTER] / unit),
        (now[:, w.JITTER] / STILL).log1p() / 2,
    ]
    history = [
        _compress(motion),
        _compress(travel.flatten(1) / (20 * unit)),
        known.flatten(1) - 0.5,
    ]
    return torch.cat([*history, *present], dim=-1), turn * unit[:, None]


def _compress(values: Tensor) -> Tensor:
    return 2.5 * values.sign() * (values.abs() / 2).log1p()
