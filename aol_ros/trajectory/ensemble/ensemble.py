"""Weighs the experts by their errors, and decides which copies of the master stay in the pool."""

import numpy as np
import torch
from torch import Tensor, nn

from aol_ros.common.tensor_files import nested, within
from aol_ros.trajectory.ensemble.blend import Blend, ExpertErrors
from aol_ros.trajectory.ensemble.mixture import LINES, Mixture, ask_both_ways, line_forecasts
from aol_ros.trajectory.ensemble.pool import MASTER, Pool
from aol_ros.trajectory.learning.master import Weights
from aol_ros.trajectory.methods import Method
from aol_ros.trajectory.networks.loading import space_of
from aol_ros.trajectory.settings import ForecasterSettings

PRETRAINED = 1  # the member that stays as it came, for methods that keep contexts
LINE_PRIORS = np.array([0.02, 0.05, 0.1, 0.2, 0.2])  # the longer spans are the safer guess
MASTER_PRIOR = 1.0
COPY_PRIOR = 0.3


class Ensemble:
    """Each of the `upgrades` brought new pretrained weights, and a place in the pool for them."""

    def __init__(
        self, network: nn.Module, settings: ForecasterSettings, method: Method, upgrades: int = 0
    ) -> None:
        self.settings, self._method, self._space = settings, method, space_of(network)
        self.upgrades = upgrades
        self.pool = Pool(network, settings.pool_size + upgrades if method.copies else 1)
        self.capacity = LINES + self.pool.capacity
        self._blend = Blend(self.capacity)
        self._latest_errors = np.zeros(self.pool.capacity)
        self._new_errors = np.zeros(self.pool.capacity)  # since the last review
        self._last_used = np.full(self.pool.capacity, -np.inf)
        self._made_at = np.zeros(self.pool.capacity)
        self._reviewed_at = 0.0
        self.keeps_pretrained = method.contexts and self.pool.capacity > 1
        if self.keeps_pretrained:
            self.pool.copy_master(PRETRAINED)
        # Frozen from the start, the pretrained network answers alone.
        alone = np.eye(LINES + self.pool.size)[LINES + MASTER]
        self.weights = alone if settings.frozen else self._weigh()
        # Networks that were pretrained apart have no useful mean, so none is offered for merging.
        self.mixture = Mixture(nn.Module() if upgrades else network, self.pool, self.weights)

    def expert_forecasts(self, windows: np.ndarray, line_velocities: np.ndarray) -> np.ndarray:
        """Each expert's own offsets (experts, n, horizon, dims)."""
        members = self.members_offsets(windows)
        return np.concatenate([line_forecasts(line_velocities, members.shape[2]), members])

    def members_offsets(self, windows: np.ndarray) -> np.ndarray:
        return ask_both_ways(self.pool.forecast, windows, self._space.aids)

    def mix(self) -> None:
        """Let the published forecasts follow the present weights and members."""
        self.mixture.update(self.weights)

    def score(self, evidence: ExpertErrors, now: float) -> None:
        """Reweigh the experts by this evidence and by what came before it."""
        self._blend.score(evidence, now, self.settings.error_memory)
        self._latest_errors = evidence.errors[LINES:].copy()
        self._new_errors += self._latest_errors
        self.weights = self._weigh()
        self._last_used[self.weights[LINES:].argmax()] = now

    def review(self, now: float) -> int | None:
        """Keep a copy of the master if it was the best on new outcomes. Returns the new expert."""
        period = self.settings.review_period if self._method.blending else 0
        if now - self._reviewed_at < period or not self._new_errors.any():
            return None
        master_error, *others = self._new_errors[: self.pool.size]
        self._new_errors = np.zeros(self.pool.capacity)
        self._reviewed_at = now
        if master_error >= min(others, default=np.inf) or (slot := self._slot_for_copy()) is None:
            return None
        self.pool.copy_master(slot)
        self._blend.inherit(LINES + slot, LINES + MASTER)
        self._latest_errors[slot] = self._latest_errors[MASTER]
        self._last_used[slot] = self._made_at[slot] = now
        self.weights = self._weigh()
        return LINES + slot

    def learned(self) -> dict[str, Tensor]:
        """Without the errors, which belong to the place where the robot was."""
        size = self.pool.size
        members = {name: stacked[:size] for name, stacked in self.pool.weights.items()}
        ranks = torch.tensor(self._made_at[:size].argsort(kind="stable").argsort())
        return {"shares": torch.tensor(self.weights), "ranks": ranks} | nested({"members": members})

    def resume(self, learned: dict[str, Tensor]) -> None:
        """A smaller pool takes the first members."""
        size, members = min(len(learned["ranks"]), self.pool.capacity), within(learned, "members")
        for name, stacked in self.pool.weights.items():
            stacked[:size] = members[name][:size]
        self.pool.size = max(self.pool.size, size)
        self._made_at[:size] = self._last_used[:size] = learned["ranks"][:size].numpy() - 1000
        self.weights = np.zeros(LINES + self.pool.size)
        self.weights[: LINES + size] = learned["shares"][: LINES + size].numpy()
        self.weights[LINES + MASTER] += 1 - self.weights.sum()
        self.mix()

    def _weigh(self) -> np.ndarray:
        size = self.pool.size
        if not self._method.blending:
            return np.eye(LINES + size)[LINES + self._latest_errors[:size].argmin()]
        lines = LINE_PRIORS * self._space.line_trust * self._method.lines
        return self._blend.weights(np.array([*lines, MASTER_PRIOR, *[COPY_PRIOR] * (size - 1)]))

    def _slot_for_copy(self) -> int | None:
        size, first = self.pool.size, 1 + self._method.contexts
        if size < self.pool.capacity:
            return size
        if size <= first:
            return None
        if not self._method.contexts:
            return first + int(self._last_used[first:].argmin())
        # In order of age, the members trace the master's path from the pretrained weights. Drop
        # the copy that lies most nearly between its neighbours, since a blend of those can stand
        # in for it. The turning points stay: each is the most that was learned of one place.
        copies = first + self._made_at[first:].argsort()
        path = LINES + np.r_[PRETRAINED, copies, MASTER]
        apart = self._blend.distances()[np.ix_(path, path)]
        detours = apart.diagonal(1)[:-1] + apart.diagonal(1)[1:] - apart.diagonal(2)
        return int(copies[detours.argmin()])


def with_pretrained(learned: dict[str, Tensor], weights: Weights) -> dict[str, Tensor]:
    """What an ensemble learned, with a new pretrained member that has yet to earn its share."""

    def insert(name: str, place: int, new: Tensor) -> Tensor:
        return torch.cat([learned[name][:place], new[None], learned[name][place:]])

    members = {name: insert(f"members/{name}", PRETRAINED, new) for name, new in weights.items()}
    return nested({"members": members}) | {
        "shares": insert("shares", LINES + PRETRAINED, torch.tensor(0)),
        "ranks": insert("ranks", PRETRAINED, torch.tensor(len(learned["ranks"]))),
    }
