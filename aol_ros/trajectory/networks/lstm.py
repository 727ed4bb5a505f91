"""The AOL paper's LSTM: one layer, 128 wide, on the person's own last ten steps."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from aol_ros.trajectory import windows as w
from aol_ros.trajectory.networks.motion import decode
from aol_ros.trajectory.networks.perceptron import linear_all

OBSERVED_STEPS, INPUTS = 10, 9
UNIT = 0.05  # box heights per step: about a walker's pace


class LstmNetwork(nn.Module):
    """The cell is spelt out because torch cannot batch nn.LSTM over the members of a pool."""

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.width = width
        self.from_input = nn.Linear(INPUTS, 4 * width)
        self.from_hidden = nn.Linear(width, 4 * width, bias=False)
        self.head = nn.Linear(width, w.HORIZON_STEPS * 4)

    def forward(self, windows: Tensor) -> Tensor:
        inputs, unit = encode(windows)
        hidden = memory = inputs.new_zeros(len(inputs), self.width)
        for drive in self.from_input(inputs.transpose(0, 1)).unbind():
            gates = drive + self.from_hidden(hidden)
            admit, keep, show = gates[:, self.width :].sigmoid().chunk(3, dim=-1)
            memory = keep * memory + admit * gates[:, : self.width].tanh()
            hidden = show * memory.tanh()
        return decode(self.head(hidden), unit)

    def forward_all(self, weights: Mapping[str, Tensor], windows: Tensor) -> Tensor:
        """The same in place, with one product and, as tanh x = 2 sigmoid 2x - 1, one function."""
        inputs, unit = encode(windows)
        biases, own = weights["from_input.bias"][..., None], INPUTS + 1
        matrices = torch.cat(
            [weights["from_input.weight"], biases, weights["from_hidden.weight"]], 2
        )
        matrices[:, : self.width] *= 2
        both = inputs.new_ones(len(matrices), len(inputs), own + self.width)
        hidden, gates = both[..., own:], inputs.new_empty(*both.shape[:2], 4 * self.width)
        memory = torch.zeros(hidden.shape)
        for step, each in enumerate(inputs.unbind(dim=1)):
            both[..., :INPUTS], known = each, slice(None if step else own)
            torch.bmm(both[..., known], matrices[..., known].mT, out=gates)
            news, admit, keep, show = gates.sigmoid_().chunk(4, dim=-1)
            memory.mul_(keep).addcmul_(admit, news, value=2).sub_(admit)
            torch.addcmul(-show, show, (2 * memory).sigmoid_(), value=2, out=hidden)
        return decode(linear_all(weights, "head", hidden), unit)


def encode(windows: Tensor) -> tuple[Tensor, Tensor]:
    """Inputs (n, steps, INPUTS), and the unit of motion (n, 1, 1) that they are expressed in."""
    recent = windows[:, -OBSERVED_STEPS - 1 :]
    boxes = recent[..., w.BOX]
    unit = UNIT * boxes[:, -1:, 3:]
    steps = (boxes.diff(dim=1) / unit).asinh()
    return torch.cat([steps, 3 * boxes[:, 1:], recent[:, 1:, w.SEEN]], dim=-1), unit
