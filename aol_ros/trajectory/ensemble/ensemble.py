"""The experts that are asked: straight lines and the pool. Decides who answers, and who stays."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from aol_ros.common.tensor_files import nested, within
from aol_ros.trajectory.ensemble.blend import Blend, ExpertErrors
from aol_ros.trajectory.ensemble.lines import LINES, line_forecasts
from aol_ros.trajectory.ensemble.pool import MASTER, Pool
from aol_ros.trajectory.methods import Method
from aol_ros.trajectory.networks.loading import space_of
from aol_ros.trajectory.settings import ForecasterSettings

PRETRAINED = 1  # the member that stays as it came, where contexts are kept
LINE_PRIORS = np.array([0.02, 0.05, 0.1, 0.2, 0.2])  # the longer spans are the safer guess
MASTER_PRIOR = 1.0
COPY_PRIOR = 0.3


class Ensemble:
    """Experts are numbered with the lines first: member m is expert LINES + m."""

    def __init__(self, network: nn.Module, settings: ForecasterSettings, method: Method) -> None:
        self.settings, self._method, self._space = settings, method, space_of(network)
        self.pool = Pool(network, settings.pool_size if method.copies else 1)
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

    @property
    def best_member(self) -> int:
        """The member with the most weight."""
        return int(self.weights[LINES:].argmax())

    def answer(self, windows: np.ndarray, line_velocities: np.ndarray) -> np.ndarray:
        """The blend's offsets (n, horizon, dims)."""
        shares = self.weights.astype(np.float32)
        velocity = (shares[:LINES, None, None] * line_velocities).sum(axis=0, keepdims=True)
        members = self._ask(self.pool.forecast_mixed, windows)
        return (line_forecasts(velocity, members.shape[2]) + shares[LINES:].sum() * members)[0]

    def expert_forecasts(self, windows: np.ndarray, line_velocities: np.ndarray) -> np.ndarray:
        """Each expert's own offsets (experts, n, horizon, dims)."""
        members = self.members_offsets(windows)
        return np.concatenate([line_forecasts(line_velocities, members.shape[2]), members])

    def members_offsets(self, windows: np.ndarray) -> np.ndarray:
        return self._ask(self.pool.forecast, windows)

    def mix(self) -> None:
        """Make the members' present weights those of the answers."""
        shares = self.weights[LINES:] + 1e-12
        self.pool.mix(shares / shares.sum())

    def score(self, evidence: ExpertErrors, now: float) -> None:
        """Reweigh the experts by this evidence and by what came before it."""
        self._blend.score(evidence, now, self.settings.error_memory)
        self._latest_errors = evidence.errors[LINES:].copy()
        self._new_errors += self._latest_errors
        self.weights = self._weigh()
        self._last_used[self.best_member] = now

    def review(self, now: float) -> int | None:
        """Keep a copy of the mirror if it was the best on new outcomes. Returns the new expert."""
        period = self.settings.review_period if self._method.blending else 0
        if now - self._reviewed_at < period or not self._new_errors.any():
            return None
        master_error, *others = self._new_errors[: self.pool.size]
        self._new_errors = np.zeros(self.pool.capacity)
        self._reviewed_at = now
        if master_error >= min(others, default=np.inf) or (place := self._slot_for_copy()) is None:
            return None
        self.pool.copy_master(place)
        self._blend.inherit(LINES + place, LINES + MASTER)
        self._latest_errors[place] = self._latest_errors[MASTER]
        self._last_used[place] = self._made_at[place] = now
        self.weights = self._weigh()
        return LINES + place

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

    def _ask(self, forecast: Callable[[np.ndarray], np.ndarray], windows: np.ndarray) -> np.ndarray:
        if not windows[..., self._space.aids].any():
            return forecast(windows)
        # Boxes often do not follow the camera as the background does: trackers smooth them,
        # and parallax differs. Asked both ways, a member gains from it and is seldom misled.
        both = np.concatenate([windows, windows])
        both[len(windows) :, :, self._space.aids] = 0
        answers = forecast(both)
        return (answers[:, : len(windows)] + answers[:, len(windows) :]) / 2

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
        # The members mark the master's path from the pretrained weights to the mirror. The copy
        # at its slightest bend goes, for a blend of its neighbours can stand in. What remains are
        # the corners: the most that was learned of one place before the next pulled elsewhere.
        copies = first + self._made_at[first:].argsort()
        path = LINES + np.r_[PRETRAINED, copies, MASTER]
        apart = self._blend.distances()[np.ix_(path, path)]
        detours = apart.diagonal(1)[:-1] + apart.diagonal(1)[1:] - apart.diagonal(2)
        return int(copies[detours.argmin()])
