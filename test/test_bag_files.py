"""Bags of every kind: how they are stored, cut off, laid out, and too large."""

import os
import shutil
import sqlite3
import struct
import tempfile
import tracemalloc
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from bag_files import (
    PACK,
    START_NS,
    STEP_NS,
    TOPIC,
    alter,
    build,
    mcap,
    mcap_chunk,
    mcap_message,
    mcap_topic,
    old_store,
    places,
    record,
    walking,
    without_definitions,
)
from helpers import refusal
from lz4.frame import LZ4FrameCompressor
from rclpy.qos import DurabilityPolicy, QoSProfile
from ros_helpers import boxes_of
from rosbags import rosbag1
from rosbags.convert import convert
from rosbags.typesys import Stores, get_types_from_msg
from sensor_msgs.msg import CameraInfo
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray

from aol_ros.common.errors import InputError
from aol_ros.messages.types import CAMERA_INFO, DETECTIONS, DETECTIONS_3D, TRANSFORMS, typestore
from aol_ros.recordings.bags import reader
from aol_ros.recordings.bags.reader import Bag, is_bag
from aol_ros.recordings.bags.storage import limits, sqlite
from aol_ros.recordings.bags.storage.compression import zstd

WALK = walking(60)
RECORDS = [mcap_message(*each) for each in WALK]
STORAGES = ["mcap", "sqlite3"]
SEEN = {"x": 7.0, "y": 8.0, "size_x": 40.0, "size_y": 90.0, "score": 0.5, "frame_id": "camera"}
NAMED = {"id": 3, "class_id": 3, "is_tracking": True, "tracking_id": 3}


def upto(count):
    return list(range(count))


def contents(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


# How they are stored


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("compression", [None, "file", "message"])
def test_a_folder_and_its_bare_file_read_alike_under_any_name(tmp_path, storage, compression):
    file = record(tmp_path / "bag", WALK[:5], storage, compression)
    renamed = shutil.copy(file, tmp_path / "what? #1 100%")
    for path in (file.parent, file.parent / "metadata.yaml", file, renamed):
        bag = Bag(path)
        assert is_bag(path)
        assert (places(bag), bag.count(TOPIC), bag.remarks) == (upto(5), 5, [])
        assert (bag.start_ns, bag.duration_ns) == (START_NS, 4 * STEP_NS)
        assert [data for *_, data in bag.messages([TOPIC])] == [data for _, data in WALK[:5]]


@pytest.mark.parametrize("compression", [None, *PACK])
def test_an_mcap_without_an_index_is_read_in_the_order_of_time(tmp_path, compression):
    parts = [mcap_topic() + b"".join(RECORDS[1::2]), b"".join(RECORDS[::2])]
    parts = parts if compression is None else [mcap_chunk(part, compression) for part in parts]
    bag = Bag(mcap(tmp_path / "a.mcap", *parts))
    assert (places(bag), bag.remarks) == (upto(60), [])


def test_an_indexed_mcap_is_opened_without_reading_its_chunks(tmp_path, monkeypatch):
    crowd = walking(12, people=24)
    file = record(tmp_path / "bag", crowd[1::2] + crowd[::2], "mcap", "storage")
    with monkeypatch.context() as patch:
        patch.setattr(reader.McapStorage, "_chunk", None)
        bag = Bag(file)
    assert (places(bag), bag.count(TOPIC)) == (upto(12), 12)


@pytest.mark.parametrize(("claimed", "believed"), [(5, True), (9, False)])
def test_a_large_database_is_counted_only_if_its_metadata_is_wrong(
    tmp_path, monkeypatch, claimed, believed
):
    monkeypatch.setattr(sqlite, "COUNTED_BYTES", 0)
    metadata = record(tmp_path / "bag", WALK[:5]).with_name("metadata.yaml")
    metadata.write_text(metadata.read_text().replace("count: 5", f"count: {claimed}"))
    if believed:
        monkeypatch.setattr(sqlite.SqliteStorage, "count", None)
    bag = Bag(metadata.parent)
    assert (places(bag), bag.count(TOPIC), bag.topics(DETECTIONS)) == (upto(5), 5, [TOPIC])


def split(folder, count=12, storage="mcap"):
    folder.mkdir()
    for n in range(count):
        file = record(folder.with_name(f"part{n}"), WALK[5 * n : 5 * n + 5], storage)
        file.rename(folder / f"run_{n}{file.suffix}")
    return folder


def list_in_metadata(folder, *names):
    text = f"rosbag2_bagfile_information: {{version: 4, relative_file_paths: {list(names)}}}"
    (folder / "metadata.yaml").write_text(text)


@pytest.mark.parametrize(
    "metadata", [None, b"", b"a: [b", b"\0" * 99, b"\xff\xfe-", b"- 1", "stale"]
)
def test_a_killed_recorders_files_are_read_in_natural_order(tmp_path, metadata):
    folder = split(tmp_path / "bag")
    if metadata == "stale":
        list_in_metadata(folder, "run_0.mcap", "run_1.mcap")
    elif metadata is not None:
        (folder / "metadata.yaml").write_bytes(metadata)
    last = folder / "run_11.mcap"
    os.truncate(last, last.read_bytes().index(WALK[58][1]) + 9)
    (folder / "run_12.mcap").touch()
    (folder / "run_10.mcap.zstd").write_bytes(zstd.compress(b"\x89MCAP")[:9])
    (folder / "._run_0.mcap").write_text("Finder's")
    bag = Bag(folder)
    assert places(bag) == upto(58)
    assert "metadata.yaml" in bag.remarks[0]
    assert bag.remarks[1:] == [
        "run_12.mcap is empty",
        "run_11.mcap was cut off after 3 whole messages; it ends 5.70 s into the bag,"
        " at the time 105.700",
    ]


def test_listed_files_are_found_after_a_move_and_others_are_left_out(tmp_path):
    folder = split(tmp_path / "bag", 3, "sqlite3")
    list_in_metadata(folder, "old/run_0.db3", "/home/me/old/run_1.db3", "../old/run_2.db3")
    shutil.copy(folder / "run_0.db3", folder / "backup.db3")
    bag = Bag(folder)
    assert places(bag) == upto(15)
    assert bag.remarks == ["left out backup.db3, which metadata.yaml does not list"]


def test_renamed_files_are_ordered_by_time_and_missing_ones_are_named(tmp_path):
    folder = split(tmp_path / "bag", 3)
    list_in_metadata(folder, "run_0.mcap", "run_1.mcap", "run_2.mcap")
    (folder / "run_0.mcap").rename(folder / "zoo.mcap")
    assert places(folder) == upto(15)
    (folder / "zoo.mcap").unlink()
    bag = Bag(folder)
    assert places(bag) == upto(15)[5:]
    assert bag.remarks == ["metadata.yaml lists files that are missing: run_0.mcap"]


def test_two_copies_in_a_folder_are_not_taken_for_parts(tmp_path):
    file = record(tmp_path / "bag", WALK)
    file.with_name("metadata.yaml").unlink()
    shutil.copy(file, file.with_name("copy.db3"))
    with pytest.raises(InputError, match="bag.db3 and copy.db3 cover the same time"):
        Bag(file.parent)


def test_a_compressed_file_is_unpacked_once_and_leaves_nothing(tmp_path, monkeypatch):
    file = record(tmp_path / "bag", WALK, "mcap", "file")
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    bag = Bag(file)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1, total=10**9))
    assert places(bag) == places(bag) == upto(60)
    del bag
    assert not os.listdir(scratch)
    with pytest.raises(InputError, match=f"would fill {scratch}; set TMPDIR"):
        Bag(file)


# Cut off, or damaged


@pytest.mark.parametrize("fill", [0, 5000])
@pytest.mark.parametrize("chunked", [False, True])
def test_an_mcap_cut_anywhere_gives_each_whole_message(tmp_path, chunked, fill):
    parts = [mcap_topic() + b"".join(RECORDS[:2]), b"".join(RECORDS[2:4])]
    file = mcap(tmp_path / "a.mcap", *(map(mcap_chunk, parts) if chunked else parts))
    data = file.read_bytes()
    ends = [data.index(each) + len(each) for each in RECORDS[:4]]
    # A cut in the last bytes of a message cannot be told from its own zeros.
    cuts = [c for c in range(ends[0], len(data), 13) if all(not 0 < e - c < 8 for e in ends)]
    for cut in cuts + ends:
        file.write_bytes(data[:cut] + bytes(fill))
        bag, whole = Bag(file), sum(end <= cut for end in ends)
        assert places(bag) == upto(whole), cut
        (remark,) = bag.remarks
        assert f"cut off after {whole} whole" in remark


def in_two_blocks(compression, first, second):
    """Both, and how many bytes give back the first."""
    if compression == "zstd":
        packer = zstd.ZstdCompressor()
        start = packer.compress(first, packer.FLUSH_BLOCK)
        return start + packer.compress(second, packer.FLUSH_FRAME), len(start)
    with LZ4FrameCompressor(auto_flush=True) as packer:
        start = packer.begin() + packer.compress(first)
        return start + packer.compress(second) + packer.flush(), len(start)


@pytest.mark.parametrize("fill", [0, 5000])
@pytest.mark.parametrize("compression", ["zstd", "lz4"])
def test_a_cut_compressed_chunk_gives_the_messages_in_its_whole_blocks(tmp_path, compression, fill):
    records = mcap_topic() + b"".join(RECORDS)
    middle = records.index(RECORDS[40]) + 50
    packed, kept = in_two_blocks(compression, records[:middle], records[middle:])
    file = mcap(tmp_path / "a.mcap", mcap_chunk(records, compression, packed), finished=False)
    start = file.stat().st_size - len(packed)
    for further in (20, 0):
        os.truncate(file, start + kept + further)
        os.truncate(file, start + kept + further + fill)
        assert places(file) == upto(40)


@pytest.mark.parametrize("storage", STORAGES)
def test_a_cut_zstd_file_reads_as_the_cut_file_inside_it(tmp_path, storage):
    file = record(tmp_path / "bag", WALK, storage)
    data = file.read_bytes()
    middle = len(data) * 3 // 4
    packed, kept = in_two_blocks("zstd", data[:middle], data[middle:])
    (tmp_path / "a.zstd").write_bytes(packed[: kept + 20])
    whole = [n for n, (_, message) in enumerate(WALK) if message in data[:middle]]
    bag = Bag(tmp_path / "a.zstd")
    assert 20 < len(whole) < 60
    assert places(bag) == whole
    assert "a.zstd was cut off" in bag.remarks[0]


@pytest.mark.parametrize("filled", [False, True])
def test_a_cut_database_gives_rows_that_sqlite_cannot_reach(tmp_path, filled):
    head = WALK[0][1]
    messages = [(START_NS + n, head + struct.pack("<I", n + 1)[::-1]) for n in range(5000)]
    file = record(tmp_path / "bag", messages)
    data = file.read_bytes()
    kept = data[: 100 * 4096]  # the pages that lead to these were written later
    file.write_bytes(kept.ljust(len(data) * filled, b"\0"))
    storage = sqlite.SqliteStorage(file)
    whole = [(1, *each) for each in messages[:900] if each[1] in kept]
    assert 500 < len(whole) < 900
    assert (list(storage.messages({1})), storage.cut) == (whole, True)


def test_messages_of_many_pages_are_given_only_if_whole(tmp_path):
    crowd = walking(6, people=6)
    file = record(tmp_path / "bag", crowd)
    os.truncate(file, file.stat().st_size - 3 * 4096)
    assert [data for *_, data in Bag(file).messages([TOPIC])] == [data for _, data in crowd[:5]]


@pytest.mark.parametrize("journal", ["wal", "wal without shm", "delete", "memory"])
def test_a_database_that_was_being_written_is_read_and_not_touched(tmp_path, journal):
    file = record(tmp_path / "live", WALK[:2])
    with closing(sqlite3.connect(file)) as database:
        database.executescript(f"pragma journal_mode={journal.split()[0]}; pragma cache_size=2")
        database.executemany("insert into messages values (null, 1, ?, ?)", WALK[2:])
        if "wal" in journal:
            database.commit()
        folder = shutil.copytree(file.parent, tmp_path / "bag")
    if "without" in journal:
        (folder / "live.db3-shm").unlink()
    before = contents(folder)
    everything = b"".join(data for name, (data, _) in before.items() if "journal" not in name)
    whole = [n for n, (_, data) in enumerate(WALK) if data in everything]
    bag = Bag(folder)
    assert len(whole) > 30
    assert (places(bag), bag.count(TOPIC)) == (whole, len(whole))
    assert "live.db3 was cut off" in bag.remarks[0]
    assert contents(folder) == before


@pytest.mark.parametrize("counted", [0, 10**9])
def test_a_damaged_page_loses_only_its_own_messages(tmp_path, monkeypatch, counted):
    monkeypatch.setattr(sqlite, "COUNTED_BYTES", counted)
    file = record(tmp_path / "bag", WALK)
    data = bytearray(file.read_bytes())
    page = data.index(WALK[30][1]) // 4096 * 4096
    data[page : page + 4096] = b"\xff" * 4096
    file.write_bytes(data)
    bag = Bag(file.parent)
    assert places(bag) == [n for n, (_, message) in enumerate(WALK) if message in data]
    assert bag.remarks == ["bag.db3 is damaged; messages there are left out"]


def test_a_chunk_with_the_wrong_checksum_is_left_out(tmp_path):
    chunks = [mcap_chunk(b"".join(RECORDS[n : n + 20])) for n in (0, 20, 40)]
    chunks[1] = chunks[1][:-30] + b"?" + chunks[1][-29:]
    bag = Bag(mcap(tmp_path / "a.mcap", mcap_topic(), *chunks))
    assert places(bag) == upto(20) + upto(60)[40:]
    (remark,) = bag.remarks
    assert "a.mcap is damaged in 1 place" in remark


def endless():
    """A message that claims 2^31 detections."""
    return WALK[0][1][:20] + struct.pack("<I", 2**31) + WALK[0][1][24:]


def test_undecodable_messages_are_counted_once_however_often_the_bag_is_read(tmp_path):
    messages = WALK[:6]
    for n, data in {0: endless(), 3: b"", 4: b"\x28\xb5\x2f\xfd" + b"?" * 20}.items():
        messages[n] = messages[n][0], data
    bag = Bag(record(tmp_path / "bag", messages))
    next(bag.decoded([TOPIC]))
    assert places(bag) == places(bag) == [1, 2, 5]
    next(bag.decoded([TOPIC]))
    assert bag.remarks == ["3 messages on /detections could not be decoded"]


def test_a_bag_with_nothing_readable_gets_one_line(tmp_path):
    with pytest.raises(InputError, match="no message on /detections can be decoded: .*2147483648"):
        places(record(tmp_path / "bag", [(1, endless())]))
    file = mcap(tmp_path / "a.mcap", mcap_topic(), RECORDS[0][:99], finished=False)
    assert "a.mcap was cut off before its first whole message" in refusal("play", file)
    file.write_text("frame,id")
    with pytest.raises(InputError, match="a.mcap is not an MCAP, SQLite or ROS 1 bag file"):
        Bag(file)


# Older layouts


def serialised(store, kind, **values):
    return bytes(store.serialize_cdr(build(store, kind, **values), kind))


@pytest.mark.parametrize("definition", ["its own", "none", "today's"])
@pytest.mark.parametrize("kind", [DETECTIONS, DETECTIONS_3D])
@pytest.mark.parametrize("release", ["noetic", "foxy", "galactic"])
def test_older_detections_come_in_todays_layout(tmp_path, release, kind, definition):
    store = old_store(release)
    messages = [(n, serialised(store, kind, **SEEN, **NAMED, count=n)) for n in range(3)]
    defined = store if definition == "its own" else typestore()
    file = record(tmp_path / "bag", messages, kind=kind, typestore=defined)
    bag = Bag(without_definitions(file) if definition == "none" else file)
    name = "" if release == "noetic" else "3"
    today = [serialised(typestore(), kind, **SEEN, class_id=3, id=name, count=n) for n in range(3)]
    assert [data for *_, data in bag.messages([TOPIC])] == today
    *_, last = Bag(file).decoded([TOPIC])
    if kind == DETECTIONS:
        found = last.message.boxes()
        assert found.boxes.tolist() == [[7, 8, 40, 90]] * 2
    else:
        found = last.message.points()
        assert found.points.tolist() == [[7, 8, 0]] * 2
    assert (found.ids, found.classes, bag.remarks) == ((name,) * 2, ("3",) * 2, [])


def test_foxys_tracking_id_counts_only_while_it_is_tracking(tmp_path):
    store = old_store("foxy")
    messages = [(n, serialised(store, DETECTIONS, tracking_id=5, is_tracking=n)) for n in (0, 1)]
    found = Bag(record(tmp_path / "bag", messages, typestore=store)).decoded([TOPIC])
    assert [each.message.boxes().ids[0] for each in found] == ["", "5"]


def test_a_bags_definition_wins_even_where_the_installed_one_fits_the_bytes(tmp_path):
    def read(name, fields):
        store = old_store("galactic", BoundingBox2D=f"{fields},geometry_msgs/Pose2D center")
        message = serialised(store, DETECTIONS, **SEEN)
        (found,) = Bag(record(tmp_path / name, [(1, message)], typestore=store)).decoded([TOPIC])
        return found.message.boxes().boxes.tolist()

    assert read("turned", "float64 size_y,float64 size_x") == [[7, 8, 40, 90]]
    with pytest.raises(InputError, match="BoundingBox2D has no field size_x"):
        read("renamed", "float64 width,float64 height")


def test_idl_definitions_are_read(tmp_path):
    def part(name, fields):
        body = f"module mine {{\n  module msg {{\n struct {name} {{ {fields} }};\n }};\n}};\n"
        return f'{"=" * 80}\nIDL: mine/msg/{name}\n// generated\n#include "a/msg/B.idl"\n\n{body}'

    text = part(
        "Pair", '@verbatim (language="comment", text="(a")\n sequence<mine::msg::One> ones;'
    )
    constants = "module One_Constants { const long A = ((((((1)))))) << 99999999999; };"
    text += part("One", "@default (value=0.0) double x;").replace("struct", f"{constants} struct")
    data = b"\0\1\0\0" + struct.pack("<I4xd", 1, 2.5)
    file = record(
        tmp_path / "bag", [(1, data)], kind="mine/msg/Pair", msgdef=text, rihs01="RIHS01_"
    )
    (found,) = Bag(file).decoded([TOPIC])
    assert found.message.ones[0].x == 2.5
    with pytest.raises(
        InputError, match="does not define mine/msg/Pair, and mine is not installed"
    ):
        next(Bag(without_definitions(file)).decoded([TOPIC]))


def ros1_bag(path, compression=None):
    store = old_store("noetic", Stores.ROS1_NOETIC)
    store.register(
        get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf/msg/tfMessage")
    )
    kinds = {"/tf_static": "tf/msg/tfMessage", "/info": CAMERA_INFO, TOPIC: DETECTIONS}
    writer = rosbag1.Writer(path)
    writer.chunk_threshold = 4000
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    with writer:
        topics = [writer.add_connection(*each, typestore=store) for each in kinds.items()]
        for n in range(20):
            for topic in topics[2 * (n > 0) :]:
                values = SEEN | {"x": n, "seq": 77, "sec": 100, "id": 1, "K": np.arange(9)}
                data = store.serialize_ros1(build(store, topic.msgtype, **values), topic.msgtype)
                writer.write(topic, START_NS + n * STEP_NS, data)
    return path


@pytest.mark.parametrize("form", [None, "BZ2", "LZ4", "converted"])
def test_ros1_bags_are_read_directly_or_converted(tmp_path, form):
    path = ros1_bag(tmp_path / "a.bag", None if form == "converted" else form)
    if form == "converted":
        convert([path], path := tmp_path / "bag", "mcap", 9, None, "file", None, None, *[()] * 4)
    bag = Bag(path)
    assert (bag.topics(TRANSFORMS), bag.count(TOPIC)) == (["/tf_static"], 20)
    (info,), (tf,) = bag.decoded(["/info"]), bag.decoded(["/tf_static"])
    assert (info.message.k.tolist(), info.message.header.stamp.sec) == (upto(9), 100)
    assert tf.message.transforms[0].header.frame_id == "camera"
    assert (places(bag), bag.remarks) == (upto(20), [])


def test_a_cut_ros1_bag_is_played_in_todays_layouts_with_a_remark(tmp_path, probe):
    file = ros1_bag(tmp_path / "a.bag.active")
    os.truncate(file, file.read_bytes().index(struct.pack("<dd", 15, 8)))
    found, infos = probe.listen(Detection2DArray, "found"), probe.listen(CameraInfo, "info")
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    transforms = probe.listen(TFMessage, "tf_static", latched)
    remap = [f"{TOPIC}:={probe.namespace}/found", f"/info:={probe.namespace}/info"]
    player = probe.start("play", file, "--rate", 10, "--wait-for", "probe", remap=remap)
    probe.until(lambda: len(found) == 15 and infos and transforms)
    assert player.wait(60) == 0
    assert [boxes_of(each).boxes[0, 0] for each in found] == upto(15)
    assert (boxes_of(found[0]).classes, infos[0].k.tolist()) == (("1",), upto(9))
    assert "was cut off after 17 whole messages" in probe.log


# Limits


def bomb(start=b""):
    """A zstd frame of 16 GiB of zeros after `start`, which does not state its size."""
    first = struct.pack("<I", len(start) << 3)[:3] + start
    run = struct.pack("<I", 2**17 << 3 | 2)[:3] + b"\0"
    return b"\x28\xb5\x2f\xfd\0\x58" + first + run * 2**17 + b"\1\0\0"


def with_metadata(path, text):
    record(path, WALK[:1]).with_name("metadata.yaml").write_text(text)
    return path


def defined_as(path, text):
    return record(path, WALK[:1], msgdef=text, rihs01="RIHS01_")


def huge_message(path):
    mcap(path, mcap_topic(), struct.pack("<BQHIQQ", 5, 2**33, 1, 0, 1, 1), finished=False)
    with path.open("r+b") as file:  # sparse
        file.seek(2**33, os.SEEK_END)
        file.write(b"end")
    return path


def bomb_file(path):
    path.write_bytes(bomb(b"\x89MCAP0\r\n"))
    return path


def many_topics(path):
    numbers = "with recursive n(i) as (select 2 union all select i + 1 from n limit 20000)"
    rows = "select i, '/t' || i, 'a/msg/B', 'cdr', '', '' from n"
    return alter(record(path, WALK[:1]), f"{numbers} insert into topics {rows}")


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))
PAST_A_LIMIT = {
    "a chunk unpacks to more than the limit of 512 MiB": lambda path: mcap(
        path, mcap_chunk(RECORDS[0], "zstd", size=2**40)
    ),
    "a chunk unpacks to more": lambda path: mcap(path, mcap_chunk(RECORDS[0], "zstd", bomb())),
    "a message unpacks to more": lambda path: record(path, [(1, bomb())]),
    "a message has more than the limit of 512 MiB": huge_message,
    "bag unpacks to more than the limit of 4,096 MiB": bomb_file,
    "more than the limit of 10,000 topics": many_topics,
    "limit of 10,000 topics": lambda path: mcap(path, *map(mcap_topic, range(1, 20_000))),
    "metadata.yaml has more than the limit of 16 MiB": lambda p: with_metadata(p, "#" * 2**25),
    "limit of 1,000,000 values": lambda path: with_metadata(path, ALIASES),
    "metadata.yaml nests more than": lambda path: with_metadata(path, "[" * 500),
    "names '../other.db3', outside the bag's folder": lambda path: with_metadata(
        path, "rosbag2_bagfile_information: {relative_file_paths: [../other.db3]}"
    ),
    "limit of 262,144 characters": lambda path: defined_as(path, "int8 a\n" * 10**5),
    "limit of 5,000 fields": lambda path: defined_as(path, "std_msgs/Header[2000000000] a"),
    "Detection2DArray nests more than": lambda path: defined_as(path, "Detection2DArray again"),
}


@pytest.mark.parametrize("cause", PAST_A_LIMIT)
def test_a_bag_past_a_limit_is_refused_within_a_bound_on_memory(tmp_path, cause):
    path = PAST_A_LIMIT[cause](tmp_path / "bag")
    typestore()
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=cause):
            places(path)
        assert tracemalloc.get_traced_memory()[1] < 1.25 * limits.MESSAGE_BYTES
    finally:
        tracemalloc.stop()


def test_a_long_list_is_refused_where_an_image_of_its_size_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_PARTS", 1000)
    store = old_store("foxy")
    pictured = serialised(store, DETECTIONS, x=5, data=np.ones(10**6))
    assert places(record(tmp_path / "image", [(1, pictured)], typestore=store)) == [5]
    with pytest.raises(InputError, match="a message has more than the limit of 1,000 parts"):
        places(record(tmp_path / "list", walking(1, people=20)))


@pytest.mark.parametrize("storage", STORAGES)
def test_only_messages_that_are_read_count_against_the_limit(tmp_path, monkeypatch, storage):
    if storage == "mcap":
        cloud = mcap_topic(2, "/cloud") + mcap_message(1, b"?" * 10**5, 2)
        file = mcap(tmp_path / "a.mcap", mcap_chunk(mcap_topic() + cloud + RECORDS[0]))
    else:
        file = record(tmp_path / "bag", WALK[:1])
        alter(file, "insert into topics values (2, '/cloud', 'a/msg/B', 'cdr', '', '')")
        alter(file, "insert into messages values (null, 2, 1, ?)", b"?" * 10**5)
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 10**4)
    assert places(file) == [0]
    with pytest.raises(InputError, match="a message has more than the limit"):
        next(Bag(file).messages(["/cloud"]))
