"""The AOL paper's LSTM: one layer, 128 wide, on the person's own last ten steps."""

import torch
from torch import Tensor, nn

from aol_ros.trajectory import windows as w

OBSERVED_STEPS = 10
UNIT = 0.05  # box heights per step: about a walker's pace


class LstmNetwork(nn.Module):
    """The cell is spelt out because torch cannot batch nn.LSTM over the members of a pool."""

    batchable = True

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.width = width
        self.from_input = nn.Linear(9, 4 * width)
        self.from_hidden = nn.Linear(width, 4 * width, bias=False)
        self.head = nn.Linear(width, w.HORIZON_STEPS * 4)

    def forward(self, windows: Tensor) -> Tensor:
        recent = windows[:, -OBSERVED_STEPS - 1 :]
        boxes = recent[..., w.BOX]
        unit = UNIT * boxes[:, -1:, 3:]
        steps = (boxes.diff(dim=1) / unit).asinh()
        inputs = torch.cat([steps, 3 * boxes[:, 1:], recent[:, 1:, w.SEEN]], dim=-1)
        hidden = memory = inputs.new_zeros(len(inputs), self.width)
        for drive in self.from_input(inputs.transpose(0, 1)).unbind():
            gates = drive + self.from_hidden(hidden)
            admit, keep, show = gates[:, self.width :].sigmoid().chunk(3, dim=-1)
            memory = keep * memory + admit * gates[:, : self.width].tanh()
            hidden = show * memory.tanh()
        return self.head(hidden).unflatten(-1, (w.HORIZON_STEPS, 4)).cumsum(dim=1) * unit
