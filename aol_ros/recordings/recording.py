"""What every source of tracks looks like to an offline run."""

from collections.abc import Iterator
from typing import Protocol

from aol_ros.trajectory.frames import Frame


class Recording(Protocol):
    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Frame]: ...
