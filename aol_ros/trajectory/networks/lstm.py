"""The AOL paper's LSTM: one layer, 128 wide, on the person's own last ten steps."""

import torch
from torch import Tensor, nn

from aol_ros.trajectory import windows as w

OBSERVED_STEPS = 10
UNIT = 0.05  # box heights per step: about a walker's pace


class LstmNetwork(nn.Module):
    """The cell is spelt out because torch cannot batch nn.LSTM over the members of a pool."""

    stackable = True

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.width = width
        self.from_input = nn.Linear(9, 4 * width)
        self.from_hidden = nn.Linear(width, 4 * width, bias=False)
        self.head = nn.Linear(width, w.HORIZON_STEPS * 4)

    def forward(self, windows: Tensor) -> Tensor:
        inputs, unit = encode(windows)
        hidden = memory = inputs.new_zeros(())
        for step, each in enumerate(inputs.unbind(dim=1)):
            gates = self.from_input(each)
            if step:
                gates += self.from_hidden(hidden)
            admit, keep, show = gates[..., self.width :].sigmoid().chunk(3, dim=-1)
            memory = torch.addcmul(keep * memory, admit, _tanh(gates[..., : self.width]))
            hidden = show * _tanh(memory)
        return self.head(hidden).unflatten(-1, (w.HORIZON_STEPS, 4)).cumsum(dim=-2) * unit


def encode(windows: Tensor) -> tuple[Tensor, Tensor]:
    """Inputs (n, steps, 9), and the unit of motion (n, 1, 1) that they are expressed in."""
    recent = windows[:, -OBSERVED_STEPS - 1 :]
    boxes = recent[..., w.BOX]
    unit = UNIT * boxes[:, -1:, 3:]
    steps = (boxes.diff(dim=1) / unit).asinh()
    return torch.cat([steps, 3 * boxes[:, 1:], recent[:, 1:, w.SEEN]], dim=-1), unit


def _tanh(values: Tensor) -> Tensor:
    """Torch's own is six times as slow on some processors."""
    return torch.add(values.new_tensor(-1), (2 * values).sigmoid_(), alpha=2)
