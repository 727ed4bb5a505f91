"""Networks such as a user would write."""

from threading import current_thread, main_thread
from time import sleep

import torch
from torch import nn

from aol_ros.trajectory.windows import BOX, HORIZON_STEPS


class Gru(nn.Module):
    def __init__(self):
        super().__init__()
        self.gru = nn.GRU(4, 16, batch_first=True)
        self.head = nn.Linear(16, HORIZON_STEPS * 4)

    def forward(self, windows):
        hidden, _ = self.gru(100 * windows[..., BOX].diff(dim=1))
        return self.head(hidden[:, -1]).unflatten(-1, (HORIZON_STEPS, 4)).cumsum(dim=1) / 100


class Viewing(Gru):
    def forward(self, windows):
        return super().forward(windows.view(-1).view(windows.shape))


class Broken(Gru):
    def forward(self, windows):
        return super().forward(windows) * torch.nan


class Misshapen(Gru):
    def forward(self, windows):
        return super().forward(windows)[..., :2]


class Slow(Gru):
    """Takes a tenth of a second on the fastest machine."""

    def forward(self, windows):
        sleep(0.1)
        return super().forward(windows)


class Mortal(Gru):
    """Ends the first thread that trains it."""

    lives = iter([False])

    def forward(self, windows):
        if current_thread() is not main_thread() and not next(Mortal.lives, True):
            raise SystemExit
        return super().forward(windows)


class OnGround(nn.Module):
    """One output, as release 0.1 asked for: a share of the last second's velocity."""

    on_ground = True

    def __init__(self):
        super().__init__()
        self.share = nn.Parameter(torch.tensor(0.9))

    def forward(self, windows):
        assert windows.shape[1:] == (16, 16)
        return -self.share * windows[:, -6, None, :2] / 5 * torch.arange(1, 25)[:, None]
