"""Reads a ROS 1 .bag file by its index, or else from its start as far as it goes.

rosbags' own reader needs a finished file, and unpacks a chunk of any size.
"""

import struct
from collections.abc import Iterator, Set
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from aol_ros.common.clock import NS_PER_S
from aol_ros.recordings.bags.storage.base import Block, Storage, Stored, read_message, text
from aol_ros.recordings.bags.storage.compression import DamageError, unpack

MAGIC = b"#ROSBAG V2.0\n"
MESSAGE, CHUNK, CHUNK_INFO, CONNECTION = b"\2", b"\5", b"\6", b"\7"
LONGEST_HEADER = 65_536
DAMAGE = (DamageError, KeyError, struct.error)


class Ros1Record(NamedTuple):
    start: int
    header: dict[bytes, bytes]
    body: int
    end: int


class Ros1Storage(Storage):
    MAGIC = MAGIC

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with path.open("rb") as file:
            with suppress(*DAMAGE):
                if self._read_index(file):
                    return
            self.cut = True
            self._scan(file, (each.start for each in self._records_from(file, len(MAGIC))))

    def _records_from(self, file: BinaryIO, start: int) -> Iterator[Ros1Record]:
        return _records(file, start, self.size, self.size)

    def _read_index(self, file: BinaryIO) -> bool:
        first = next(self._records_from(file, len(MAGIC)), None)
        if first is None or not (index := _number(first.header[b"index_pos"])):
            return False
        chunks = 0
        for record in self._records_from(file, index):
            header = record.header
            if record.end > self.size:
                return False
            if header[b"op"] == CONNECTION:
                self._describe(file, record)
            elif header[b"op"] == CHUNK_INFO:
                chunks += 1
                counts = dict(struct.iter_unpack("<II", _data(file, record)))
                start, at = _time(header[b"start_time"]), _number(header[b"chunk_pos"])
                if counts:
                    block = Block(start, at, at + 1, frozenset(counts))
                    self._add_block(block, _time(header[b"end_time"]))
                    self.counts.update(counts)
        return chunks == _number(first.header[b"chunk_count"])

    def _read(self, file: BinaryIO, start: int, end: int, ids: Set[int] | None) -> Iterator[Stored]:
        record = None
        for record in _records(file, start, end, self.size):
            try:
                if record.header[b"op"] == CHUNK:
                    yield from self._chunk(file, record, ids)
                elif record.end <= self.size:  # in a chunk whose length was never filled in
                    yield from self._message(file, record, ids)
            except DAMAGE:
                if record.end < self.size:  # else it is the cut
                    self.damaged.add(record.start)
        if record is None:
            self.damaged.add(start)

    def _chunk(self, file: BinaryIO, chunk: Ros1Record, ids: Set[int] | None) -> Iterator[Stored]:
        start, end = chunk.body, min(chunk.end, self.size)
        if (compression := text(chunk.header[b"compression"])) != "none":
            file = unpack(file, end - start, compression, "a chunk", cut=end == self.size)
            start, end = 0, file.tell()
        reached = start
        for record in _records(file, start, end, end):
            if (reached := record.end) <= end:
                yield from self._message(file, record, ids)
        if reached - start != _number(chunk.header[b"size"]):
            raise DamageError

    def _message(
        self, stream: BinaryIO, record: Ros1Record, ids: Set[int] | None
    ) -> Iterator[Stored]:
        if record.header[b"op"] == CONNECTION and ids is None:
            self._describe(stream, record)
        elif record.header[b"op"] == MESSAGE:
            id_, time = _number(record.header[b"conn"]), _time(record.header[b"time"])
            if ids is None or id_ in ids:
                yield id_, time, _data(stream, record) if ids else b""

    def _describe(self, stream: BinaryIO, record: Ros1Record) -> None:
        self._count_description(record.end - record.start)
        about, header = _fields(_data(stream, record)), record.header
        kind, definition = text(about[b"type"]), text(about[b"message_definition"])
        id_, latched = _number(header[b"conn"]), about.get(b"latching") == b"1"
        self._add_connection(id_, text(header[b"topic"]), kind, "ros1", definition, latched)


def _records(stream: BinaryIO, at: int, end: int, size: int) -> Iterator[Ros1Record]:
    """Each with the stream at its body. The last may be cut."""
    while at < min(end, size):
        stream.seek(at)
        length = _number(stream.read(4))
        body = at + length + 8
        if not 0 < length <= LONGEST_HEADER or body > size:
            return
        header = _fields(stream.read(length))
        length = _number(stream.read(4))
        unfinished = not length and header.get(b"compression", b"none") != b"none"
        yield (record := Ros1Record(at, header, body, size if unfinished else body + length))
        at = record.end


def _fields(data: bytes) -> dict[bytes, bytes]:
    fields, at = {}, 0
    while length := _number(data[at : at + 4]):
        name, _, value = data[at + 4 : at + 4 + length].partition(b"=")
        fields[name] = value
        at += 4 + length
    return fields


def _data(stream: BinaryIO, record: Ros1Record) -> bytes:
    return read_message(stream, record.end - record.body)


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def _time(data: bytes) -> int:
    return _number(data[:4]) * NS_PER_S + _number(data[4:8])
