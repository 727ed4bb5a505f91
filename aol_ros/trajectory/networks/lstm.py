"""The AOL paper's LSTM: one layer, 128 wide, on the person's own last ten steps."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from aol_ros.trajectory import windows as w
from aol_ros.trajectory.networks.motion import decode
from aol_ros.trajectory.networks.perceptron import linear_all

OBSERVED_STEPS, INPUTS = 10, 9
UNIT = 0.05  # box heights per step: about a walker's pace
CELL = ("from_input.weight", "from_hidden.weight", "from_input.bias")
# Which block of the stored weights is the input, forget, cell and output gate (torch's order).
GATE_ORDER = [1, 2, 0, 3]


class LstmNetwork(nn.Module):
    mergeable = True

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.from_input = nn.Linear(INPUTS, 4 * width)
        self.from_hidden = nn.Linear(width, 4 * width, bias=False)
        self.head = nn.Linear(width, w.HORIZON_STEPS * 4)

    def forward(self, windows: Tensor) -> Tensor:
        inputs, unit = encode(windows)
        own = self.from_input.weight, self.from_hidden.weight, self.from_input.bias
        return decode(self.head(_last_hidden(inputs, *own)), unit)

    def forward_all(self, weights: Mapping[str, Tensor], windows: Tensor) -> Tensor:
        inputs, unit = encode(windows)
        members = zip(*(weights[name] for name in CELL), strict=True)
        hidden = torch.stack([_last_hidden(inputs, *member) for member in members])
        return decode(linear_all(weights, "head", hidden), unit)


def _last_hidden(inputs: Tensor, *cell: Tensor) -> Tensor:
    """The hidden state after the last step.

    This calls nn.LSTM's fused kernel directly. On a GPU the module refuses to compute gradients in
    evaluation mode, which is the mode that the master trains in.
    """
    ordered = [each.unflatten(0, (4, -1))[GATE_ORDER].flatten(0, 1) for each in cell]
    start = inputs.new_zeros(1, len(inputs), cell[1].shape[1])
    _, hidden, _ = torch.lstm(
        inputs,
        (start, start),
        [*ordered, torch.zeros_like(ordered[2])],
        has_biases=True,
        num_layers=1,
        dropout=0.0,
        train=torch.is_grad_enabled(),
        bidirectional=False,
        batch_first=True,
    )
    return hidden[0]


def encode(windows: Tensor) -> tuple[Tensor, Tensor]:
    """Inputs (n, steps, INPUTS), and the unit of motion (n, 1, 1) that they are expressed in."""
    recent = windows[:, -OBSERVED_STEPS - 1 :]
    boxes = recent[..., w.BOX]
    unit = UNIT * boxes[:, -1:, 3:]
    steps = (boxes.diff(dim=1) / unit).asinh()
    return torch.cat([steps, 3 * boxes[:, 1:], recent[:, 1:, w.SEEN]], dim=-1), unit
