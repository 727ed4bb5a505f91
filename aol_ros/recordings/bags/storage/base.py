"""What the formats of a bag's files share: topics, counts, and reading in the order of time."""

import re
import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Set
from heapq import heappop, heappush
from pathlib import Path
from typing import BinaryIO, NamedTuple

from aol_ros.messages.types import TRANSFORMS
from aol_ros.recordings.bags.storage import limits
from aol_ros.recordings.bags.storage.compression import written_size

BLOCK_BYTES = limits.MIB
SORTED_BYTES = 256 * limits.MIB  # the most that is held back to put messages in order
OVERHEAD_BYTES = 200  # of Python's, for each message held
LATCHED = re.compile(r"durability: *(1|transient_local)\b")  # by name from Jazzy on

Stored = tuple[int, int, bytes]  # the connection's id in its file, the time of recording, the data


class Connection(NamedTuple):
    topic: str
    msgtype: str
    serialization: str  # cdr, or ros1
    definition: str  # as .msg or IDL text. Empty if none was recorded, as before Iron.
    latched: bool


class Block(NamedTuple):
    """The records that begin in a range of bytes."""

    start_ns: int
    start: int
    end: int
    ids: Set[int]  # of its connections; empty if they are not known


class Storage(ABC):
    """One file. It is opened anew for each reading, so that readings can overlap."""

    def __init__(self, path: Path) -> None:
        self.path, self.size = path, written_size(path)
        self.connections: dict[int, Connection] = {}
        self.counts: Counter[int] = Counter()
        self.uncounted = 0  # messages that are not in `counts` yet, since counting takes long
        self.start_ns = self.end_ns = 0
        self.cut = False
        self.damaged: set[int] = set()  # where the parts begin that could not be read
        self._blocks: list[Block] = []
        self._described = 0

    def messages(self, ids: Set[int]) -> Iterator[Stored]:
        held: list[tuple[int, int, int, int, bytes]] = []
        weight = 0

        def earliest() -> Stored:
            nonlocal weight
            time, _, _, id_, data = heappop(held)
            weight -= len(data) + OVERHEAD_BYTES
            return id_, time, data

        blocks = sorted(b for b in self._blocks if not b.ids or not ids.isdisjoint(b.ids))
        with self.path.open("rb") as file:
            for block in blocks:
                while held and held[0][0] < block.start_ns:
                    yield earliest()
                for n, (id_, time, data) in enumerate(self._read(file, *block[1:3], ids)):
                    heappush(held, (time, block.start, n, id_, data))
                    weight += len(data) + OVERHEAD_BYTES
                    while weight > SORTED_BYTES:
                        yield earliest()
        while held:
            yield earliest()

    @abstractmethod
    def _read(self, file: BinaryIO, start: int, end: int, ids: Set[int] | None) -> Iterator[Stored]:
        """A block's whole messages. Without `ids` it notes the topics, and gives no data."""

    def _scan(self, file: BinaryIO, starts: Iterable[int]) -> None:
        """Builds the index that the file lacks, given where each of its records begins."""
        self._blocks, self.counts = [], Counter()
        first = None
        for start in starts:
            if first is None:
                first = start
            elif start - first >= BLOCK_BYTES:
                self._scan_block(file, first, start)
                first = start
        if first is not None:
            self._scan_block(file, first, start + 1)

    def _scan_block(self, file: BinaryIO, start: int, end: int) -> None:
        counts: Counter[int] = Counter()
        first, last = 2**64, -(2**64)
        for id_, time, _ in self._read(file, start, end, None):
            counts[id_] += 1
            first, last = min(first, time), max(last, time)
        if counts:
            self._add_block(Block(first, start, end, frozenset(counts)), last)
            self.counts.update(counts)
            limits.check(len(self.counts), limits.TOPICS, "it has", "topics")

    def _add_block(self, block: Block, end_ns: int) -> None:
        self.start_ns = min(self.start_ns, block.start_ns) if self._blocks else block.start_ns
        self.end_ns = max(self.end_ns, end_ns) if self._blocks else end_ns
        self._blocks.append(block)

    def _add_connection(
        self, id_: int, topic: str, kind: str, serialization: str, definition: str, latched: bool
    ) -> None:
        kind = re.sub(r"^(\w+)/(\w+)$", r"\1/msg/\2", kind)  # as ROS 1 names it
        kind = TRANSFORMS if kind == "tf/msg/tfMessage" else kind
        definition = sys.intern(definition)  # each file of a split bag repeats it
        self.connections[id_] = Connection(topic, kind, serialization, definition, latched)
        limits.check(len(self.connections), limits.TOPICS, "it has", "topics")

    def _count_description(self, length: int) -> None:
        self._described += length
        limits.check(self._described, limits.DESCRIPTION_BYTES, "its topics' definitions have")


def read_message(stream: BinaryIO, length: int) -> bytes:
    limits.check(length, limits.MESSAGE_BYTES, "a message has")
    return stream.read(length)


def text(data: bytes) -> str:
    return data.decode(errors="replace")
