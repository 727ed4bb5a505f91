"""Finds the rows of a damaged SQLite file in its pages (see sqlite.org/fileformat.html).

SQLite reaches a row through pages that may lie after it, so it loses rows from before a cut.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from aol_ros.recordings.bags.storage import limits
from aol_ros.recordings.bags.storage.base import text
from aol_ros.recordings.bags.storage.compression import DamageError

# The page size, reserved bytes a page, pages, first page of the list of free ones, and their count.
HEADER = struct.Struct(">16xH2xB7xIII")
TABLE_LEAF = 13
INTEGER_BYTES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0)  # by serial type; 8 and 9 mean 0 and 1
MOST_COLUMNS = 6


class Pages:
    def __init__(self, path: Path, written: int) -> None:
        with path.open("rb") as file:
            header = HEADER.unpack(file.read(HEADER.size).ljust(HEADER.size, b"\0"))
        size, reserved, count, self._free_list, free = header
        self.size = 65_536 if size == 1 else max(512, size)
        self.usable, self.written = self.size - reserved, written
        self._free: set[int] = set()
        length = path.stat().st_size
        # Free pages may be zeros, and so may the last two of a black image.
        filled = length - written >= 2 * self.size and not free
        self.complete = length == count * self.size and not filled

    def starts(self, file: BinaryIO) -> Iterator[int]:
        """Of all pages but the first. It also finds the free ones, whose rows were deleted."""
        free, trunk = self._free, self._free_list
        while trunk and trunk not in free:
            free.add(trunk)
            page = self.read(file, (trunk - 1) * self.size, self.size).ljust(self.size, b"\0")
            trunk, count, *leaves = struct.unpack_from(f">{self.size // 4}I", page)
            free.update(leaves[:count])
        return iter(range(self.size, self.written, self.size))

    def rows(self, file: BinaryIO, start: int, end: int) -> Iterator[tuple[int, "Row"]]:
        """Each with the start of its page."""
        for at in range(start, end, self.size):
            page = self.read(file, at, self.size)
            if len(page) < 8 or page[0] != TABLE_LEAF or at // self.size + 1 in self._free:
                continue
            cells = min(int.from_bytes(page[3:5], "big"), (len(page) - 8) // 2)
            for cell in struct.unpack_from(f">{cells}H", page, 8):
                with suppress(IndexError, DamageError):
                    yield at, Row(self, file, page, cell)

    def read(self, file: BinaryIO, at: int, length: int) -> bytes:
        if at >= self.written:
            return b""
        file.seek(at)
        return file.read(min(length, self.written - at))


class Row:
    """`kinds` has a letter for each column: - for none, integer, text or blob."""

    def __init__(self, pages: Pages, file: BinaryIO, page: bytes, at: int) -> None:
        self._pages, self._file = pages, file
        self._length, at = _varint(page, at)
        self.id, at = _varint(page, at)
        local = self._length
        if local > pages.usable - 35:  # the rest is in a chain of overflow pages
            least = (pages.usable - 12) * 32 // 255 - 23
            local = least + (self._length - least) % (pages.usable - 4)
            local = local if local <= pages.usable - 35 else least
        self._local = page[at : at + local]
        self._overflow = int.from_bytes(page[at + local : at + local + 4], "big")
        self._first, at = _varint(self._local, 0)
        self._types: list[int] = []
        while at < self._first and len(self._types) <= MOST_COLUMNS:
            serial, at = _varint(self._local, at)
            self._types.append(serial)
        stated = self._first + sum(map(_length, self._types))
        if len(self._local) < local or stated != self._length or stated > pages.written:
            raise DamageError
        self.kinds = "".join("bt"[t % 2] if t >= 12 else "i" if t else "-" for t in self._types)

    def is_whole(self) -> bool:
        return len(self._local) + sum(length for _, length in self._chain()) == self._length

    def values(self, count: int) -> list[Any]:
        """Of the first columns."""
        types, data, at = self._types[:count], self._local, self._first
        if (needed := at + sum(map(_length, types))) > len(data):
            limits.check(needed, limits.MESSAGE_BYTES, "a message has")
            data = b"".join([data, *(self._pages.read(self._file, *p) for p in self._chain())])
        values: list[Any] = []
        for serial in types:
            value = data[at : (at := at + _length(serial))]
            if serial >= 12:
                values.append(text(value) if serial % 2 else value)
            else:
                values.append(int.from_bytes(value, "big", signed=True) + (serial == 9))
        return values

    def _chain(self) -> Iterator[tuple[int, int]]:
        """The start and length of each further part, as far as they were written."""
        pages, page, left = self._pages, self._overflow, self._length - len(self._local)
        seen = {0}
        while left and page not in seen:
            seen.add(page)
            start, length = (page - 1) * pages.size + 4, min(left, pages.usable - 4)
            if start + length > pages.written:
                return
            yield start, length
            page, left = int.from_bytes(pages.read(self._file, start - 4, 4), "big"), left - length


def _length(serial: int) -> int:
    return (serial - 12) // 2 if serial >= 12 else INTEGER_BYTES[serial]


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for end in range(at, at + 8):
        value = value << 7 | data[end] & 127
        if data[end] < 128:
            return value, end + 1
    return value << 8 | data[at + 8], at + 9
