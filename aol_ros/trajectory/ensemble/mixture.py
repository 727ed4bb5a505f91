"""The published forecast: a mean of straight lines, the pretrained network and the pool."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from torch import nn

from aol_ros.trajectory.ensemble.gate import POOL_EXPERT, PRETRAINED_EXPERT, Gate
from aol_ros.trajectory.ensemble.lines import LINES, line_forecasts
from aol_ros.trajectory.ensemble.pool import Pool
from aol_ros.trajectory.futures import OFFSET, SINGLE, offsets_of


class Answer(NamedTuple):
    offsets: np.ndarray  # (n, horizon, dims) the blend
    pretrained: np.ndarray  # that network's own offsets
    futures: np.ndarray | None  # as in futures.py, if the network gives them


class Mixture:
    """The members lie close together on the master's path. So a shallow network with their mean
    weights gives their mean forecast, and the delay of an answer does not grow with the pool."""

    def __init__(self, network: nn.Module, pool: Pool, gate: Gate) -> None:
        self._pool, self._gate = pool, gate
        self._mergeable = getattr(network, "mergeable", False)
        # The pretrained network, and then the pool as one network.
        self._pair = Pool(network, 1 + self._mergeable)
        self._pair.size = self._pair.capacity
        self.update(np.ones(1), related=True)

    @property
    def best_member(self) -> int:
        return int(self._shares.argmax())

    def __call__(self, windows: np.ndarray, lines: np.ndarray, kinds: np.ndarray) -> Answer:
        outputs = ask_both_ways(self._ask, windows, self._pool.space.aids)
        pretrained, learned = offsets_of(outputs)[[0, -1]]
        weights = self._weights[:, kinds, None]
        offsets = line_forecasts((weights[:LINES] * lines).sum(axis=0), learned.shape[1])
        offsets += weights[PRETRAINED_EXPERT, :, None] * pretrained
        offsets += weights[POOL_EXPERT, :, None] * learned
        if outputs.ndim == 1 + learned.ndim:
            return Answer(offsets, pretrained, None)
        futures = outputs[0]
        if len(outputs) > 1:
            futures = futures + self._futures_share[kinds] * (outputs[1] - futures)
        if futures.shape[1] > 1:  # the modes depart from the single forecast that is published
            paths = futures[..., OFFSET].swapaxes(-1, -2)  # as they lie in memory
            paths += np.subtract(offsets.swapaxes(1, 2), paths[:, SINGLE], order="C")[:, None]
        return Answer(offsets, pretrained, futures)

    def update(self, shares: np.ndarray, related: bool) -> None:
        """Take up the gate's weights, these shares of the members, and the members as they are.

        They are `related` if they grew from the pretrained weights. If not, their modes are in
        another order, and have no useful mean with those.
        """
        share = self._gate.futures_share if related else self._gate.futures_share.round()
        self._futures_share = share.astype(np.float32)[:, None, None, None]
        self._weights = self._gate.weights.T.astype(np.float32)
        self._shares = shares.astype(np.float32)
        if self._mergeable:
            self._pair.merge(self._pool, self._shares)
            self._pair.size = 1 if self._pair.all_alike else 2  # as long as nothing is learned

    def _ask(self, windows: np.ndarray) -> np.ndarray:
        outputs = self._pair.outputs(windows)
        if self._mergeable:
            return outputs
        members = self._pool.outputs(windows)[: len(self._shares)]
        return np.concatenate([outputs, np.tensordot(self._shares[None], members, 1)])


def ask_both_ways(
    forecast: Callable[[np.ndarray], np.ndarray], windows: np.ndarray, aids: slice
) -> np.ndarray:
    """The mean of the forecasts with camera motion and without it.

    Boxes often do not follow the camera as the background does: trackers smooth them, and parallax
    differs. Asked both ways, a network still gains from the motion and is seldom misled by it.
    """
    if not windows[..., aids].any():
        return forecast(windows)
    both = np.concatenate([windows, windows])
    both[len(windows) :, :, aids] = 0
    answers = forecast(both)
    return (answers[:, : len(windows)] + answers[:, len(windows) :]) / 2
