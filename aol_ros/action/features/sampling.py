"""Chooses which images, and which people in them, are worth a run of the extractor."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from aol_ros.action.settings import BudgetSettings
from aol_ros.common.clock import jumped_back

PERIOD_S = 1 / 15
LONGEST_FLOW_S = 0.5  # optical flow across a longer gap means nothing
LONGEST_WAIT_S = 2.0
WINDOW_S, WINDOW_IMAGES = 0.62, 4  # what a video network sees at once

T = TypeVar("T")


@dataclass(frozen=True)
class SampledImage(Generic[T]):
    time: float
    image: T
    earlier: T | None  # the image to measure motion against
    interval: float
    window: tuple[T, ...] = ()  # some of the images before it, oldest first


class ImageSampler(Generic[T]):
    """Thins any camera to about 15 Hz by its stamps."""

    def __init__(self, with_window: bool = False) -> None:
        self._recent: deque[tuple[float, T]] = deque(maxlen=None if with_window else 1)

    def offer(self, time: float, image: T) -> SampledImage[T] | None:
        recent = self._recent
        before, earlier = recent[-1] if recent else (-np.inf, None)
        interval = time - before
        if interval < 0.85 * PERIOD_S and not jumped_back(interval):
            return None
        while recent and not (interval > 0 and time - recent[0][0] <= WINDOW_S):
            recent.popleft()
        recent.append((time, image))
        chosen = np.linspace(0, len(recent) - 1, min(len(recent), WINDOW_IMAGES)).round()
        window = tuple(recent[int(index)][1] for index in chosen[:-1])
        earlier = earlier if 0 < interval <= LONGEST_FLOW_S else None
        return SampledImage(time, image, earlier, interval, window)


class CropScheduler:
    """People take turns; the closer they are, the more often."""

    def __init__(self, settings: BudgetSettings) -> None:
        self._settings = settings
        self._served_at: dict[str, float] = {}

    def choose(self, time: float, ids: Sequence[str], heights: np.ndarray) -> list[int]:
        waits = np.abs([time - self._served_at.get(name, -np.inf) for name in ids])
        claims = waits.clip(PERIOD_S, LONGEST_WAIT_S) * heights
        tall = [int(i) for i in np.argsort(-claims) if heights[i] >= self._settings.min_height]
        chosen = tall[: self._settings.max_people]
        self._served_at = {name: self._served_at[name] for name in ids if name in self._served_at}
        self._served_at.update({ids[i]: time for i in chosen})
        return chosen
