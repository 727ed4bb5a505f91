"""What every source of tracks looks like to an offline run."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from aol_ros.trajectory.detections import Detections, ImageSize


@dataclass(frozen=True)
class Frame:
    number: int
    detections: Detections
    size: ImageSize | None  # as far as it is known at this moment


class Recording(Protocol):
    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Frame]: ...
