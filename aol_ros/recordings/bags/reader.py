"""Reads rosbag2 recordings: a folder, or a bare .mcap or .db3 file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from rosbags.interfaces import Connection
from rosbags.rosbag2 import Reader

from aol_ros.common.errors import InputError
from aol_ros.messages.detections import decoder_of
from aol_ros.messages.types import typestore_for


class Record(NamedTuple):
    kind: str
    topic: str
    recorded_ns: int
    message: Any


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix in (".mcap", ".db3", ".bag")


class Bag:
    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise InputError(f"{path}: no such bag")
        if path.suffix == ".bag" and path.is_file():
            raise InputError(f"{path}: a ROS 1 bag; convert it with rosbags-convert")
        if path.is_dir() and not (path / "metadata.yaml").exists():
            raise InputError(f"{path}: has no metadata.yaml; name a bag, or its .mcap or .db3 file")
        self.path = path
        self.remarks: list[str] = []
        with self.reading(), Reader(path) as reader:
            self.connections = [c for c in reader.connections if c.msgcount]
            self.start_ns, self.duration_ns = reader.start_time, reader.duration
        if not self.connections:
            raise InputError(f"{path}: the bag holds no messages")

    def topics(self, *message_types: str) -> list[str]:
        return sorted({c.topic for c in self.connections if c.msgtype in message_types})

    def count(self, topic: str) -> int:
        return sum(c.msgcount for c in self.connections if c.topic == topic)

    def messages(self, topics: Sequence[str]) -> Iterator[tuple[Connection, int, bytes]]:
        """Each message's connection, time of recording and serialised bytes."""
        with self.reading(), Reader(self.path) as reader:
            yield from reader.messages([c for c in reader.connections if c.topic in topics])

    def decoded(self, topics: Sequence[str]) -> Iterator[Record]:
        with self.reading():
            stores = {
                c.msgtype: decoder_of(typestore_for(c), c.msgtype)
                for c in self.connections
                if c.topic in topics
            }
        for connection, recorded_ns, data in self.messages(topics):
            with self.reading():
                message = stores[connection.msgtype](data)
            yield Record(connection.msgtype, connection.topic, recorded_ns, message)

    @contextmanager
    def reading(self) -> Iterator[None]:
        # A damaged bag fails in whichever of SQLite, zstd, YAML or the parsers meets it first.
        try:
            yield
        except Exception as error:
            cause = " ".join(str(error).split())[:200] or type(error).__name__
            raise InputError(f"{self.path}: not a readable rosbag2: {cause}") from error
