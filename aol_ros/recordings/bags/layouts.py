"""Decodes a topic's messages in the layout that they were recorded in, and gives them in today's.

A bag's own definition is tried first. Bags from before Iron have none, and `ros2 bag convert`
gives them the wrong one, so the known layouts follow. The right one uses up the bytes exactly.
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import accumulate
from operator import attrgetter
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.interfaces.typing import Typesdict
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_idl, get_types_from_msg
from rosbags.typesys import get_typestore as make_typestore
from rosbags.typesys.store import Typestore

from aol_ros.messages import types
from aol_ros.messages.detections import FIELDS, decoder_of
from aol_ros.recordings.bags.storage import limits
from aol_ros.recordings.bags.storage.base import Connection

VISION = (types.DETECTIONS, types.DETECTIONS_3D)
UPGRADED = (*VISION, types.CAMERA_INFO, types.TRANSFORMS, *types.IMAGES)
HEADER = "std_msgs/msg/Header"
# The type of a class's id, and what follows a detection's source data, in Foxy's vision_msgs and
# in ROS 1's. Galactic's has other names than today's, but the same bytes.
OLDER_VISION = (("string", "bool is_tracking\nstring tracking_id"), ("int64", ""))
IDL_TEXT = r'"(?:\\.|[^"\\\n])*"?|//.*|#.*|/\*[\s\S]*?(?:\*/|\Z)'  # strings, comments, includes
IDL_EXTRAS = r"@\w+\s*(?:\([^()]*\))?|module \w+_Constants\s*\{[^{}]*\};|\bconst\s[^;]*;?"
FLATTENED = {"ObjectHypothesisWithPose": "hypothesis", "Pose2D": "position"}


class MessageLayout:
    """One definition of a message type."""

    def __init__(self, kind: str, definitions: Typesdict) -> None:
        self._kind, self._definitions = kind, _used(kind, definitions)
        today = types.typestore().fielddefs
        self.is_current = kind not in UPGRADED or _shape(self._definitions) == _shape(
            _used(kind, today)
        )
        if self.is_current and kind in UPGRADED:
            self._definitions = _used(kind, today)  # ROS 1's CameraInfo has capitals
        self._upgrade = None if self.is_current else _upgrader(kind, kind, self._definitions)
        self._parts = 0

    def decode(self, data: bytes) -> Any:
        self._parts = 0
        store = self.store if len(data) <= limits.MESSAGE_PARTS else self._counting_store
        message = store.deserialize_cdr(data, self._kind)
        return self._upgrade(message) if self._upgrade else message

    @cached_property
    def read(self) -> Callable[[bytes], Any]:
        return decoder_of(self.store, self._kind)

    @cached_property
    def store(self) -> Typestore:
        store = make_typestore(Stores.EMPTY)
        store.register(self._definitions)
        return store

    @cached_property
    def _counting_store(self) -> Typestore:
        """For large messages. Images are cheap, but a long list takes 20 times its size."""

        def counted(build: Callable[..., Any]) -> Any:
            def count(*values: Any) -> Any:
                self._parts += 1
                limits.check(self._parts, limits.MESSAGE_PARTS, "a message has", "parts")
                return build(*values)

            return count

        store = make_typestore(Stores.EMPTY)
        store.fielddefs = self.store.fielddefs
        store.types = {name: counted(build) for name, build in self.store.types.items()}
        return store


class Decoder:
    """For one connection. Its methods raise SerdeError for a message that fits no layout."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._kind = connection, connection.msgtype
        self._settled: MessageLayout | None = None

    def decode(self, data: bytes) -> Any:
        """As a node does it, so a detector's message becomes a DetectorMessage."""
        data = self._to_cdr(data)
        if self._kind not in FIELDS:
            return self._decode(data)
        if not self._settled or len(data) > limits.MESSAGE_PARTS:
            self._decode(data)  # finds the layout, and checks the limit
        if self._kind in UPGRADED:
            layout, data = _known(self._kind)[0], self._upgraded(data)
        else:
            assert self._settled
            layout = self._settled
        try:
            return layout.read(data)
        except ValueError as error:
            raise SerdeError(str(error)) from error

    def upgrade(self, data: bytes) -> bytes:
        """The bytes that today's publisher would send. Free if that is who sent them."""
        return self._upgraded(self._to_cdr(data))

    def _upgraded(self, data: bytes) -> bytes:
        if self._kind not in UPGRADED or (self._settled and self._settled.is_current):
            return data
        message = self._decode(data)
        if self._settled and self._settled.is_current:
            return data
        return bytes(types.typestore().serialize_cdr(message, self._kind))

    def _to_cdr(self, data: bytes) -> bytes:
        if self._connection.serialization != "ros1":
            return data
        if not self._own:
            raise SerdeError("its definition cannot be read")
        return bytes(self._own.store.ros1_to_cdr(data, self._kind))

    def _decode(self, data: bytes) -> Any:
        if self._settled:
            return self._settled.decode(data)
        failure = None
        for layout in self._layouts():
            try:
                message = layout.decode(data)
            except SerdeError as error:
                failure = failure or error
                continue
            if self._kind not in VISION or message.detections:  # an empty list fits every layout
                self._settled = layout
            return message
        package = self._kind.split("/")[0]
        if failure:
            raise SerdeError(f"it fits no known version of {package}: {failure}")
        raise SerdeError(f"the bag does not define {self._kind}, and {package} is not installed")

    @cached_property
    def _own(self) -> MessageLayout | None:
        return _recorded(self._kind, self._connection.definition, self._connection.serialization)

    def _layouts(self) -> Iterator[MessageLayout]:
        if self._own:
            yield self._own
        if not self._own or self._kind in UPGRADED:
            yield from _known(self._kind)


@lru_cache(maxsize=256)
def _recorded(kind: str, definition: str, serialization: str) -> MessageLayout | None:
    """None if it is missing, incomplete or not a definition."""
    limits.check(
        len(definition), limits.DEFINITION_CHARACTERS, f"its {kind} is defined in", "characters"
    )
    today = types.typestore().fielddefs
    try:
        found = _parse(kind, definition) if definition.strip() else {}
        if serialization == "ros1":  # rosbags drops `seq` as it converts
            found[HEADER] = today[HEADER]
        # Definitions may leave out what every installation has, such as builtin_interfaces.
        return MessageLayout(kind, {**today, **found}) if kind in found else None
    except (TypesysError, KeyError):
        return None


@lru_cache(maxsize=256)
def _known(kind: str) -> tuple[MessageLayout, ...]:
    try:
        store = types.typestore()
        today = (store if kind in store.types else types.typestore(kind.split("/")[0])).fielddefs
        layouts = [MessageLayout(kind, today)]
    except (KeyError, ValueError):  # ament's errors for a package that is not installed
        return ()
    for id_type, tracking in OLDER_VISION if kind in VISION else ():
        start = "std_msgs/Header header\nObjectHypothesisWithPose[] results\nBoundingBox"
        older = {
            "ObjectHypothesisWithPose": (
                f"{id_type} id\nfloat64 score\ngeometry_msgs/PoseWithCovariance pose"
            ),
            "Detection2D": f"{start}2D bbox\nsensor_msgs/Image source_img\n{tracking}",
            "Detection3D": f"{start}3D bbox\nsensor_msgs/PointCloud2 source_cloud\n{tracking}",
        }
        definitions = dict(today)
        for name, fields in older.items():
            definitions |= get_types_from_msg(fields, f"vision_msgs/msg/{name}")
        layouts.append(MessageLayout(kind, definitions))
    return tuple(layouts)


def _parse(kind: str, definition: str) -> Typesdict:
    definition = definition.replace("\r\n", "\n")
    if not re.search(r"^[ \t]*module \w+\s*\{", definition, re.M):
        return get_types_from_msg(definition, kind)
    # rosbags can take hours over an expression or over nested brackets. Fields need neither.
    code = re.sub(IDL_TEXT, "", re.sub(r"(?m)^={80}\nIDL: .*", "\0", definition))
    code = re.sub(IDL_EXTRAS, "", code)
    limits.check(sum(map(code.count, ";[<")), limits.DEFINITION_FIELDS, f"its {kind} has", "fields")
    if re.search(r"[^\w\s\0{};:,<>\[\]]|<[^;]*<[^;]*<|<\s*<", code):
        return {}
    depth = max(accumulate(1 if c == "{" else -1 for c in re.findall("[{}]", code)), default=0)
    limits.check(depth, limits.NESTING, f"its {kind} nests", "levels")
    found: Typesdict = {}
    for part in filter(str.strip, code.split("\0")):
        found |= get_types_from_idl(part)
    return found


def _used(kind: str, definitions: Typesdict) -> Typesdict:
    """The definitions that this type needs, without their constants."""
    used: Typesdict = {}
    level, count, depth = {kind}, 0, 0
    while level:
        limits.check(depth := depth + 1, limits.NESTING, f"its {kind} nests", "levels")
        used |= {name: ([], definitions[name][1]) for name in level}
        fields: list[Any] = [field for name in level for _, field in definitions[name][1]]
        level = set()
        for form, detail in fields:
            listed = form in (Nodetype.ARRAY, Nodetype.SEQUENCE)
            element, length = detail if listed else ((form, detail), 1)
            nested = element[0] == Nodetype.NAME
            level |= {element[1]} if nested else set()
            # rosbags writes code for each element of such an array.
            unrolled = form == Nodetype.ARRAY and (nested or element[1][0] == "string")
            count += length if unrolled else 1
        limits.check(count, limits.DEFINITION_FIELDS, f"its {kind} has", "fields")
    return used


def _shape(definitions: Typesdict) -> dict[str, list[Any]]:
    return {
        kind: [(name.lower(), field) for name, field in fields]
        for kind, (_, fields) in definitions.items()
    }


def _upgrader(old: str, new: str, definitions: Typesdict) -> Callable[[Any], Any]:
    """Builds today's message from an older one, field by field, by name."""
    store, short = types.typestore(), new.rpartition("/")[2]
    had = {name.lower(): (name, field) for name, field in definitions[old][1]}
    readers: list[Callable[[Any], Any]] = []
    field: Any
    for name, field in store.fielddefs[new][1]:
        if source := had.get(name) or (had.get("id") if name == "class_id" else None):
            readers.append(_field_reader(*source, field, definitions))
        elif name == FLATTENED.get(short):
            readers.append(_upgrader(old, field[1], definitions))
        elif name == "id":
            readers.append(_tracking_id)
        else:
            raise ValueError(f"its definition of {old} has no field {name}")
    build = store.types[new]
    return lambda message: build(*[read(message) for read in readers])


def _field_reader(name: str, old: Any, new: Any, definitions: Typesdict) -> Callable[[Any], Any]:
    get, convert = attrgetter(name), _converter(old, new, definitions)
    if convert is None:
        raise ValueError(f"its definitions give the field {name} another kind of type")
    return lambda message: convert(get(message))


def _converter(old: Any, new: Any, definitions: Typesdict) -> Callable[[Any], Any] | None:
    lists = (Nodetype.ARRAY, Nodetype.SEQUENCE)
    if old[0] in lists and new[0] in lists:
        if new[1][0][0] == old[1][0][0] == Nodetype.BASE and new[1][0][1][0] != "string":
            return lambda values: np.asarray(values, new[1][0][1][0])
        each = _converter(old[1][0], new[1][0], definitions)
        return (lambda values: list(map(each, values))) if each else None
    if old[0] != new[0]:
        return None
    if new[0] == Nodetype.NAME:
        return _upgrader(old[1], new[1], definitions)
    return {"string": str, "bool": bool, "float32": float, "float64": float}.get(new[1][0], int)


def _tracking_id(detection: Any) -> str:
    tracked = getattr(detection, "is_tracking", True)
    return str(getattr(detection, "tracking_id", "")) if tracked else ""
