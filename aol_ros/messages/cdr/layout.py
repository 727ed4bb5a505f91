"""A message type as a flat list of what follows what in its bytes."""

from collections.abc import Callable, Iterable, Iterator
from struct import calcsize
from typing import Any, NamedTuple

from rosbags.interfaces import Nodetype
from rosbags.typesys.store import Typestore

CODES = {
    **{"bool": "?", "byte": "B", "char": "B", "octet": "B", "float32": "f", "float64": "d"},
    **{"int8": "b", "int16": "h", "int32": "i", "int64": "q"},
    **{"uint8": "B", "uint16": "H", "uint32": "I", "uint64": "Q"},
}


class Number(NamedTuple):
    path: str  # such as detections.bbox.size_x
    code: str  # as in `struct`
    length: int | None = None  # of a fixed array

    @property
    def alignment(self) -> int:
        return calcsize(self.code)

    @property
    def size(self) -> int:
        return self.alignment * (self.length or 1)


class NumberRun(NamedTuple):
    """Numbers whose places are fixed once the first is aligned, so one call converts them all."""

    numbers: list[Number]

    @property
    def alignment(self) -> int:
        return self.numbers[0].alignment

    def format(self, wanted: Callable[[str], bool] = bool) -> str:
        """For `struct`, with the padding. Numbers that are not wanted are padding too."""
        text, end = "", 0
        for number in self.numbers:
            gap = -end % number.alignment
            end += gap + number.size
            kept = f"{gap}x{number.length or 1}{number.code}"
            text += kept if wanted(number.path) else f"{gap + number.size}x"
        return text

    @property
    def size(self) -> int:
        return calcsize(f"<{self.format()}")


class TextField(NamedTuple):
    path: str


class NumberList(NamedTuple):
    path: str
    code: str


class Repeated(NamedTuple):
    """A list or array of anything but numbers."""

    path: str
    pieces: "list[Piece]"
    length: int | None  # None if the bytes say


Piece = NumberRun | TextField | NumberList | Repeated


def layout_of(store: Typestore, kind: str) -> list[Piece]:
    return _in_runs(_flattened(store, (Nodetype.NAME, kind), ""))


def paths_of(pieces: Iterable[Piece]) -> Iterator[str]:
    for piece in pieces:
        if isinstance(piece, NumberRun):
            yield from (number.path for number in piece.numbers)
        elif isinstance(piece, Repeated):
            yield from paths_of(piece.pieces)
        else:
            yield piece.path


def compiled(lines: Iterable[str], names: dict[str, Any]) -> Any:
    """The function `convert` that these lines define. They hold no text from any message."""
    exec("\n".join(lines), names)
    return names["convert"]


def indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"    {line}" for line in lines)


def _flattened(store: Typestore, field: Any, path: str) -> Iterator[Number | Piece]:
    node, details = field
    if node == Nodetype.NAME:
        for name, inner in store.fielddefs[details][1]:
            yield from _flattened(store, inner, f"{path}.{name}".lstrip("."))
    elif node == Nodetype.BASE:
        yield TextField(path) if details[0] == "string" else Number(path, CODES[details[0]])
    else:
        element, length = details[0], details[1] if node == Nodetype.ARRAY else None
        if element[0] != Nodetype.BASE or element[1][0] == "string":
            yield Repeated(path, _in_runs(_flattened(store, element, path)), length)
        else:
            code = CODES[element[1][0]]
            yield Number(path, code, length) if length else NumberList(path, code)


def _in_runs(fields: Iterable[Number | Piece]) -> list[Piece]:
    pieces: list[Piece] = []
    for field in fields:
        last = pieces[-1] if pieces else None
        if not isinstance(field, Number):
            pieces.append(field)
        elif isinstance(last, NumberRun) and field.alignment <= last.alignment:
            last.numbers.append(field)
        else:
            pieces.append(NumberRun([field]))
    return pieces
