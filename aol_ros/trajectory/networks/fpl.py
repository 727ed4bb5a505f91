"""Future Person Localization (Yagi et al., 2018): location and scale, ego-motion, and pose."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from aol_ros.trajectory import windows as w
from aol_ros.trajectory.poses import POSE_CHANNELS

OBSERVED_STEPS = 10
STREAM = (32, 64, 128, 128)
DECODER = (256, 256, 128, 64, 32)
UNIT = 0.05  # box heights per step: about a walker's pace


def _block(layer: nn.Conv1d | nn.ConvTranspose1d) -> nn.Sequential:
    return nn.Sequential(layer, nn.BatchNorm1d(layer.out_channels), nn.ReLU())


def _stream(channels: int) -> nn.Sequential:
    return nn.Sequential(*(_block(nn.Conv1d(a, b, 3)) for a, b in pairwise((channels, *STREAM))))


class FplNetwork(nn.Module):
    """Three convolutional streams and a decoder. Missing ego-motion or pose contributes zeros."""

    batchable = True
    reads_pose = True

    def __init__(self) -> None:
        super().__init__()
        self.location, self.ego, self.pose = _stream(9), _stream(3), _stream(POSE_CHANNELS)
        merge = nn.Conv1d(3 * STREAM[-1], DECODER[0], 1)
        # Pretraining has no poses, so their weights start at zero and are only learned online.
        nn.init.zeros_(merge.weight[:, -STREAM[-1] :])
        self.merge = nn.Sequential(_block(merge), _block(nn.Conv1d(DECODER[0], DECODER[0], 1)))
        # These kernel sizes widen 2 steps to the horizon's 15. The paper's, all 3, would give 10.
        layers = zip(pairwise(DECODER), (3, 3, 5, 6), strict=True)
        self.decoder = nn.Sequential(
            *(_block(nn.ConvTranspose1d(a, b, kernel)) for (a, b), kernel in layers),
            nn.Conv1d(DECODER[-1], 4, 1),
        )

    def forward(self, windows: Tensor) -> Tensor:
        boxes = windows[:, -OBSERVED_STEPS - 1 :, w.BOX]
        recent, unit = windows[:, -OBSERVED_STEPS:], UNIT * boxes[:, -1:, 3:]
        steps = (boxes.diff(dim=1) / unit).asinh()
        location = torch.cat([steps, 3 * boxes[:, 1:], recent[..., w.SEEN]], dim=-1)
        camera = recent[..., w.CAMERA]
        ego = torch.cat([(camera[..., :2] / unit).asinh(), camera[..., 2:]], dim=-1)
        streams = [self.location(location.mT), _masked(self.ego, ego)]
        poses = recent[..., w.POSE]
        streams.append(_masked(self.pose, poses) if poses.shape[-1] else 0 * streams[0])
        return self.decoder(self.merge(torch.cat(streams, dim=1))).mT.cumsum(dim=1) * unit


def _masked(stream: nn.Module, inputs: Tensor) -> Tensor:
    return stream(inputs.mT) * inputs.flatten(1).any(dim=1)[:, None, None]
