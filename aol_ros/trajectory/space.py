"""What the forecaster needs to know about its space: the image, or the ground."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from torch import Tensor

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

    @property
    def step(self) -> float:
        return float(self.ahead[0])

    @abstractmethod
    def window_builder(self, settings: ForecasterSettings) -> WindowBuilder: ...

    @abstractmethod
    def mirrored(self, windows: np.ndarray) -> np.ndarray:
        """With x reversed."""

    @abstractmethod
    def loss(self, forecasts: Tensor, windows: Tensor, futures: Tensor) -> Tensor: ...

    @abstractmethod
    def leaving(self, states: np.ndarray, velocities: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Which of these ended tracks walked out of view."""
