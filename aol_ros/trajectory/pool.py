"""The networks that forecast: the master's mirror, and copies of it from times it did well."""

from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call, vmap

from aol_ros.trajectory.settings import ForecasterSettings

MIRROR = 0


class Pool:
    def __init__(self, network: nn.Module, settings: ForecasterSettings) -> None:
        self._settings = settings
        self._network = deepcopy(network).eval()
        self.capacity = 1 if settings.frozen else settings.pool_size
        # Places not yet filled are computed with the rest, but never chosen.
        self._weights = {
            name: torch.stack([weights] * self.capacity)
            for name, weights in network.state_dict().items()
        }
        self._errors = np.zeros(self.capacity)  # fades with time
        self._new_errors = np.zeros(self.capacity)  # since the last review
        self._last_used = np.full(self.capacity, -np.inf)
        self._scored_at = self._reviewed_at = 0.0
        self.size = 1
        self.best = MIRROR

    def mirror(self, weights: dict[str, Tensor]) -> None:
        for name, stacked in self._weights.items():
            stacked[MIRROR] = weights[name]

    def forecast(self, windows: np.ndarray) -> np.ndarray:
        """Box offsets (capacity, n, horizon, 4) from every member, in one batched pass."""
        inputs = (torch.from_numpy(windows),)
        with torch.inference_mode():
            member = vmap(lambda weights: functional_call(self._network, weights, inputs))
            return np.asarray(member(self._weights))

    def score(self, errors: np.ndarray, now: float) -> None:
        """Choose the member in use from `errors` (outcomes, capacity) and those before them."""
        if not len(errors):
            return
        self._errors *= np.exp((self._scored_at - now) / self._settings.error_memory)
        self._errors += errors.sum(axis=0)
        self._new_errors += errors.sum(axis=0)
        self._scored_at = now
        self.best = int(self._errors[: self.size].argmin())
        self._last_used[self.best] = now

    def review(self, now: float) -> int | None:
        """Keep a copy of the mirror if it was the best on new outcomes. Returns its place."""
        if now - self._reviewed_at < self._settings.review_period or not self._new_errors.any():
            return None
        mirror_error, *others = self._new_errors[: self.size]
        self._new_errors = np.zeros(self.capacity)
        self._reviewed_at = now
        if self.capacity == 1 or mirror_error >= min(others, default=np.inf):
            return None
        place = 1 + int(self._last_used[1:].argmin())
        for stacked in self._weights.values():
            stacked[place] = stacked[MIRROR]
        self._errors[place] = self._errors[MIRROR]
        self._last_used[place] = now
        self.size = max(self.size, place + 1)
        self.best = int(self._errors[: self.size].argmin())
        return place
