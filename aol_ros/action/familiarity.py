"""How much a picture is like a model's training clips.

A classifier can be sure of itself on anything. But a picture of the kind that it knows differs from
the mean of its clips along the few directions in which they differ from each other, and a picture
from elsewhere does not.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from aol_ros.action.ridge import normalised
from aol_ros.action.types import Clip, Part

DIRECTIONS = 16
PIECES = 3  # of each clip, whose means stand for it
# Further from their mean than this share of the clips, familiarity falls with this power.
NEAR_SHARE, FALL_OFF = 0.98, 3
FOREIGN_SHARE, FOREIGN_MARGIN = 0.01, 0.92  # of held-out clips, and a factor of their familiarity
STEEPNESS = 3  # of the rise in trust, from the foreign to the usual
SPARE_GROUPS = 2  # the fewer groups of clips there are, the less is known of how new ones vary


class PartFamiliarity(nn.Module):
    mean: Tensor
    directions: Tensor  # each as long as the clips spread along it
    reach: Tensor

    def __init__(self, length: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(length))
        self.register_buffer("directions", torch.zeros(length, DIRECTIONS))
        self.register_buffer("reach", torch.ones(()))

    def forward(self, x: Tensor) -> Tensor:
        """The root mean square of the cosines between this frame and the clips."""
        distances = (x - self.mean).norm(dim=-1) + 1e-9
        cosines = ((x - self.mean) @ self.directions).norm(dim=-1) / distances
        return cosines * (self.reach / distances).clamp(max=1) ** FALL_OFF

    def fit(self, x: Tensor) -> None:
        if len(x := x[~x[:, 0].isnan()]):
            self.mean = x.mean(dim=0)
            self.reach = (x - self.mean).norm(dim=1).quantile(NEAR_SHARE)
            rank = min(3 * DIRECTIONS, *x.shape)
            _, spreads, axes = torch.svd_lowrank(normalize(x - self.mean), rank, niter=4)
            self.directions.zero_()[:, :rank] = (axes * spreads)[:, :DIRECTIONS] / len(x) ** 0.5


class Familiarity(nn.Module):
    """Maps features (t, d) to (t,), which is about 1 for a usual clip that was not trained on."""

    usual: Tensor
    limits: Tensor  # the values at which trust begins, and is whole

    def __init__(self, parts: Sequence[Part]) -> None:
        super().__init__()
        self._parts = parts
        # Motion and a person's crop look much the same everywhere, so the scene's appearance
        # decides. For a person it comes after the crop's parts, under the same names.
        looks = {part.name: index for index, part in enumerate(parts) if not part.lasting}
        self._read = [*looks.values()] or [*range(len(parts))]
        self.each = nn.ModuleList(PartFamiliarity(parts[index].length) for index in self._read)
        self.register_buffer("usual", torch.ones(len(self._read)))
        self.register_buffer("limits", torch.tensor([0.0, 1.0]))

    def forward(self, features: Tensor) -> Tensor:
        return (self._by_part(features) / self.usual).nanmean(dim=-1)

    def trust(self, familiarity: float) -> float:
        """The factor of the class scores. At 0, no class is likelier than another."""
        return float(np.interp(familiarity, self.limits.numpy(), (0, 1))) ** STEEPNESS

    def fit(self, folds: Sequence[Sequence[Clip]]) -> None:
        """What is usual is measured on each fold, by a fit without it."""
        folds = [fold for fold in folds if fold]
        pieces, held_out = [torch.cat([self._pieces(c) for c in fold]) for fold in folds], []
        for index, fold in enumerate(folds):
            self._fit(torch.cat(pieces[:index] + pieces[index + 1 :]))
            held_out += [self._by_part(torch.from_numpy(clip.features).float()) for clip in fold]
        self._fit(torch.cat(pieces))
        self.usual = torch.cat(held_out).nanmedian(dim=0).values.nan_to_num().clamp(min=1e-6)
        lowest = torch.stack([(each / self.usual).nanmean() for each in held_out])
        foreign = FOREIGN_MARGIN * lowest.quantile(FOREIGN_SHARE).clamp(max=1)
        groups = len({clip.group for fold in folds for clip in fold})
        self.limits = torch.tensor([foreign, 1]) * groups / (groups + SPARE_GROUPS)

    def _pieces(self, clip: Clip) -> Tensor:
        x = normalised(torch.from_numpy(clip.features).float(), self._parts)
        return torch.stack([piece.nanmean(dim=0) for piece in x.chunk(PIECES)])

    def _fit(self, x: Tensor) -> None:
        for module, columns in zip(self.each, self._split(x), strict=True):
            assert isinstance(module, PartFamiliarity)
            module.fit(columns)

    def _by_part(self, features: Tensor) -> Tensor:
        pairs = zip(self.each, self._split(normalised(features, self._parts)), strict=True)
        return torch.stack([module(columns) for module, columns in pairs], dim=-1)

    def _split(self, x: Tensor) -> list[Tensor]:
        columns = x.split([part.length for part in self._parts], dim=-1)
        return [columns[index] for index in self._read]
