"""Progress bars on standard error."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(items: Iterable[T], label: str, unit: str, total: int | None = None) -> Iterator[T]:
    """Appears after a moment, so that input refused at once gets nothing but its one line."""
    yield from tqdm(items, desc=label, unit=unit, total=total, delay=0.5, mininterval=0.5)
