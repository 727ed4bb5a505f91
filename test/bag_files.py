"""Builds bags as recorders of each age leave them."""

import sqlite3
import struct
from contextlib import closing
from zlib import crc32

import lz4.frame
import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from aol_ros.messages.types import DETECTIONS, typestore
from aol_ros.recordings.bags.reader import Bag
from aol_ros.recordings.bags.storage.compression import zstd

TOPIC = "/detections"
START_NS, STEP_NS = 100 * 10**9, 10**8
PACK = {"": bytes, "zstd": zstd.compress, "lz4": lz4.frame.compress}
POSE = "geometry_msgs/PoseWithCovariance pose"
# Fields of a result, and those after a detection's box, in each release of vision_msgs.
VISION = {
    "noetic": (f"int64 id,float64 score,{POSE}", "SOURCE"),
    "foxy": (f"string id,float64 score,{POSE}", "SOURCE,bool is_tracking,string tracking_id"),
    "galactic": (f"ObjectHypothesis hypothesis,{POSE}", "string id"),
}


def old_store(release, base=Stores.ROS2_FOXY, **changes):
    result, rest = VISION[release]
    start = "std_msgs/Header header,ObjectHypothesisWithPose[] results"
    image, cloud = "sensor_msgs/Image source_img", "sensor_msgs/PointCloud2 source_cloud"
    texts = {
        "ObjectHypothesis": "string class_id,float64 score",
        "ObjectHypothesisWithPose": result,
        "BoundingBox2D": "geometry_msgs/Pose2D center,float64 size_x,float64 size_y",
        "BoundingBox3D": "geometry_msgs/Pose center,geometry_msgs/Vector3 size",
        "Detection2D": f"{start},BoundingBox2D bbox,{rest.replace('SOURCE', image)}",
        "Detection3D": f"{start},BoundingBox3D bbox,{rest.replace('SOURCE', cloud)}",
        "Detection2DArray": "std_msgs/Header header,Detection2D[] detections",
        "Detection3DArray": "std_msgs/Header header,Detection3D[] detections",
    }
    store = get_typestore(base)
    for name, text in (texts | changes).items():
        store.register(get_types_from_msg(text.replace(",", "\n"), f"vision_msgs/msg/{name}"))
    return store


def build(store, kind, **values):
    """A message with these values wherever a field has their name, and zeros elsewhere.

    Lists of messages have `count` items.
    """

    def value(name, form, detail):
        if form == Nodetype.NAME:
            return build(store, detail, **values)
        if form == Nodetype.BASE:
            given = values.get(name, "" if detail[0] == "string" else 0)
            return str(given) if detail[0] == "string" else given
        (inner, about), length = detail
        if inner == Nodetype.NAME:
            return [build(store, about, **values)] * values.get("count", 1)
        return np.array(values.get(name, np.zeros(length)), about[0])

    return store.types[kind](*(value(name, *field) for name, field in store.fielddefs[kind][1]))


def walking(count, first=0, people=1):
    """Times and messages. Message n has everyone at x = n."""
    made = (
        build(typestore(), DETECTIONS, x=n, size_x=40.1, size_y=99.9, id="ann", count=people)
        for n in range(first, first + count)
    )
    return [
        (START_NS + n * STEP_NS, bytes(typestore().serialize_cdr(each, DETECTIONS)))
        for n, each in enumerate(made, first)
    ]


def places(bag):
    bag = bag if isinstance(bag, Bag) else Bag(bag)
    return [each.message.boxes().boxes[0, 0] for each in bag.decoded([TOPIC])]


def record(path, messages, storage="sqlite3", compression=None, kind=DETECTIONS, **definition):
    """The one file of a new bag in this folder."""
    writer = Writer(path, version=9, storage_plugin=StoragePlugin[storage.upper()])
    if compression:
        writer.set_compression(CompressionMode[compression.upper()], CompressionFormat.ZSTD)
    with writer:
        topic = writer.add_connection(TOPIC, kind, **(definition or {"typestore": typestore()}))
        for time, data in messages:
            writer.write(topic, time, data)
    return next(path.glob(f"{path.name}*"))


def alter(file, script, *values):
    with closing(sqlite3.connect(file)) as database, database:
        database.execute(script, values) if values else database.executescript(script)
    return file


def without_definitions(file):
    """The tables as Foxy has them."""
    drop = "drop table message_definitions; drop table schema; drop table metadata"
    return alter(file, f"{drop}; alter table topics drop column type_description_hash")


def mcap_record(opcode, *parts):
    body = b"".join(
        struct.pack("<I", len(p)) + p.encode() if isinstance(p, str) else p for p in parts
    )
    return struct.pack("<BQ", opcode, len(body)) + body


def mcap_topic(number=1, topic=TOPIC, kind=DETECTIONS):
    schema = mcap_record(3, struct.pack("<H", number), kind, "ros2msg", "")
    return schema + mcap_record(4, struct.pack("<HH", number, number), topic, "cdr", "")


def mcap_message(time, data, channel=1):
    return mcap_record(5, struct.pack("<HIQQ", channel, 0, time, time), data)


def mcap_chunk(records, compression="", packed=None, size=None, checked=True):
    packed = PACK[compression](records) if packed is None else packed
    head = struct.pack("<QQQI", 0, 0, size or len(records), crc32(records) * checked)
    return mcap_record(6, head, compression, struct.pack("<Q", len(packed)), packed)


def mcap(path, *records, finished=True):
    """A file with no index and no summary."""
    magic = b"\x89MCAP0\r\n"
    end = mcap_record(15, bytes(4)) + mcap_record(2, bytes(20)) + magic
    path.write_bytes(magic + mcap_record(1, "ros2", "") + b"".join(records) + end * finished)
    return path
