"""What the forecaster needs to know about its space: the image, or the ground."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from torch import Tensor

from aol_ros.trajectory.futures import OFFSET, SINGLE
from aol_ros.trajectory.learning.losses import displacement_loss, uncertainty_loss
from aol_ros.trajectory.observation import Observation
from aol_ros.trajectory.settings import ForecasterSettings
from aol_ros.trajectory.tracks import Tracks


class WindowBuilder(Protocol):
    """Keeps the tracks, and turns each frame of its space into windows."""

    settings: ForecasterSettings
    tracks: Tracks

    def observe(self, frame: Any) -> Observation: ...


@dataclass(frozen=True, eq=False)
class Space(ABC):
    """A person's state has `dims` numbers, of which the first two are the position.

    Windows start with the state and the share of each step that was seen; the cells of tracks
    with the state and whether it is confident; futures with the state's offset and a weight.
    """

    dims: int
    channels: int
    past: np.ndarray  # seconds, of each point of a window
    ahead: np.ndarray  # seconds, of each point of a forecast
    aids: slice  # the channels of camera motion, which members are also asked without
    line_trust: float  # scales the straight lines' share of the blend before any outcome
    exit_span: float  # seconds over which the velocity of someone who leaves is measured
    round_seconds: float  # person-seconds of new outcomes that are worth a round of training
    rehearsed: float  # the share of a batch that is imagined; see learning/rehearsal.py
    miss_shape: np.ndarray  # var x, cov xy and var y of the usual miss, up to a factor

    @property
    def step(self) -> float:
        return float(self.ahead[0])

    @abstractmethod
    def window_builder(self, settings: ForecasterSettings) -> WindowBuilder: ...

    @abstractmethod
    def mirrored(self, windows: np.ndarray) -> np.ndarray:
        """With x reversed."""

    @abstractmethod
    def in_metres(self, offsets: np.ndarray, windows: np.ndarray) -> np.ndarray:
        """About how far each person walks to change their state by these offsets (..., n, dims)."""

    @abstractmethod
    def headings(self, windows: np.ndarray) -> np.ndarray:
        """(n,) each person's own x axis, as a complex number of any length; 0 if they have none."""

    @abstractmethod
    def displaced(self, windows: np.ndarray, metres: np.ndarray) -> np.ndarray:
        """As if each point had lain so far (n, history, 2) away on the ground. The last stays."""

    @abstractmethod
    def emphasis(self, windows: Tensor) -> Tensor:
        """(n, 1) how much each sample's miss counts."""

    def loss(self, forecasts: Tensor, windows: Tensor, futures: Tensor) -> Tensor:
        if forecasts.ndim == futures.ndim:
            return displacement_loss(forecasts, futures, self.emphasis(windows))
        single = displacement_loss(forecasts[:, SINGLE, :, OFFSET], futures, self.emphasis(windows))
        return single + uncertainty_loss(forecasts, futures)

    @abstractmethod
    def leaving(self, states: np.ndarray, velocities: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Which of these ended tracks walked out of view."""


def unsteadiness(windows: Tensor) -> Tensor:
    """(n, 1) how much each person's velocity has been changing, per three steps.

    Samples are weighed against it. Otherwise shaky cameras and noisy trackers, whose misses are
    large whatever is learned, would drown out the steady ones, where precision is possible.
    """
    x, y = windows[:, ::3, :2].diff(dim=1).unbind(dim=-1)
    changes, speeds = x.diff().hypot(y.diff()), x.hypot(y)
    return (changes.mean(dim=1) + 0.12 * speeds.mean(dim=1))[:, None]
