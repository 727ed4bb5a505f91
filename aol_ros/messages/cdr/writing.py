"""From the columns of a message's fields to its bytes, which a publisher takes as they are."""

import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise, starmap
from typing import Any

import numpy as np
from rosbags.typesys.store import Typestore

from aol_ros.common.clock import NS_PER_S
from aol_ros.messages.cdr.layout import (
    NumberList,
    NumberRun,
    Piece,
    TextField,
    compiled,
    indented,
    layout_of,
    paths_of,
)

LITTLE_ENDIAN = b"\0\1\0\0"


class ColumnWriter:
    """For types that have no fixed arrays, and no lists of messages within lists.

    A field in a list has a sequence of values, and any other has one. A list of numbers is given
    as its bytes; see `packed`.
    """

    def __init__(self, store: Typestore, kind: str) -> None:
        pieces = layout_of(store, kind)
        self._paths = list(paths_of(pieces))
        self._names: dict[str, Any] = {"length": struct.Struct("<I").pack}
        self._names["gaps"] = [bytes(size) for size in range(8)]
        body = [f"d = bytearray({LITTLE_ENDIAN!r})", *self._lines(pieces, "v"), "return bytes(d)"]
        arguments = ", ".join(f"v{index}" for index in range(len(self._paths)))
        self._convert = compiled([f"def convert({arguments}):", *indented(body)], self._names)

    def __call__(self, values: Mapping[str, Any]) -> bytes:
        return self._convert(*(values[path] for path in self._paths))

    def _lines(self, pieces: list[Piece], letter: str) -> Iterator[str]:
        def named(path: str, letter: str = letter) -> str:
            return f"{letter}{self._paths.index(path)}"

        aligned = 1  # what the length so far is known to be a multiple of
        for piece in pieces:
            needed = piece.alignment if isinstance(piece, NumberRun) else 4
            if aligned < needed:
                yield _aligning(needed)
            if isinstance(piece, NumberRun):
                name = f"pack{len(self._names)}"
                self._names[name] = struct.Struct(f"<{piece.format()}").pack
                yield f"d += {name}({', '.join(named(each.path) for each in piece.numbers)})"
                aligned = min(needed, piece.size & -piece.size)
            elif isinstance(piece, TextField):
                yield f"t = {named(piece.path)}.encode() + gaps[1]; d += length(len(t)); d += t"
                aligned = 1
            elif isinstance(piece, NumberList):
                value, size = named(piece.path), struct.calcsize(piece.code)
                yield f"d += length(len({value}) // {size})"
                if size > 4:
                    yield f"if {value}: {_aligning(size)}"
                yield f"d += {value}"
                aligned = min(size, 4)
            else:
                paths = list(paths_of(piece.pieces))
                items, columns = (", ".join(named(path, x) for path in paths) for x in "wv")
                yield f"d += length(len({named(paths[0])}))"
                yield f"for {items}, in zip({columns}, strict=True):"
                yield from indented(self._lines(piece.pieces, "w"))
                aligned = 1


def header_fields(stamp_ns: int, frame_id: str) -> dict[str, Any]:
    return stamp_fields("header.stamp", stamp_ns) | {"header.frame_id": frame_id}


def stamp_fields(path: str, stamp_ns: int) -> dict[str, Any]:
    return dict(zip((f"{path}.sec", f"{path}.nanosec"), divmod(stamp_ns, NS_PER_S), strict=True))


def packed(
    prefix: str, fields: Sequence[str], rows: np.ndarray, counts: Iterable[int]
) -> dict[str, list[bytes]]:
    """The float32 lists of each item in a list, who get so many of the rows (..., fields)."""
    spans = list(starmap(slice, pairwise(accumulate((4 * n for n in counts), initial=0))))
    columns = np.ascontiguousarray(rows.reshape(-1, len(fields)).T, dtype="<f4")
    return {
        prefix + field: list(map(column.tobytes().__getitem__, spans))
        for field, column in zip(fields, columns, strict=True)
    }


def _aligning(size: int) -> str:
    return f"d += gaps[{len(LITTLE_ENDIAN)} - len(d) & {size - 1}]"
