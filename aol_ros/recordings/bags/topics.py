"""Finds the detections and transforms in a bag, by their types and namespaces."""

from collections.abc import Callable, Sequence
from os.path import commonpath

from aol_ros.common.errors import InputError
from aol_ros.messages import types
from aol_ros.messages.detections import DetectorMessage
from aol_ros.people.detections import Detections
from aol_ros.recordings.bags.reader import Bag

TYPES_LISTED = 12

Reading = Callable[[DetectorMessage, int], Detections]  # also given its time of arrival
BOXES, POINTS = DetectorMessage.boxes, DetectorMessage.points


def detections(bag: Bag, wanted: str | None) -> str:
    topics = bag.topics(types.DETECTIONS, *types.OTHER_DETECTIONS)
    in_3d = bag.topics(types.DETECTIONS_3D)
    if not topics or (wanted and _named(in_3d, wanted)):
        topics += [topic for topic in in_3d if _has_both(bag, topic)]
    if not topics and in_3d:
        raise InputError(f"{bag.path}: has only 3D detections, on {', '.join(in_3d)}; use --ground")
    if not topics:
        held = sorted({c.msgtype for c in bag.connections})
        listed = ", ".join(held[:TYPES_LISTED]) + " and more" * (len(held) > TYPES_LISTED)
        raise InputError(f"{bag.path}: holds no {types.DETECTIONS}, only {listed}")
    return _choose(bag, topics, wanted)


def detections_in_metres(bag: Bag, wanted: str | None) -> dict[str, tuple[Reading, ...]]:
    """Each topic, and what to read from it. yolo_ros tells its 3D detections by their name alone.

    Unless one is wanted, these are the 3D detections and, if there is no doubt which, their boxes.
    """
    yolo = [topic for topic in bag.topics(types.YOLO) if topic.endswith("3d")]
    topics = bag.topics(types.DETECTIONS_3D, types.ZED) + yolo
    if not (_named(topics, wanted) if wanted else topics):
        return {detections(bag, wanted): (BOXES,)}
    in_3d = _choose(bag, topics, wanted)
    flat = [t for t in bag.topics(types.DETECTIONS, *types.OTHER_DETECTIONS) if t not in topics]
    flat = [] if wanted else closest(flat, in_3d)
    if in_3d in bag.topics(types.ZED) or (len(flat) != 1 and _has_both(bag, in_3d)):
        return {in_3d: (BOXES, POINTS)}
    readings: dict[str, tuple[Reading, ...]] = {in_3d: (POINTS,)}
    return readings | dict.fromkeys(flat if len(flat) == 1 else [], (BOXES,))


def transforms(bag: Bag, detections: str) -> list[str]:
    topics = bag.topics(types.TRANSFORMS)
    static = [topic for topic in topics if topic.endswith("_static")]
    return closest(static, detections) + closest(sorted({*topics} - {*static}), detections)


def _has_both(bag: Bag, topic: str) -> bool:
    """Whether these 3D detections hold boxes in pixels too."""
    messages = (record.message for record in bag.decoded([topic]))
    return next((each.is_depthai_3d for each in messages if each.points().ids), False)


def _choose(bag: Bag, topics: Sequence[str], wanted: str | None) -> str:
    matching = _named(topics, wanted) if wanted else topics
    if len(matching) != 1:
        raise InputError(
            f"{bag.path}: has detections on {', '.join(topics)}; pick one with --topic"
        )
    return matching[0]


def _named(topics: Sequence[str], name: str) -> list[str]:
    return [topic for topic in topics if topic.lstrip("/") == name.lstrip("/")]


def is_within(topic: str, namespace: str) -> bool:
    return f"{topic.strip('/')}/".startswith(f"{namespace.strip('/')}/")


def closest(topics: Sequence[str], other: str) -> list[str]:
    """Those whose namespace is closest to the other topic's."""
    shared = {topic: len(commonpath([f"/{topic}", f"/{other}"])) for topic in topics}
    return [topic for topic in topics if shared[topic] == max(shared.values())]
