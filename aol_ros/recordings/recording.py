"""What every source of tracks looks like to an offline run."""

from collections import Counter
from collections.abc import Iterator
from typing import Protocol, TypeVar

from aol_ros.common.notices import Notice

F_co = TypeVar("F_co", covariant=True)


class Recording(Protocol[F_co]):
    """Of frames or of positions. What was set aside is known once it has been read."""

    @property
    def notices(self) -> Counter[Notice]: ...

    @property
    def classes_seen(self) -> set[str]: ...

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[F_co]: ...
