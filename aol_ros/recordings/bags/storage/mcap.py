"""Reads an MCAP file by its index, or else from its start as far as it goes.

rosbags' own reader needs a finished file, and unpacks a chunk of any size.
"""

import struct
from collections import Counter
from collections.abc import Iterator, Set
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO
from zlib import crc32

from aol_ros.recordings.bags.storage import limits
from aol_ros.recordings.bags.storage.base import LATCHED, Block, Storage, Stored, read_message, text
from aol_ros.recordings.bags.storage.compression import PIECE, DamageError, unpack

MAGIC = b"\x89MCAP0\r\n"
FOOTER, SCHEMA, CHANNEL, MESSAGE, CHUNK, CHUNK_INDEX, STATISTICS = 2, 3, 4, 5, 6, 8, 11
RECORD = struct.Struct("<BQ")  # opcode, length
MESSAGE_HEAD = struct.Struct("<H4xQ8x")  # channel, time of recording
CHUNK_HEAD = struct.Struct("<16xQII")  # unpacked size, checksum, length of the compression's name
CHUNK_INDEX_HEAD = struct.Struct("<QQQ8xI")  # first and last time, offset, length of the channels
STATISTICS_HEAD = struct.Struct("<22xI16xI")  # chunks, length of the counts
END = struct.Struct("<BQQ8xI8s")  # the footer with the summary's offset and checksum, then MAGIC
PER_CHANNEL = struct.Struct("<HQ")
CHECKED_OF_END = 25  # bytes, which the summary's checksum covers too


class McapStorage(Storage):
    MAGIC = MAGIC

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._schemas: dict[int, tuple[str, str]] = {}
        with path.open("rb") as file:
            file.seek(max(0, self.size - END.size))
            opcode, _, summary, checksum, magic = END.unpack(file.read(END.size).rjust(END.size))
            self.cut = (opcode, magic) != (FOOTER, MAGIC)
            with suppress(struct.error):
                if not self.cut and self._read_summary(file, summary, checksum):
                    return
            self._scan(file, self._starts(file))

    def _starts(self, file: BinaryIO) -> Iterator[int]:
        start, opcode = len(MAGIC), 0
        for opcode, body, _ in _records(file, start, self.size, self.size):
            yield (start := body - RECORD.size)
            if opcode == FOOTER:
                return
        if not self.cut:
            self.damaged.add(start)

    def _read_summary(self, file: BinaryIO, start: int, checksum: int) -> bool:
        """Whether it describes every message. Each of its parts is optional."""
        end = self.size - END.size
        if not 0 < start < end:
            return False
        if checksum and checksum != _checksum(file, start, end + CHECKED_OF_END):
            return False
        chunks = 0
        shared: dict[frozenset[int], frozenset[int]] = {}  # most chunks have the same channels
        for opcode, body, length in _records(file, start, end, end):
            if body + length > end:
                return False
            if opcode in (SCHEMA, CHANNEL):
                self._describe(opcode, file, length)
            elif opcode == CHUNK_INDEX:
                record = read_message(file, length)
                first, last, offset, size = CHUNK_INDEX_HEAD.unpack_from(record)
                ids = frozenset(_per_channel(record, CHUNK_INDEX_HEAD.size, size))
                self._add_block(Block(first, offset, offset + 1, shared.setdefault(ids, ids)), last)
            elif opcode == STATISTICS:
                record = read_message(file, length)
                chunks, size = STATISTICS_HEAD.unpack_from(record)
                self.counts = +Counter(_per_channel(record, STATISTICS_HEAD.size, size))
        named = {id_ for id_, connection in self.connections.items() if connection.msgtype}
        return bool(self.counts) and named >= {*self.counts} and 0 < chunks == len(self._blocks)

    def _read(self, file: BinaryIO, start: int, end: int, ids: Set[int] | None) -> Iterator[Stored]:
        try:
            yield from self._walk(file, start, end, self.size, ids, in_chunk=False)
        except (DamageError, struct.error):
            self.damaged.add(start)

    def _walk(
        self,
        stream: BinaryIO,
        start: int,
        end: int,
        size: int,
        ids: Set[int] | None,
        in_chunk: bool,
    ) -> Iterator[Stored]:
        reached = start
        for opcode, body, length in _records(stream, start, end, size):
            reached = body + length
            if opcode == CHUNK and not in_chunk:
                try:
                    yield from self._chunk(stream, body, length, ids)
                except (DamageError, struct.error):
                    if reached <= size:  # else it is the cut
                        self.damaged.add(body - RECORD.size)
            elif reached > size:
                break
            elif opcode == MESSAGE and length >= MESSAGE_HEAD.size:
                id_, time = MESSAGE_HEAD.unpack(stream.read(MESSAGE_HEAD.size))
                if ids is None:
                    yield id_, time, b""
                elif id_ in ids:
                    yield id_, time, read_message(stream, length - MESSAGE_HEAD.size)
            elif opcode in (SCHEMA, CHANNEL) and ids is None:
                self._describe(opcode, stream, length)
        if reached != end if in_chunk else reached == start or (reached > size and not self.cut):
            raise DamageError

    def _chunk(
        self, file: BinaryIO, body: int, length: int, ids: Set[int] | None
    ) -> Iterator[Stored]:
        size, checksum, name_length = CHUNK_HEAD.unpack(file.read(CHUNK_HEAD.size))
        compression = text(file.read(min(name_length, 32)))
        (packed,) = struct.unpack("<Q", file.read(8))
        # Some writers fill in the sizes only when the chunk is finished.
        whole = body + length <= self.size
        start = file.tell()
        end = min(start + packed, body + length) if whole else self.size
        if compression:
            limits.check(size * whole, limits.MESSAGE_BYTES, "a chunk unpacks to")
            file = unpack(file, end - start, compression, "a chunk", cut=not whole)
            start, end = 0, file.tell()
        if whole and (
            end - start != size or (checksum and checksum != _checksum(file, start, end))
        ):
            raise DamageError
        yield from self._walk(file, start, end, end, ids, in_chunk=True)

    def _describe(self, opcode: int, stream: BinaryIO, length: int) -> None:
        if length < 4:
            return
        id_, schema = struct.unpack("<HH", stream.read(4))
        known = self._schemas if opcode == SCHEMA else self.connections
        if id_ in known and (opcode == SCHEMA or self.connections[id_].msgtype):
            return  # each chunk may repeat it
        self._count_description(length)
        stream.seek(-2 if opcode == SCHEMA else 0, 1)
        name, encoding, rest = _strings(stream.read(length - (2 if opcode == SCHEMA else 4)))
        if opcode == SCHEMA:
            self._schemas[id_] = name, rest
        else:
            kind, definition = self._schemas.get(schema, ("", ""))
            self._add_connection(id_, name, kind, encoding, definition, bool(LATCHED.search(rest)))


def _records(stream: BinaryIO, at: int, end: int, size: int) -> Iterator[tuple[int, int, int]]:
    """The opcode, start and length of each body, with the stream there. The last may be cut."""
    while at < end and at + RECORD.size <= size:
        stream.seek(at)
        opcode, length = RECORD.unpack(stream.read(RECORD.size))
        if not opcode:
            return
        yield opcode, at + RECORD.size, length
        at += RECORD.size + length


def _strings(record: bytes) -> Iterator[str]:
    at = 0
    for _ in range(3):
        (length,) = struct.unpack_from("<I", record, at)
        yield text(record[at + 4 : at + 4 + length])
        at += 4 + length


def _per_channel(record: bytes, start: int, length: int) -> dict[int, int]:
    return dict(PER_CHANNEL.iter_unpack(record[start : start + length]))


def _checksum(stream: BinaryIO, start: int, end: int) -> int:
    stream.seek(start)
    checksum = 0
    for at in range(start, end, PIECE):
        checksum = crc32(stream.read(min(PIECE, end - at)), checksum)
    return checksum
