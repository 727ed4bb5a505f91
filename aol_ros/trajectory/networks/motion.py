"""The default network: a small perceptron on the motion of the person and their surroundings."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from aol_ros.trajectory import windows as w
from aol_ros.trajectory.networks.perceptron import Perceptron

STEP_CHANNELS = 16
PLACE_FEATURES = 9
STILL = 0.004  # box heights per step; the least that counts as motion
RECENCY = 0.8 ** torch.arange(w.HISTORY_STEPS - 1, -1, -1)


class MotionNetwork(nn.Module):
    """Motion goes in and comes out in units of the person's own recent motion.

    So a slow, distant walker and a fast, close one are the same problem, and nobody standing
    still is sent running.
    """

    mergeable = True

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        features = w.HISTORY_STEPS * STEP_CHANNELS + PLACE_FEATURES
        self.layers = Perceptron(features, width, w.HORIZON_STEPS * 4)

    def forward(self, windows: Tensor) -> Tensor:
        features, unit = encode(windows)
        return decode(self.layers(features), unit)

    def forward_all(self, weights: Mapping[str, Tensor], windows: Tensor) -> Tensor:
        features, unit = encode(windows)
        return decode(self.layers.forward_all(weights, "layers", features), unit)


def decode(outputs: Tensor, unit: Tensor) -> Tensor:
    return outputs.unflatten(-1, (w.HORIZON_STEPS, 4)).cumsum(dim=-2) * unit


def encode(windows: Tensor) -> tuple[Tensor, Tensor]:
    """Features (n, f), and the unit of motion (n, 1, 1) that they are expressed in."""
    boxes, past = windows[..., w.BOX], windows[:, 1:]
    steps, seen = boxes.diff(dim=1), past[..., w.SEEN]
    crowd, neighbours, camera = past[..., w.CROWD], past[..., w.NEIGHBOURS], past[..., w.CAMERA]
    centre, size = boxes[:, -1, :2], boxes[:, -1, 2:]
    corner = windows[:, -1, w.CORNER]

    recency = RECENCY.to(windows.device)
    travelled = steps[..., 0].hypot(steps[..., 1]) @ recency
    unit = travelled / (seen[..., 0] @ recency + 0.1) + STILL * size[:, 1]
    unit = unit[:, None, None]

    own = (steps[..., :2] - camera[..., :2] * seen) * camera[..., 2:]
    motions = [steps, own, crowd[..., :2], neighbours[..., :2], camera[..., :2]]
    motion = torch.cat(motions, dim=-1).div(2 * unit)
    motion = motion.abs().log1p_().copysign_(motion)
    known = torch.cat([seen, crowd[..., 2:], neighbours[..., 2:], camera[..., 2:]], dim=-1)
    # Near an edge the box is cut off, and its centre moves at half the person's speed.
    margins = (corner - centre.abs() - size / 2) / size
    place = [
        3 * centre,
        size.log() / 2 + 1.5,
        (unit[:, 0] / size[:, 1:]).log() + 3,
        margins.tanh(),
        (10 * margins).tanh(),
    ]
    return torch.cat([(2.5 * motion).flatten(1), known.flatten(1) - 0.5, *place], dim=-1), unit
