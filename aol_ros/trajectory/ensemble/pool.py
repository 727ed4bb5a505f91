"""The networks that forecast: the master's mirror, and copies of it from times it did well."""

from collections.abc import Callable
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap

from aol_ros.trajectory.learning.master import Weights, parameters_of
from aol_ros.trajectory.networks.loading import space_of

MASTER = 0
FARTHEST = 5.0  # in the windows' units; a forecast beyond, or not a number, is cut down to this


class Pool:
    def __init__(self, network: nn.Module, capacity: int) -> None:
        self._network = deepcopy(network).eval()
        mergeable = getattr(network, "mergeable", False)
        self._merged = deepcopy(network).eval().requires_grad_(False) if mergeable else None
        self._shares = np.ones(1, dtype=np.float32)
        self._space = space_of(network)
        self.capacity = capacity
        self.size = 1
        self.weights = {
            name: torch.stack([weights] * capacity)
            for name, weights in parameters_of(network).items()
        }

    def sync_master(self, weights: Weights) -> None:
        for name, stacked in self.weights.items():
            stacked[MASTER] = weights[name]

    def copy_master(self, place: int) -> None:
        for stacked in self.weights.values():
            stacked[place] = stacked[MASTER]
        self.size = max(self.size, place + 1)

    def member(self, place: int) -> Weights:
        return {name: stacked[place] for name, stacked in self.weights.items()}

    def mix(self, shares: np.ndarray) -> None:
        """The members lie close together on the master's path. So for a shallow network, their
        mean weights forecast as their mean forecast would, in a fraction of the time."""
        self._shares = shares.astype(np.float32)
        if self._merged is None:
            return
        for name, merged in self._merged.named_parameters():
            members = self.weights[name][: self.size].reshape(self.size, -1)
            torch.mv(members.T, torch.from_numpy(self._shares), out=merged.view(-1))

    def forecast(self, windows: np.ndarray) -> np.ndarray:
        """Offsets (size, n, horizon, dims) from every member."""
        return self._run(self._ask_all, windows, self.size)

    def forecast_mixed(self, windows: np.ndarray) -> np.ndarray:
        """Offsets (1, n, horizon, dims)."""
        if (merged := self._merged) is None:
            return np.tensordot(self._shares[None], self.forecast(windows)[: len(self._shares)], 1)
        if forward_numpy := getattr(merged, "forward_numpy", None):
            # On so few people, calling into torch costs more than the arithmetic does.
            with np.errstate(all="ignore"):
                return _bounded(forward_numpy(windows)[None])
        return self._run(lambda inputs: merged(inputs)[None], windows, 1)

    @torch.inference_mode()
    def _run(self, ask: Callable[[Tensor], Tensor], windows: np.ndarray, count: int) -> np.ndarray:
        if not len(windows):
            return np.empty((count, 0, len(self._space.ahead), self._space.dims), np.float32)
        return _bounded(ask(torch.from_numpy(windows)).numpy())

    def _ask_all(self, windows: Tensor) -> Tensor:
        def ask(weights: Weights) -> Tensor:
            return functional_call(self._network, weights, (windows,))

        everyones = {name: stacked[: self.size] for name, stacked in self.weights.items()}
        if forward_all := getattr(self._network, "forward_all", None):
            return forward_all(everyones, windows)
        if self.size > 1 and getattr(self._network, "batchable", False):
            return vmap(ask)(everyones)
        return torch.stack([ask(self.member(place)) for place in range(self.size)])


def _bounded(offsets: np.ndarray) -> np.ndarray:
    return np.fmax(np.fmin(offsets, FARTHEST), -FARTHEST)
