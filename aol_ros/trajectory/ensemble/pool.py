"""The networks that forecast: the master's latest weights, and copies from times it did well."""

from collections.abc import Mapping
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap

from aol_ros.trajectory.futures import Array, bounded, offsets_of
from aol_ros.trajectory.learning.master import Weights, parameters_of
from aol_ros.trajectory.networks.loading import output_shape, space_of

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
        if hasattr(network, "forward_all_numpy"):  # matrices multiply faster if stored transposed
            self.weights = {
                k: x.mT.contiguous().mT if x.ndim == 3 else x for k, x in self.weights.items()
            }
        self._arrays = {name: stacked.numpy() for name, stacked in self.weights.items()}  # views
        self._shape = output_shape(self._network)

    def sync_master(self, weights: Weights) -> None:
        for name, stacked in self.weights.items():
            stacked[MASTER] = weights[name]

    def copy_master(self, slot: int) -> None:
        for stacked in self.weights.values():
            stacked[slot] = stacked[MASTER]
        self.size = max(self.size, slot + 1)

    def merge(self, pool: "Pool", shares: np.ndarray) -> None:
        """Make the last member the mean of another pool's first members, by these shares."""
        for name, stacked in self._arrays.items():
            members = pool._arrays[name][: len(shares)]
            np.einsum("m,m...->...", shares, members, out=stacked[-1, ...])

    @property
    def all_alike(self) -> bool:
        return all((stacked[1:] == stacked[0]).all() for stacked in self._arrays.values())

    def member(self, slot: int) -> Weights:
        return {name: stacked[slot] for name, stacked in self.weights.items()}

    def offsets(self, windows: np.ndarray) -> np.ndarray:
        """(size, n, horizon, dims) the single forecast of every member."""
        if len(windows) and (offsets_all := getattr(self._network, "offsets_all_numpy", None)):
            with np.errstate(all="ignore"):
                return bounded(offsets_all(self._in_use(self._arrays), windows))
        return offsets_of(self.outputs(windows))

    def outputs(self, windows: np.ndarray) -> np.ndarray:
        """All that every member gives, which may be several futures."""
        if not len(windows):
            return np.empty((self.size, 0, *self._shape), np.float32)
        if forward_all_numpy := getattr(self._network, "forward_all_numpy", None):
            # On so few people, calling into torch costs more than the arithmetic does.
            with np.errstate(all="ignore"):
                return bounded(forward_all_numpy(self._in_use(self._arrays), windows))
        inputs = torch.from_numpy(windows).contiguous()  # a user's network may call `view`
        return bounded(self._ask_all(inputs).numpy())

    def _in_use(self, weights: Mapping[str, Array]) -> dict[str, Array]:
        return {name: stacked[: self.size] for name, stacked in weights.items()}

    @torch.inference_mode()
    def _ask_all(self, windows: Tensor) -> Tensor:
        def ask(weights: Weights) -> Tensor:
            return functional_call(self._network, weights, (windows,))

        if forward_all := getattr(self._network, "forward_all", None):
            return forward_all(self._in_use(self.weights), windows)
        if self.size > 1 and getattr(self._network, "batchable", False):
            return vmap(ask)(self._in_use(self.weights))
        return torch.stack([ask(self.member(slot)) for slot in range(self.size)])
