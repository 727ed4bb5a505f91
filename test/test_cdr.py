"""The generated readers and writers, against rclpy's own on generated messages."""

from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rclpy.serialization import deserialize_message, serialize_message
from rosbags.interfaces import Nodetype

from aol_ros.messages import types
from aol_ros.messages.cdr.layout import CODES
from aol_ros.messages.cdr.reading import HEADER, ColumnReader
from aol_ros.messages.cdr.writing import ColumnWriter
from aol_ros.nodes.support.subscriber import message_class

STORE = types.typestore("aol_ros")
WRITTEN = (types.PREDICTIONS, types.GROUND_PREDICTIONS, types.PEOPLE, types.ACTIONS)
READ = (types.DETECTIONS, types.DETECTIONS_3D, types.CAMERA_INFO)
seeded = settings(max_examples=15, derandomize=True, deadline=None, database=None)


def generated(field, rng, found, path=""):
    """A random value for rclpy. `found` gets its columns."""
    node, details = field
    if node == Nodetype.NAME:
        fields = STORE.fielddefs[details][1]
        values = {k: generated(v, rng, found, f"{path}.{k}".lstrip(".")) for k, v in fields}
        return message_class(details)(**values)
    if node == Nodetype.BASE:
        value = _plain(details[0], rng)
    else:
        element, count = details[0], details[1] if node == Nodetype.ARRAY else rng.integers(4)
        if element[0] == Nodetype.NAME:
            found[path].append(count)
        if element[0] == Nodetype.NAME or element[1][0] == "string":
            return [generated(element, rng, found, path) for _ in range(count)]
        value = [_plain(element[1][0], rng) for _ in range(count)]
    found[path].append(value)
    return value


def _plain(name, rng):
    if name == "string":
        return "".join(rng.choice(list("ab é人"), rng.integers(9)))
    if name.startswith("float"):
        return float(np.float32(rng.normal(0, 100)))
    return (
        bool(rng.integers(2))
        if name == "bool"
        else int(rng.integers(np.iinfo(CODES[name]).max // 2))
    )


def example(kind, seed):
    found = defaultdict(list)
    return generated((Nodetype.NAME, kind), np.random.default_rng(seed), found), found


@pytest.mark.parametrize("kind", READ + WRITTEN)
@seeded
@given(st.integers(0, 2**32), st.floats(0, 1))
def test_any_choice_of_fields_is_read_as_rclpy_wrote_it(kind, seed, share):
    message, found = example(kind, seed)
    rng = np.random.default_rng(seed)
    paths = {*HEADER, *(path for path in found if rng.random() <= share)}
    read, data = ColumnReader(STORE, kind, paths), serialize_message(message)
    swapped = STORE.serialize_cdr(STORE.deserialize_cdr(data, kind), kind, little_endian=False)
    for columns in (read(data), read(swapped)):
        listed = {k: [np.array(each).tolist() for each in v] for k, v in columns.items()}
        assert listed == {path: found[path] for path in paths}


@pytest.mark.parametrize("kind", [types.DETECTIONS, types.DETECTIONS_3D, types.PEOPLE])
def test_a_message_that_is_cut_anywhere_is_refused_as_rclpy_refuses_it(kind):
    data, found = max(
        (
            (serialize_message(message), found)
            for message, found in (example(kind, n) for n in range(4))
        ),
        key=lambda each: len(each[0]),
    )
    whole = len(STORE.serialize_cdr(STORE.deserialize_cdr(data, kind), kind))  # without padding
    for read in (ColumnReader(STORE, kind, found), ColumnReader(STORE, kind, ())):
        for size in range(whole):
            with pytest.raises(ValueError, match=f"not a whole {kind}"):
                read(data[:size])
    for size in range(8, whole, 37):
        with pytest.raises(Exception, match="deserialize"):
            deserialize_message(data[:size], message_class(kind))


def test_a_length_that_is_absurd_is_refused_at_once():
    data = serialize_message(message_class(types.DETECTIONS)())
    with pytest.raises(ValueError, match="not a whole"):
        ColumnReader(STORE, types.DETECTIONS, ())(data[:20] + b"\xff" * 4 + bytes(1000))


@pytest.mark.parametrize("kind", WRITTEN)
@seeded
@given(st.integers(0, 2**32))
def test_rclpy_reads_what_was_written(kind, seed):
    message, found = example(kind, seed)
    lists = [name for name, field in STORE.fielddefs[kind][1] if field[0] == Nodetype.SEQUENCE]
    values = defaultdict(list)
    for path, column in found.items():
        column = [np.float32(x).tobytes() if isinstance(x, list) else x for x in column]
        values[path] = column if path.split(".")[0] in lists else column[0]
    assert deserialize_message(ColumnWriter(STORE, kind)(values), type(message)) == message
