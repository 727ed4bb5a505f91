"""Reads a .db3 file with SQLite, or page by page if it was cut off. It never writes to one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import apsw

from aol_ros.recordings.bags.storage import limits
from aol_ros.recordings.bags.storage.base import LATCHED, Storage, Stored
from aol_ros.recordings.bags.storage.compression import DamageError
from aol_ros.recordings.bags.storage.sqlite_pages import Pages

DAMAGE = (apsw.CorruptError, apsw.NotADBError, apsw.SQLError, UnicodeDecodeError, DamageError)
COUNTED_BYTES = 256 * limits.MIB  # a larger file takes long to count, so that is put off


class SqliteStorage(Storage):
    MAGIC = b"SQLite format 3\0"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._by_page = False
        self._topics: dict[int, Sequence[str]] = {}
        self._definitions: dict[str, str] = {}
        self._first_rows: dict[int, int] = {}  # the page of each
        self._has_log = _has_content(f"{path.resolve()}-wal")
        self._pages = Pages(path, self.size)
        # SQLite would undo an unfinished transaction, though its messages are whole.
        unfinished = _has_content(f"{path.resolve()}-journal") or not self._pages.complete
        self.cut = unfinished or self._has_log
        try:
            if unfinished and not self._has_log:
                raise DamageError
            self._open()
        except DAMAGE:
            self._read_by_page()
        if self.cut or self.size <= COUNTED_BYTES:
            self.count()

    def count(self) -> None:
        if not self.uncounted:
            return
        self.uncounted = 0
        try:
            with self._database() as database:
                query = "SELECT topic_id, count(*) FROM messages GROUP BY topic_id LIMIT ?"
                self.counts = Counter(dict(database.execute(query, [limits.TOPICS + 1])))
            if None in self.counts:
                raise DamageError
        except DAMAGE:
            self._read_by_page()

    def messages(self, ids: Set[int]) -> Iterator[Stored]:
        given = latest = 0  # how many were given with the latest time
        if not self._by_page:
            try:
                for message in self._select(ids):
                    yield message
                    given, latest = given + 1 if message[1] == latest else 1, message[1]
                return
            except DAMAGE:
                self._read_by_page()
        for message in super().messages(ids):
            if given and message[1] <= latest:
                given -= message[1] == latest
            else:
                yield message

    @contextmanager
    def _database(self) -> Iterator[apsw.Connection]:
        # Without locks, and as the only user, SQLite reads a write-ahead log with no -shm file.
        options = "vfs=unix-none" if self._has_log else "immutable=1"
        uri = f"{self.path.resolve().as_uri()}?{options}"
        flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
        with closing(apsw.Connection(uri, flags)) as database:
            database.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
            database.config(apsw.SQLITE_DBCONFIG_ENABLE_VIEW, 0)  # one might never end
            database.limit(apsw.SQLITE_LIMIT_LENGTH, limits.MESSAGE_BYTES)
            database.execute("PRAGMA locking_mode=EXCLUSIVE").fetchall()
            try:
                yield database
            except apsw.TooBigError:
                limits.check(limits.MESSAGE_BYTES + 1, limits.MESSAGE_BYTES, "a message has")

    def _open(self) -> None:
        with self._database() as database:
            database.limit(apsw.SQLITE_LIMIT_LENGTH, limits.DESCRIPTION_BYTES)
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
            if not tables >= {"topics", "messages"}:
                return
            for id_, *values in database.execute("SELECT * FROM topics"):
                self._note_topic(id_, values)
            if "message_definitions" in tables:  # from Iron on
                for _, *values in database.execute("SELECT * FROM message_definitions"):
                    self._note_definition(values)
            ends = ("min(timestamp)", "max(timestamp)", "max(id)")  # each alone uses an index
            found = [database.execute(f"SELECT {end} FROM messages").get or 0 for end in ends]
        self.start_ns, self.end_ns, self.uncounted = map(int, found)
        self._connect()

    def _select(self, ids: Set[int]) -> Iterator[Stored]:
        among = ",".join(map(str, map(int, ids)))
        with self._database() as database:
            for id_, time, data in database.execute(
                f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({among})"
                " ORDER BY timestamp"
            ):
                if not isinstance(time, int) or not isinstance(data, bytes):
                    raise DamageError
                yield id_, time, data

    def _read_by_page(self) -> None:
        self._by_page, self.uncounted = True, 0
        if not self.cut or self._has_log:
            self.damaged.add(0)  # SQLite does not say where
        with self.path.open("rb") as file:
            self._scan(file, self._pages.starts(file))
        self._connect()

    def _read(self, file: BinaryIO, start: int, end: int, ids: Set[int] | None) -> Iterator[Stored]:
        """A page does not name its table, so rows are told apart by what they hold."""
        for page, row in self._pages.rows(file, start, end):
            if row.kinds == "-iib":
                id_, time = row.values(3)[1:]
                if (ids is not None and id_ not in ids) or not row.is_whole():
                    continue
                # The first rows move when their page is full, and a crash may leave both copies.
                if row.id > self._pages.size or self._first_rows.setdefault(row.id, page) == page:
                    yield id_, time, row.values(4)[3] if ids else b""
            elif ids is None and re.fullmatch("-t{3,5}", row.kinds) and row.is_whole():
                values = row.values(len(row.kinds))[1:]
                if "/" in values[1]:
                    self._note_topic(row.id, values)
                else:
                    self._note_definition(values)

    def _note_topic(self, id_: int, values: Sequence[Any]) -> None:
        """Name, type and serialization, then QoS from Foxy on."""
        self._topics[id_] = [*map(str, values), "", "", "", ""][:4]
        self._count_description(sum(map(len, self._topics[id_])))
        limits.check(len(self._topics), limits.TOPICS, "it has", "topics")

    def _note_definition(self, values: Sequence[Any]) -> None:
        kind, _, definition = map(str, values[:3])
        self._definitions.setdefault(kind, definition)
        self._count_description(len(kind) + len(definition))
        limits.check(len(self._definitions), limits.TOPICS, "it has", "definitions")

    def _connect(self) -> None:
        for id_, (topic, kind, serialization, qos) in self._topics.items():
            definition, latched = self._definitions.get(kind, ""), bool(LATCHED.search(qos))
            self._add_connection(id_, topic, kind, serialization, definition, latched)


def _has_content(name: str) -> bool:
    """A finished journal may be kept, emptied or with its header zeroed."""
    if not Path(name).is_file():
        return False
    with Path(name).open("rb") as file:
        return any(file.read(32))
