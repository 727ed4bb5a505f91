"""The forecasting network and the loss that trains it."""

import torch
from torch import Tensor, nn

from aol_ros.trajectory import windows as w

STEP_CHANNELS = 11
PLACE_FEATURES = 9
MOTIONS = 3  # the person's own, the crowd's and the neighbours'
STILL = 0.004  # box heights per step; the least that counts as motion


class MotionNetwork(nn.Module):
    """Maps windows (n, history, channels) to box offsets (n, horizon, 4).

    Motion goes in and comes out in units of the person's own recent motion, so a slow, distant
    walker and a fast, close one are the same problem, and nobody standing still is sent running.
    """

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.width = width
        self.layers = nn.Sequential(
            nn.Linear(w.HISTORY_STEPS * STEP_CHANNELS + PLACE_FEATURES, width),
            nn.SiLU(),
            nn.Linear(width, width),
            nn.SiLU(),
            nn.Linear(width, width),
            nn.SiLU(),
            nn.Linear(width, w.HORIZON_STEPS * 4),
        )

    def forward(self, windows: Tensor) -> Tensor:
        features, unit = encode(windows)
        steps = self.layers(features).unflatten(-1, (w.HORIZON_STEPS, 4))
        return steps.cumsum(dim=1) * unit


def encode(windows: Tensor) -> tuple[Tensor, Tensor]:
    """Features (n, f), and the unit of motion (n, 1, 1) that they are expressed in."""
    boxes, past = windows[..., w.BOX], windows[:, 1:]
    steps, seen = boxes.diff(dim=1), past[..., w.SEEN]
    crowd, neighbours = past[..., w.CROWD], past[..., w.NEIGHBOURS]
    centre, size = boxes[:, -1, :2], boxes[:, -1, 2:]
    corner = windows[:, -1, w.CORNER]

    recency = 0.8 ** torch.arange(w.HISTORY_STEPS - 1, -1, -1, device=windows.device)
    travelled = steps[..., :2].norm(dim=-1) @ recency
    unit = travelled / (seen[..., 0] @ recency + 0.1) + STILL * size[:, 1]
    unit = unit[:, None, None]

    motion = torch.cat([steps, crowd[..., :2], neighbours[..., :2]], dim=-1).div(2 * unit).asinh()
    known = torch.cat([seen, crowd[..., 2:], neighbours[..., 2:]], dim=-1)
    # Near an edge the box is cut off, and its centre moves at half the person's speed.
    margins = (corner - centre.abs() - size / 2) / size
    place = [
        3 * centre,
        size.log() / 2 + 1.5,
        (unit[:, 0] / size[:, 1:]).log() + 3,
        margins.tanh(),
        (10 * margins).tanh(),
    ]
    return torch.cat([(2 * motion).flatten(1), known.flatten(1) - 0.5, *place], dim=-1), unit


def displacement_loss(forecasts: Tensor, windows: Tensor, futures: Tensor) -> Tensor:
    """Mean distance over the observed steps. Unlike squared error, it shrugs off id switches."""
    observed = futures[..., 0].isfinite()
    miss = forecasts - futures.nan_to_num()
    distance = miss[..., :2].norm(dim=-1) + 0.25 * miss[..., 2:].norm(dim=-1)
    # Between pixels, which favour close people, and box heights, which favour distant ones.
    height = windows[:, -1, w.BOX][:, 3:]
    weight = (height + 0.02).rsqrt() / torch.arange(
        3, w.HORIZON_STEPS + 3, device=miss.device
    ).sqrt()
    return 100 * (distance * weight * observed).sum() / observed.sum().clamp(min=1)
