"""From a message's bytes to the columns of those fields that are wanted."""

import struct
from collections.abc import Collection, Iterator, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from rosbags.typesys.store import Typestore

from aol_ros.messages.cdr.layout import (
    NumberList,
    NumberRun,
    Piece,
    Repeated,
    TextField,
    compiled,
    indented,
    layout_of,
    paths_of,
)

HEADER = ("header.stamp.sec", "header.stamp.nanosec", "header.frame_id")
BYTE_ORDERS = {b"\0\0": ">", b"\0\1": "<"}


class FieldColumns(dict[str, Sequence[Any]]):
    """Each field's values in the order of the message, by path. A list's path gives its lengths.

    A fixed array of numbers is a tuple. Fields that the type lacks are not here.
    """

    @property
    def header(self) -> Any:
        sec, nanosec, frame_id = (self[path][0] for path in HEADER)
        return SimpleNamespace(stamp=SimpleNamespace(sec=sec, nanosec=nanosec), frame_id=frame_id)

    def table(self, prefix: str, names: Sequence[str]) -> np.ndarray:
        """(n, names) of fields that come together."""
        return np.array([self[prefix + name] for name in names], dtype=float).T


class ColumnReader:
    def __init__(self, store: Typestore, kind: str, paths: Collection[str]) -> None:
        self._kind, pieces = kind, layout_of(store, kind)
        self._by_order = {
            mark: _ReadingCode(pieces, {*HEADER, *paths}, order)
            for mark, order in BYTE_ORDERS.items()
        }

    def __call__(self, data: bytes | memoryview) -> FieldColumns:
        """Raises ValueError for bytes that are cut off, or are not such a message."""
        try:
            return self._by_order[bytes(data[:2])].read(bytes(data[4:]))
        except (struct.error, KeyError, ValueError) as error:
            raise ValueError(f"the bytes are not a whole {self._kind}") from error


class _ReadingCode:
    """One function walks the bytes `d` from position `p`, and appends what it finds to lists."""

    def __init__(self, pieces: list[Piece], wanted: Collection[str], order: str) -> None:
        self._wanted, self._order = wanted, order
        self._lists: list[str | NumberRun] = []  # what each one holds
        self._names: dict[str, Any] = {"length": struct.Struct(f"{order}I").unpack_from, "np": np}
        body = [*self._lines(pieces), "return p"]
        appenders = "".join(f", add{index}" for index in range(len(self._lists)))
        self._walk = compiled([f"def convert(d, p{appenders}):", *indented(body)], self._names)

    def read(self, data: bytes) -> FieldColumns:
        lists: list[list[Any]] = [[] for _ in self._lists]
        if self._walk(data, 0, *(each.append for each in lists)) > len(data):
            raise ValueError
        columns = FieldColumns()
        for held, values in zip(self._lists, lists, strict=True):
            if isinstance(held, str):
                columns[held] = values
                continue
            each = zip(*values, strict=True)
            for path, _, length in held.numbers:
                if length:
                    columns[path] = list(zip(*(next(each, ()) for _ in range(length)), strict=True))
                else:
                    columns[path] = next(each, ())
        return columns

    def _lines(self, pieces: list[Piece]) -> Iterator[str]:
        for piece in pieces:
            if isinstance(piece, NumberRun):
                yield from self._run(piece)
                continue
            if isinstance(piece, Repeated) and piece.length:
                yield f"n = {piece.length}"
            else:
                yield "p = p + 7 & -4; n, = length(d, p - 4)"
            if isinstance(piece, TextField):
                yield from self._kept(piece.path, "d[p : p + n - 1].decode('utf-8', 'replace')")
                yield "p += n"
            elif isinstance(piece, NumberList):
                size = struct.calcsize(piece.code)
                yield f"if n: {_aligning(size)}"
                yield from self._kept(
                    piece.path, f"np.frombuffer(d, '{self._order}{piece.code}', n, p)"
                )
                yield f"p += n * {size}"
            else:
                yield from self._repeated(piece)

    def _run(self, run: NumberRun) -> Iterator[str]:
        yield _aligning(run.alignment)
        if kept := [number for number in run.numbers if number.path in self._wanted]:
            index, text = len(self._lists), run.format(self._wanted.__contains__)
            self._lists.append(NumberRun(kept))
            self._names[f"unpack{index}"] = struct.Struct(self._order + text).unpack_from
            yield f"add{index}(unpack{index}(d, p))"
        yield f"p += {run.size}"

    def _repeated(self, repeated: Repeated) -> Iterator[str]:
        run, *more = repeated.pieces
        if not isinstance(run, TextField) or run.path != repeated.path:  # else the texts are kept
            yield from self._kept(repeated.path, "n")
        unwanted = not any(path in self._wanted for path in paths_of(repeated.pieces))
        if unwanted and not more and isinstance(run, NumberRun) and run.size % run.alignment == 0:
            yield f"if n: {_aligning(run.alignment)}; p += n * {run.size}"  # such as a mask
        else:
            yield "if p + n > len(d): raise ValueError"
            yield "for _ in range(n):"
            yield from indented(self._lines(repeated.pieces))

    def _kept(self, path: str, value: str) -> Iterator[str]:
        if path in self._wanted:
            self._lists.append(path)
            yield f"add{len(self._lists) - 1}({value})"


def _aligning(size: int) -> str:
    return f"p = p + {size - 1} & -{size}"
