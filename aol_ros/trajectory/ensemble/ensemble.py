"""Weighs the members by their errors, and decides which copies of the master stay in the pool."""

import numpy as np
import torch
from torch import Tensor, nn

from aol_ros.common.tensor_files import nested, within
from aol_ros.trajectory.ensemble.blend import Blend, ExpertErrors
from aol_ros.trajectory.ensemble.gate import Gate
from aol_ros.trajectory.ensemble.mixture import Mixture, ask_both_ways
from aol_ros.trajectory.ensemble.pool import MASTER, Pool
from aol_ros.trajectory.learning.master import Snapshot, Weights
from aol_ros.trajectory.methods import Method
from aol_ros.trajectory.networks.loading import space_of
from aol_ros.trajectory.settings import ForecasterSettings

PRETRAINED = 1  # the member that stays as it came, for methods that keep contexts
MASTER_PRIOR = 1.0
COPY_PRIOR = 0.3


class Ensemble:
    """Each of the `upgrades` brought new pretrained weights, and a place in the pool for them.

    A member's generation is the upgrade that it grew from. Networks that were pretrained apart have
    no useful mean, so only those of the master's generation have a share in the pool's forecast.
    """

    def __init__(
        self, network: nn.Module, settings: ForecasterSettings, method: Method, upgrades: int = 0
    ) -> None:
        self.settings, self._method, self._space = settings, method, space_of(network)
        self.upgrades = upgrades
        self.pool = Pool(network, settings.pool_size + upgrades if method.copies else 1)
        self.gate = Gate(method, self._space)
        self._blend = Blend(self.pool.capacity)
        self._latest_errors = np.zeros(self.pool.capacity)
        self._new_errors = np.zeros(self.pool.capacity)  # since the last review
        self._last_used = np.full(self.pool.capacity, -np.inf)
        self._made_at = np.zeros(self.pool.capacity)
        self.generations = np.full(self.pool.capacity, upgrades)
        self._reviewed_at = 0.0
        self._synced: Snapshot | None = None
        if method.contexts and self.pool.capacity > 1:
            self.pool.copy_master(PRETRAINED)
        self.shares = self._weigh()  # of each member, in the pool's forecast
        self.mixture = Mixture(network, self.pool, self.gate)

    def members_offsets(self, windows: np.ndarray) -> np.ndarray:
        return ask_both_ways(self.pool.offsets, windows, self._space.aids)

    def mean(self, misses: np.ndarray) -> np.ndarray:
        """(m, 2) the pool's misses, from those (m, capacity, 2) of its members."""
        return self.shares.astype(np.float32) @ misses[:, : len(self.shares)]

    def mix(self) -> None:
        """Let the published forecasts follow the present weights and members."""
        self.mixture.update(self.shares, related=self.generations[MASTER] == self.upgrades)

    def score(self, evidence: ExpertErrors, now: float) -> None:
        """Reweigh the members by this evidence and by what came before it."""
        self._blend.score(evidence, now, self.settings.error_memory)
        self._latest_errors = evidence.errors.copy()
        self._new_errors += self._latest_errors
        self.shares = self._weigh()
        self._last_used[self.shares.argmax()] = now

    def review(self, now: float) -> int | None:
        """Keep a copy of the master if it was the best on new outcomes. Returns its slot."""
        period = self.settings.review_period if self._method.blending else 0
        if now - self._reviewed_at < period or not self._new_errors.any():
            return None
        master_error, *others = self._new_errors[: self.pool.size]
        self._new_errors = np.zeros(self.pool.capacity)
        self._reviewed_at = now
        if master_error >= min(others, default=np.inf) or (slot := self._slot_for_copy()) is None:
            return None
        self.pool.copy_master(slot)
        self._blend.inherit(slot, MASTER)
        self._latest_errors[slot] = self._latest_errors[MASTER]
        self.generations[slot] = self.generations[MASTER]
        self._last_used[slot] = self._made_at[slot] = now
        self.shares = self._weigh()
        return slot

    def sync_master(self, snapshot: Snapshot) -> None:
        if snapshot is not self._synced:
            self._synced = snapshot
            self.pool.sync_master(snapshot.weights)
        if self.generations[MASTER] != snapshot.generation:
            self.generations[MASTER] = snapshot.generation
            self.shares = self._weigh()

    def learned(self) -> dict[str, Tensor]:
        """Without the errors, which belong to the place where the robot was."""
        size = self.pool.size
        members = {name: stacked[:size] for name, stacked in self.pool.weights.items()}
        return nested({"members": members, "gate": self.gate.learned()}) | {
            "shares": torch.tensor(self.shares),
            "ranks": torch.tensor(self._made_at[:size].argsort(kind="stable").argsort()),
            "generations": torch.tensor(self.generations[:size]),
        }

    def resume(self, learned: dict[str, Tensor]) -> None:
        """A smaller pool takes the first members."""
        size, members = min(len(learned["ranks"]), self.pool.capacity), within(learned, "members")
        for name, stacked in self.pool.weights.items():
            stacked[:size] = members[name][:size]
        self.pool.size, self._synced = max(self.pool.size, size), None
        self._made_at[:size] = self._last_used[:size] = learned["ranks"][:size].numpy() - 1000
        self.generations[:size] = learned["generations"][:size].numpy()
        self.shares = np.zeros(self.pool.size)
        self.shares[:size] = learned["shares"][:size].numpy()
        self.shares[MASTER] += 1 - self.shares.sum()
        self.gate.resume(within(learned, "gate"))
        self.mix()

    def _weigh(self) -> np.ndarray:
        size = self.pool.size
        if not self._method.blending:
            return np.eye(size)[self._latest_errors[:size].argmin()]
        prior = np.array([MASTER_PRIOR, *[COPY_PRIOR] * (size - 1)])
        return self._blend.weights(prior * (self.generations[:size] == self.generations[MASTER]))[0]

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
        path = np.r_[PRETRAINED, copies, MASTER]
        apart = self._blend.distances()[np.ix_(path, path)]
        detours = apart.diagonal(1)[:-1] + apart.diagonal(1)[1:] - apart.diagonal(2)
        return int(copies[detours.argmin()])


def with_pretrained(
    learned: dict[str, Tensor], weights: Weights, generation: int
) -> dict[str, Tensor]:
    """What an ensemble learned, with a new pretrained member that has yet to earn its share."""

    def insert(name: str, new: Tensor) -> Tensor:
        return torch.cat([learned[name][:PRETRAINED], new[None], learned[name][PRETRAINED:]])

    members = {name: insert(f"members/{name}", new) for name, new in weights.items()}
    return (
        learned
        | nested({"members": members})
        | {
            "shares": insert("shares", torch.tensor(0)),
            "generations": insert("generations", torch.tensor(generation)),
            "ranks": insert("ranks", torch.tensor(len(learned["ranks"]))),
        }
    )
