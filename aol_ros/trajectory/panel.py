"""The experts that are asked: straight lines and the pool. Decides who answers, and who stays."""

import numpy as np
from torch import nn

from aol_ros.trajectory.blend import Blend
from aol_ros.trajectory.lines import LINES, line_forecasts
from aol_ros.trajectory.methods import Method
from aol_ros.trajectory.pool import MIRROR, Pool
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.windows import CAMERA, without_camera

PRETRAINED = 1  # the member that stays as it came, where contexts are kept
LINE_PRIORS = np.array([0.02, 0.05, 0.1, 0.2, 0.2])  # the longer spans are the safer guess
MIRROR_PRIOR = 1.0
COPY_PRIOR = 0.3


class Panel:
    """Experts are numbered with the lines first: member m is expert LINES + m."""

    def __init__(self, network: nn.Module, settings: ForecasterSettings, method: Method) -> None:
        self._settings, self._method = settings, method
        self.pool = Pool(network, settings.pool_size if method.copies else 1)
        self.capacity = LINES + self.pool.capacity
        self._blend = Blend(self.capacity, settings.error_memory)
        self._latest_errors = np.zeros(self.pool.capacity)
        self._new_errors = np.zeros(self.pool.capacity)  # since the last review
        self._last_used = np.full(self.pool.capacity, -np.inf)
        self._made_at = np.zeros(self.pool.capacity)
        self._reviewed_at = 0.0
        if method.contexts and self.pool.capacity > 1:
            self.pool.keep_mirror(PRETRAINED)
        self.weights = self._weigh()

    @property
    def favourite(self) -> int:
        """The member with the most weight."""
        return int(self.weights[LINES:].argmax())

    def forecast(self, windows: np.ndarray) -> np.ndarray:
        """Box offsets (experts, n, horizon, 4)."""
        if windows[..., CAMERA].any():
            # Boxes often do not follow the camera as the background does: trackers smooth them,
            # and parallax differs. Asked both ways, a member gains from it and is seldom misled.
            both = self.pool.forecast(np.concatenate([windows, without_camera(windows)]))
            members = (both[:, : len(windows)] + both[:, len(windows) :]) / 2
        else:
            members = self.pool.forecast(windows)
        return np.concatenate([line_forecasts(windows), members])

    def score(
        self, misses: np.ndarray, published: np.ndarray, steps: np.ndarray, now: float
    ) -> None:
        """Reweigh by each expert's misses (outcomes, capacity, 2) and those before them."""
        self._blend.score(misses, published, steps, now)
        self._latest_errors = np.hypot(misses[:, LINES:, 0], misses[:, LINES:, 1]).sum(axis=0)
        self._new_errors += self._latest_errors
        self.weights = self._weigh()
        self._last_used[self.favourite] = now

    def review(self, now: float) -> int | None:
        """Keep a copy of the mirror if it was the best on new outcomes. Returns the new expert."""
        period = self._settings.review_period if self._method.blending else 0
        if now - self._reviewed_at < period or not self._new_errors.any():
            return None
        mirror_error, *others = self._new_errors[: self.pool.size]
        self._new_errors = np.zeros(self.pool.capacity)
        self._reviewed_at = now
        if mirror_error >= min(others, default=np.inf) or (place := self._vacancy()) is None:
            return None
        self.pool.keep_mirror(place)
        self._blend.inherit(LINES + place, LINES + MIRROR)
        self._latest_errors[place] = self._latest_errors[MIRROR]
        self._last_used[place] = self._made_at[place] = now
        self.weights = self._weigh()
        return LINES + place

    def _weigh(self) -> np.ndarray:
        size = self.pool.size
        if not self._method.blending:
            return np.eye(LINES + size)[LINES + self._latest_errors[:size].argmin()]
        lines = LINE_PRIORS * self._method.lines
        return self._blend.weights(np.array([*lines, MIRROR_PRIOR, *[COPY_PRIOR] * (size - 1)]))

    def _vacancy(self) -> int | None:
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
        path = LINES + np.r_[PRETRAINED, copies, MIRROR]
        apart = self._blend.distances()[np.ix_(path, path)]
        detours = apart.diagonal(1)[:-1] + apart.diagonal(1)[1:] - apart.diagonal(2)
        return int(copies[detours.argmin()])
