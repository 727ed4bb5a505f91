"""Reads rosbag2 recordings: a folder, or a bare .mcap or .db3 file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os.path import commonpath
from pathlib import Path

from rosbags.interfaces import Connection
from rosbags.rosbag2 import Reader

from aol_ros.errors import InputError
from aol_ros.recordings.message_types import CAMERA_INFO, DETECTIONS, typestore
from aol_ros.recordings.messages import to_detections, to_image_size
from aol_ros.recordings.recording import Frame
from aol_ros.trajectory.detections import ImageSize

TOPICS_LISTED = 12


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
        with self.reading(), Reader(path) as reader:
            self.connections = [c for c in reader.connections if c.msgcount]
            self.start_ns, self.duration_ns = reader.start_time, reader.duration
        if not self.connections:
            raise InputError(f"{path}: the bag holds no messages")

    def topics(self, message_type: str) -> list[str]:
        return sorted({c.topic for c in self.connections if c.msgtype == message_type})

    def messages(self, topics: Sequence[str]) -> Iterator[tuple[Connection, int, bytes]]:
        """Each message's connection, time of recording and serialised bytes."""
        with self.reading(), Reader(self.path) as reader:
            yield from reader.messages([c for c in reader.connections if c.topic in topics])

    @contextmanager
    def reading(self) -> Iterator[None]:
        # A damaged bag fails in whichever of SQLite, zstd, YAML or the parsers meets it first.
        try:
            yield
        except Exception as error:
            cause = " ".join(str(error).split())[:200] or type(error).__name__
            raise InputError(f"{self.path}: not a readable rosbag2: {cause}") from error


class BagRecording:
    """The detections in a bag, numbered from 1, each with the image size known by then."""

    def __init__(self, path: Path, topic: str | None = None, size: ImageSize | None = None) -> None:
        self._bag = Bag(path)
        self._size = size
        self.topic = self._detections_topic(topic)
        self._camera_info = [] if size else self._camera_info_topics()

    def __len__(self) -> int:
        return sum(c.msgcount for c in self._bag.connections if c.topic == self.topic)

    def __iter__(self) -> Iterator[Frame]:
        number, size = 0, self._size
        for connection, _, data in self._bag.messages([self.topic, *self._camera_info]):
            with self._bag.reading():
                message = typestore().deserialize_cdr(data, connection.msgtype)
            if connection.msgtype == CAMERA_INFO:
                size = to_image_size(message) or size
            else:
                number += 1
                yield Frame(number, to_detections(message), size)

    def _detections_topic(self, wanted: str | None) -> str:
        path, topics = self._bag.path, self._bag.topics(DETECTIONS)
        if not topics:
            held = sorted({c.msgtype for c in self._bag.connections})
            listed = ", ".join(held[:TOPICS_LISTED]) + " and more" * (len(held) > TOPICS_LISTED)
            raise InputError(f"{path}: holds no {DETECTIONS}, only {listed}")
        matching = [t for t in topics if wanted is None or t.lstrip("/") == wanted.lstrip("/")]
        if len(matching) != 1:
            raise InputError(
                f"{path}: has detections on {', '.join(topics)}; pick one with --topic"
            )
        return matching[0]

    def _camera_info_topics(self) -> list[str]:
        """The camera whose namespace is closest to the detections', or any of several alike."""
        topics = self._bag.topics(CAMERA_INFO)
        shared = {t: len(commonpath([f"/{t}", f"/{self.topic}"])) for t in topics}
        closest = [topic for topic in topics if shared[topic] == max(shared.values())]
        if len(closest) > 1 and len({self._first_size(topic) for topic in closest}) > 1:
            raise InputError(
                f"{self._bag.path}: {' and '.join(closest)} differ in size;"
                " give that of the detector's images with --size"
            )
        return closest[:1]

    def _first_size(self, topic: str) -> ImageSize | None:
        _, _, data = next(self._bag.messages([topic]))
        with self._bag.reading():
            return to_image_size(typestore().deserialize_cdr(data, CAMERA_INFO))
