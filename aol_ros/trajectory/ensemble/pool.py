"""The networks that forecast: the master's latest weights, and copies from times it did well."""

from collections.abc import Callable
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap

from aol_ros.trajectory.learning.master import Weights, parameters_of
from aol_ros.trajectory.networks.loading import space_of
from aol_ros.trajectory.windows import bounded

MASTER = 0


class Pool:
    def __init__(self, network: nn.Module, capacity: int) -> None:
        self._network = deepcopy(network).eval()
        self.space = space_of(network)
        self.capacity = capacity
        self.size = 1
        self.weights = {
            name: torch.stack([weights] * capacity)
            for name, weights in parameters_of(network).items()
        }

    def sync_master(self, weights: Weights) -> None:
        for name, stacked in self.weights.items():
            stacked[MASTER] = weights[name]

    def copy_master(self, slot: int) -> None:
        for stacked in self.weights.values():
            stacked[slot] = stacked[MASTER]
        self.size = max(self.size, slot + 1)

    def member(self, slot: int) -> Weights:
        return {name: stacked[slot] for name, stacked in self.weights.items()}

    def forecast(self, windows: np.ndarray) -> np.ndarray:
        """Offsets (size, n, horizon, dims) from every member."""
        return self.run(self._ask_all, windows, self.size)

    @torch.inference_mode()
    def run(self, ask: Callable[[Tensor], Tensor], windows: np.ndarray, count: int) -> np.ndarray:
        """Calls `ask`, which stands for `count` networks, unless there is nobody."""
        if not len(windows):
            return np.empty((count, 0, len(self.space.ahead), self.space.dims), np.float32)
        return bounded(ask(torch.from_numpy(windows)).numpy())

    def _ask_all(self, windows: Tensor) -> Tensor:
        def ask(weights: Weights) -> Tensor:
            return functional_call(self._network, weights, (windows,))

        everyones = {name: stacked[: self.size] for name, stacked in self.weights.items()}
        if forward_all := getattr(self._network, "forward_all", None):
            return forward_all(everyones, windows)
        if self.size > 1 and getattr(self._network, "batchable", False):
            return vmap(ask)(everyones)
        return torch.stack([ask(self.member(slot)) for slot in range(self.size)])
