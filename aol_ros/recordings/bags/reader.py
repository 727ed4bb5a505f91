"""Reads a bag of any kind: a folder or a bare file, compressed or cut off, from ROS 2 or ROS 1."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any, NamedTuple, TypeVar

from rosbags.serde import SerdeError

from aol_ros.common.clock import NS_PER_S
from aol_ros.common.errors import InputError
from aol_ros.messages.types import DETECTIONS, WITH_BOXES
from aol_ros.recordings.bags.folder import FILE_NAME, METADATA, Listing, list_files
from aol_ros.recordings.bags.layouts import Decoder
from aol_ros.recordings.bags.storage import limits
from aol_ros.recordings.bags.storage.base import Connection, Storage
from aol_ros.recordings.bags.storage.compression import (
    ZSTD_MAGIC,
    DamageError,
    unpack,
    unpack_file,
)
from aol_ros.recordings.bags.storage.mcap import McapStorage
from aol_ros.recordings.bags.storage.ros1 import Ros1Storage
from aol_ros.recordings.bags.storage.sqlite import SqliteStorage

FORMATS = (McapStorage, SqliteStorage, Ros1Storage)

T = TypeVar("T")


class Record(NamedTuple):
    kind: str
    topic: str
    recorded_ns: int
    message: Any


def is_bag(path: Path) -> bool:
    if path.is_dir() or path.name == METADATA or FILE_NAME.fullmatch(path.name):
        return True
    return path.is_file() and _head(path).startswith((ZSTD_MAGIC, *(f.MAGIC for f in FORMATS)))


class Bag:
    """`remarks` says what was left out, each fact once. It grows as more of the bag is read."""

    def __init__(self, path: Path) -> None:
        if not (path.is_dir() or path.is_file()):
            raise InputError(f"{path}: no such bag")
        self.path = path
        self.remarks: list[str] = []
        self._said: dict[tuple[str, str], str] = {}
        self._decoders: dict[Connection, Decoder] = {}
        self._skipped: Counter[str] = Counter()
        self._unpacked_bytes = 0
        with self._reading():
            folder = path.parent if path.name == METADATA else path
            listing = (
                list_files(folder) if folder.is_dir() else Listing([path], True, Counter(), [])
            )
            self.remarks += listing.remarks
            self._files = self._open_all(listing.files)
            self._counts = self._count(listing.counts)
        filled = [(n, file) for n, file in self._files if file.counts or file.uncounted]
        self.start_ns = min((file.start_ns for _, file in filled), default=0)
        self.duration_ns = max((file.end_ns for _, file in filled), default=0) - self.start_ns
        for name, file in self._files:
            self._describe(name, file)
        self._files = filled if listing.ordered else self._by_time(filled)
        everyone = (c for _, file in self._files for c in _used_connections(file))
        self.connections = [c for c in dict.fromkeys(everyone) if self._counts[c.topic]]
        if not self.connections:
            raise self._refusal("the bag holds no messages")

    def topics(self, *message_types: str) -> list[str]:
        return sorted({c.topic for c in self.connections if c.msgtype in message_types})

    def count(self, topic: str) -> int:
        return self._counts[topic]

    def messages(self, topics: Sequence[str]) -> Iterator[tuple[Connection, int, bytes]]:
        """Each message's connection, time of recording and CDR bytes.

        Detections, CameraInfo, TF and images come in today's layout. Bytes that are in it already
        are passed on unread, so they may yet be damaged.
        """
        return self._read(topics, Decoder.upgrade)

    def decoded(self, topics: Sequence[str]) -> Iterator[Record]:
        for connection, recorded_ns, message in self._read(topics, Decoder.decode):
            yield Record(connection.msgtype, connection.topic, recorded_ns, message)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        # A damaged bag fails in whichever of SQLite, zstd, YAML or the parsers meets it first.
        try:
            yield
        except InputError:
            raise
        except limits.LimitError as error:
            raise InputError(f"{self.path}: {_one_line(error)}") from error
        except Exception as error:
            raise InputError(f"{self.path}: not a readable bag: {_one_line(error)}") from error

    def _read(
        self, topics: Sequence[str], convert: Callable[[Decoder, bytes], T]
    ) -> Iterator[tuple[Connection, int, T]]:
        given: set[str] = set()
        failed: Counter[str] = Counter()
        causes: dict[Connection, str] = {}
        with self._reading():
            for connection, recorded_ns, data in self._stored({*topics}):
                if connection not in self._decoders:
                    self._decoders[connection] = Decoder(connection)
                try:
                    if data.startswith(ZSTD_MAGIC) and connection.serialization != "ros1":
                        data = unpack(BytesIO(data), len(data), "zstd", "a message").getvalue()
                    message = convert(self._decoders[connection], data)
                except (SerdeError, DamageError) as error:
                    failed[connection.topic] += 1
                    causes.setdefault(connection, _one_line(error))
                    self._note_skipped(connection.topic, failed[connection.topic])
                    continue
                given.add(connection.topic)
                yield connection, recorded_ns, message
        for (topic, kind, *_), cause in causes.items():
            if not given or (topic not in given and kind in (DETECTIONS, *WITH_BOXES)):
                raise InputError(f"{self.path}: no message on {topic} can be decoded: {cause}")
        if not given and any(map(self.count, topics)):
            raise self._refusal(f"no message on {', '.join(topics)} can be read")

    def _stored(self, topics: set[str]) -> Iterator[tuple[Connection, int, bytes]]:
        for name, file in self._files:
            wanted = {id_: c for id_, c in file.connections.items() if c.topic in topics}
            try:
                for id_, recorded_ns, data in file.messages({*wanted}) if wanted else ():
                    yield wanted[id_], recorded_ns, data
            finally:
                self._describe(name, file)  # damage may show only now

    def _open_all(self, paths: Sequence[Path]) -> list[tuple[str, Storage]]:
        files: list[tuple[str, Storage]] = []
        for number, path in enumerate(paths):
            plain = self._unpack(path, number) if _head(path).startswith(ZSTD_MAGIC) else path
            head = _head(plain)
            if opener := next((each for each in FORMATS if head.startswith(each.MAGIC)), None):
                files.append((path.name, opener(plain)))
            else:
                fault = "is not an MCAP, SQLite or ROS 1 bag file" if any(head) else "is empty"
                self.remarks.append(f"{path.name} {fault}")
        if self._unpacked_bytes > limits.GIB:
            self.remarks.append(
                f"took {self._unpacked_bytes / limits.GIB:.1f} GiB in {gettempdir()} while it was"
                " read; TMPDIR chooses that folder"
            )
        return files

    @cached_property
    def _scratch(self) -> "TemporaryDirectory[str]":
        """Removed with the bag."""
        return TemporaryDirectory(prefix="aol-bag-")

    def _unpack(self, path: Path, number: int) -> Path:
        target = Path(self._scratch.name, str(number))
        try:
            unpack_file(path, target)
        except DamageError as error:
            self.remarks.append(f"{path.name} could not be unpacked to its end: {_one_line(error)}")
        self._unpacked_bytes += target.stat().st_size
        return target

    def _count(self, claimed: Counter[str]) -> Counter[str]:
        """By topic. Large SQLite files are counted only if the metadata's total is wrong."""
        files = [file for _, file in self._files]
        total = sum(file.uncounted or file.counts.total() for file in files)
        names = {c.topic for file in files for c in file.connections.values()}
        limits.check(len(names), limits.TOPICS, "it has", "topics")
        if any(f.uncounted for f in files) and claimed.total() == total and names >= {*claimed}:
            return claimed
        counts: Counter[str] = Counter()
        for file in files:
            if isinstance(file, SqliteStorage):
                file.count()
            for id_, connection in file.connections.items():
                counts[connection.topic] += file.counts[id_]
        return counts

    def _by_time(self, files: list[tuple[str, Storage]]) -> list[tuple[str, Storage]]:
        files = sorted(files, key=lambda named: named[1].start_ns)
        for (first, before), (second, after) in pairwise(files):
            if after.start_ns <= (before.start_ns + before.end_ns) // 2:
                raise InputError(
                    f"{self.path}: {first} and {second} cover the same time, so they are not parts"
                    " of one bag; name one of them"
                )
        return files

    def _describe(self, name: str, file: Storage) -> None:
        if file.cut and file.counts:
            where = (
                f"after {_some(file.counts.total(), 'whole message')}; it ends"
                f" {(file.end_ns - self.start_ns) / NS_PER_S:.2f} s into the bag,"
                f" at the time {file.end_ns / NS_PER_S:.3f}"
            )
            self._say("cut", name, f"{name} was cut off {where}")
        elif file.cut:
            self._say("cut", name, f"{name} was cut off before its first whole message")
        if file.damaged:
            places = f"{_some(len(file.damaged), 'place')}, from byte {min(file.damaged):,}"
            where = f" in {places}" if any(file.damaged) else ""
            self._say("damaged", name, f"{name} is damaged{where}; messages there are left out")
        if lost := sum(n for id_, n in file.counts.items() if id_ not in file.connections):
            self._say("lost", name, f"{name} has lost the topic of {_some(lost, 'message')}")

    def _note_skipped(self, topic: str, count: int) -> None:
        """Each reading counts for itself, and the one that got furthest is right."""
        self._skipped[topic] = count = max(count, self._skipped[topic])
        self._say("skipped", topic, f"{_some(count, 'message')} on {topic} could not be decoded")

    def _say(self, fact: str, subject: str, remark: str) -> None:
        """Adds the remark, or brings it up to date."""
        if (earlier := self._said.get((fact, subject))) in self.remarks:
            self.remarks[self.remarks.index(earlier)] = remark
        else:
            self.remarks.append(remark)
        self._said[fact, subject] = remark

    def _refusal(self, cause: str) -> InputError:
        return InputError("; ".join([f"{self.path}: {cause}", *self.remarks[:3]]))


def _used_connections(file: Storage) -> list[Connection]:
    return [c for id_, c in file.connections.items() if file.counts[id_] or file.uncounted]


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())[:200] or type(error).__name__
