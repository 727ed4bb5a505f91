"""Decides, for each kind of person, how far to trust what was learned."""

import numpy as np
import torch
from torch import Tensor

from aol_ros.trajectory.ensemble.blend import Blend, ExpertErrors
from aol_ros.trajectory.ensemble.lines import LINES
from aol_ros.trajectory.kinds import KINDS, LIKENESS
from aol_ros.trajectory.methods import Method
from aol_ros.trajectory.space import Space

# The experts are the straight lines, and then these two.
PRETRAINED_EXPERT, POOL_EXPERT, EXPERTS = range(LINES, LINES + 3)
LINE_PRIORS = np.array([0.02, 0.05, 0.1, 0.2, 0.2])  # the longer spans are the safer guess
PRETRAINED_PRIOR, POOL_PRIOR = 0.3, 5.0  # for a kind that is familiar
# The pool has half its say for a kind once that has been seen for this share of the horizon.
FAMILIAR_HORIZONS = 0.6
# In person-seconds: of a kind, for half the say in its futures; of all, over which that fades.
FAMILIAR_FUTURES_S, MEMORY_S = 70.0, 1200.0
BROKEN_RATIO, BROKEN_MISS = 3.0, 0.02  # times the worst line's miss, plus this in windows' units


class Gate:
    """A kind that has not been seen lately is left to the pretrained network."""

    def __init__(self, method: Method, space: Space) -> None:
        self._method, self._line_priors = method, LINE_PRIORS * space.line_trust * method.lines
        self._familiar_s = FAMILIAR_HORIZONS * space.ahead[-1]
        self._blend = Blend(EXPERTS, KINDS)
        self._seen = np.zeros(KINDS)  # person-seconds
        self.weights = self._weigh()  # (KINDS, EXPERTS)

    @property
    def futures_share(self) -> np.ndarray:
        """(KINDS,) the pool's share in the modes and covariances, which take longer to learn."""
        # It must come close to 1, or a mode would stay halfway to a way that people do take.
        return self._familiarity(FAMILIAR_FUTURES_S, steepness=2)

    def score(
        self, evidence: ExpertErrors, kinds: np.ndarray, seconds: float, now: float, memory: float
    ) -> None:
        """Each of the outcomes stands for so many `seconds` of one person of its kind."""
        kept, errors = np.exp(-seconds * len(kinds) / MEMORY_S), evidence.errors
        self._seen = kept * self._seen + seconds * np.bincount(kinds, minlength=KINDS)
        worst_line = errors[:LINES].max()
        if broken := errors[PRETRAINED_EXPERT] > BROKEN_RATIO * worst_line + BROKEN_MISS * len(
            kinds
        ):
            # A network that was never pretrained, say, must not be left in charge of anyone.
            self._seen = self._seen.clip(min=10 * self._familiar_s)
        by_kind = self._method.gating and not broken
        self._blend.score(evidence, now, memory, LIKENESS[:, kinds] if by_kind else None)
        self.weights = self._weigh()

    def learned(self) -> dict[str, Tensor]:
        return {"weights": torch.tensor(self.weights), "seen": torch.tensor(self._seen)}

    def resume(self, learned: dict[str, Tensor]) -> None:
        self._seen[:] = learned["seen"].numpy()
        if self._method.gating or self._method.lines:
            self.weights[:] = learned["weights"].numpy()

    def _familiarity(self, seconds: float, steepness: int = 1) -> np.ndarray:
        odds = (self._seen / seconds) ** steepness
        return odds / (1 + odds) if self._method.gating else np.ones(KINDS)

    def _weigh(self) -> np.ndarray:
        familiarity = self._familiarity(self._familiar_s)
        prior = np.outer(
            familiarity, [*self._line_priors, PRETRAINED_PRIOR * self._method.gating, POOL_PRIOR]
        )
        prior[:, PRETRAINED_EXPERT] += (1 - familiarity) * POOL_PRIOR
        return self._blend.weights(prior)
