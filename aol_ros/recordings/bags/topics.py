"""Finds the topics of a bag that belong together, by their types and namespaces."""

from collections.abc import Callable, Sequence
from os.path import commonpath
from typing import Any

from aol_ros.common.errors import InputError
from aol_ros.common.sizes import ImageSize
from aol_ros.messages import types
from aol_ros.messages.detections import frame_id, is_depthai_3d, to_detections, to_detections_3d
from aol_ros.messages.sensors import to_image_size
from aol_ros.people.detections import Detections
from aol_ros.recordings.bags.reader import Bag

TYPES_LISTED = 12
DERIVED_IMAGES = ("depth", "disparity", "overlay", "dbg", "debug", "mask")

Reading = Callable[[Any, int], Detections]  # of a message and its time of arrival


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
        return {detections(bag, wanted): (to_detections,)}
    in_3d = _choose(bag, topics, wanted)
    flat = [t for t in bag.topics(types.DETECTIONS, *types.OTHER_DETECTIONS) if t not in topics]
    flat = [] if wanted else _closest(flat, in_3d)
    if in_3d in bag.topics(types.ZED) or (len(flat) != 1 and _has_both(bag, in_3d)):
        return {in_3d: (to_detections, to_detections_3d)}
    readings: dict[str, tuple[Reading, ...]] = {in_3d: (to_detections_3d,)}
    return readings | dict.fromkeys(flat if len(flat) == 1 else [], (to_detections,))


def camera_info(bag: Bag, detections: str, size: ImageSize | None) -> list[str]:
    closest = _closest(bag.topics(types.CAMERA_INFO), detections)
    closest = _not_derived(closest) or closest
    if detections in bag.topics(types.ZED):  # it detects in the left camera's rectified images
        closest = [t for t in closest if not {"raw", "right"} & {*t.split("/")}] or closest
    infos = {topic: _first(bag, topic) for topic in closest}
    if len(closest) > 1:
        frame = frame_id(_first(bag, detections))
        closest = [topic for topic in closest if frame_id(infos[topic]) == frame] or closest
    sizes = {topic: to_image_size(infos[topic]) for topic in closest}
    if len(set(sizes.values())) <= 1:
        return closest[:1]
    if size is None:
        raise InputError(
            f"{bag.path}: {' and '.join(closest)} differ in size;"
            " give that of the detector's images with --size"
        )
    return [topic for topic in closest if sizes[topic] == size][:1]


def motion(bag: Bag, detections: str) -> list[str]:
    """Recorded motion, or else images. None of several cameras, for another's would mislead."""
    images = _not_derived(bag.topics(*types.IMAGES))
    topics = _closest(bag.topics(types.CAMERA_MOTION), detections) or _closest(images, detections)
    return topics[:1] if len({topic.removesuffix("/compressed") for topic in topics}) == 1 else []


def transforms(bag: Bag, detections: str) -> list[str]:
    topics = bag.topics(types.TRANSFORMS)
    static = [topic for topic in topics if topic.endswith("_static")]
    return _closest(static, detections) + _closest(sorted({*topics} - {*static}), detections)


def _has_both(bag: Bag, topic: str) -> bool:
    """Whether these 3D detections hold boxes in pixels too."""
    messages = (record.message for record in bag.decoded([topic]))
    return next((is_depthai_3d(each) for each in messages if each.detections), False)


def _first(bag: Bag, topic: str) -> Any:
    return next(bag.decoded([topic])).message


def _choose(bag: Bag, topics: Sequence[str], wanted: str | None) -> str:
    matching = _named(topics, wanted) if wanted else topics
    if len(matching) != 1:
        raise InputError(
            f"{bag.path}: has detections on {', '.join(topics)}; pick one with --topic"
        )
    return matching[0]


def _named(topics: Sequence[str], name: str) -> list[str]:
    return [topic for topic in topics if topic.lstrip("/") == name.lstrip("/")]


def _not_derived(topics: Sequence[str]) -> list[str]:
    return [topic for topic in topics if not any(word in topic.lower() for word in DERIVED_IMAGES)]


def _closest(topics: Sequence[str], other: str) -> list[str]:
    """Those whose namespace is closest to the other topic's."""
    shared = {topic: len(commonpath([f"/{topic}", f"/{other}"])) for topic in topics}
    return [topic for topic in topics if shared[topic] == max(shared.values())]
