"""Networks that turn each frame's features into the next frame's."""

import torch
from torch import Tensor, nn

from aol_ros.action.paper.rbf import RbfOutput

STEP_SIZE = 128  # the paper's D
STRIDE = 64
HIDDEN = 4
KERNELS = 6
VANILLA_HIDDEN = 512


class Cell(nn.Module):
    """Maps sub-vectors (n, frames, width) and a state (n, state_size) to the same."""

    width: int
    state_size: int
    context = 2  # frames in a training sequence
    training_steps = 2500


class FeatureMapping(Cell):
    """The paper's RNN: one tiny LSTM reads a sub-vector as scalars, frame after frame."""

    def __init__(self, length: int, rbf: bool) -> None:
        super().__init__()
        self.width, self.state_size = min(STEP_SIZE, length), 2 * HIDDEN
        self.lstm = nn.LSTM(1, HIDDEN, batch_first=True)
        projection = nn.Sequential(nn.Linear(HIDDEN, 1), nn.Flatten(-2))
        self.output = RbfOutput(self.width, HIDDEN, KERNELS) if rbf else projection

    def forward(self, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        hidden, state = _run(self.lstm, x.reshape(len(x), -1, 1), state)
        return self.output(hidden.unflatten(1, x.shape[1:])), state


class PerFeature(FeatureMapping):
    """The paper's equation 3 read literally: every scalar has a state of its own through time."""

    context = 4

    def __init__(self, length: int, rbf: bool) -> None:
        super().__init__(length, rbf)
        self.state_size *= self.width

    def forward(self, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        scalars = x.transpose(1, 2).flatten(0, 1)[..., None]
        hidden, state = _run(self.lstm, scalars, state.reshape(len(scalars), -1))
        hidden = hidden.unflatten(0, (len(x), self.width)).transpose(1, 2)
        return self.output(hidden), state.reshape(len(x), -1)


class VanillaLstm(Cell):
    training_steps = 400

    def __init__(self, length: int, rbf: bool) -> None:
        super().__init__()
        self.width, self.state_size, self._rbf = length, 2 * VANILLA_HIDDEN, rbf
        self.lstm = nn.LSTM(length, VANILLA_HIDDEN, batch_first=True)
        self.output = (
            RbfOutput(length, VANILLA_HIDDEN, KERNELS) if rbf else nn.Linear(VANILLA_HIDDEN, length)
        )

    def forward(self, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        hidden, state = _run(self.lstm, x, state)
        return self.output(hidden[..., None, :] if self._rbf else hidden), state


class Linear(Cell):
    context = 1
    training_steps = 800

    def __init__(self, length: int, _rbf: bool) -> None:
        super().__init__()
        self.width, self.state_size = length, 0
        self.matrix = nn.Linear(length, length, bias=False)

    def forward(self, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        return self.matrix(x), state


CELLS = {
    "feature_mapping": FeatureMapping,
    "per_feature": PerFeature,
    "lstm": VanillaLstm,
    "linear": Linear,
}


class Generator(nn.Module):
    """Shares one cell among overlapping sub-vectors, and averages where they overlap."""

    scale: Tensor
    columns: Tensor

    def __init__(self, kind: str, length: int, rbf: bool) -> None:
        super().__init__()
        self.length = length
        self.cell: Cell = CELLS[kind](length, rbf)
        last = length - self.cell.width
        starts = torch.tensor([*range(0, last, STRIDE), last])
        self.register_buffer("columns", starts[:, None] + torch.arange(self.cell.width), False)
        self.register_buffer("scale", torch.ones(()))

    def blank_state(self, count: int) -> Tensor:
        return torch.zeros(count, len(self.columns), self.cell.state_size)

    def forward(self, features: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """From features (n, frames, length) to those of the frame after each, and the new state."""
        pieces = (features / self.scale)[..., self.columns].transpose(1, 2)
        following, after = self.cell(pieces.flatten(0, 1), state.flatten(0, 1))
        following = following.reshape(pieces.shape).transpose(1, 2).flatten(2)
        columns = self.columns.flatten()
        total = torch.zeros_like(features).index_add(2, columns, following)
        return total / columns.bincount() * self.scale, after.reshape(state.shape)

    def roll_out(self, following: Tensor, state: Tensor, steps: int) -> Tensor:
        """Feeds the generator its own output: from (n, length) to (n, steps, length)."""
        frames = [following[:, None]]
        while len(frames) < steps:
            frame, state = self(frames[-1], state)
            frames.append(frame)
        return torch.cat(frames, dim=1)


def _run(lstm: nn.LSTM, x: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    hidden, after = lstm(x, tuple(half.contiguous() for half in state[None].chunk(2, dim=-1)))
    return hidden, torch.cat(after, dim=-1)[0]
