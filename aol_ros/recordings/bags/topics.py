"""Finds the topics of a bag that belong together, by their types and namespaces."""

from collections.abc import Sequence
from os.path import commonpath

from aol_ros.common.errors import InputError
from aol_ros.common.sizes import ImageSize
from aol_ros.messages import types
from aol_ros.messages.sensors import to_image_size
from aol_ros.recordings.bags.reader import Bag

TYPES_LISTED = 12
DERIVED_IMAGES = ("depth", "disparity", "overlay", "dbg", "debug", "mask")


def detections(bag: Bag, wanted: str | None) -> str:
    topics = bag.topics(types.DETECTIONS, *types.OTHER_DETECTIONS)
    if not topics and (in_3d := bag.topics(types.DETECTIONS_3D)):
        raise InputError(f"{bag.path}: has only 3D detections, on {', '.join(in_3d)}; use --ground")
    if not topics:
        held = sorted({c.msgtype for c in bag.connections})
        listed = ", ".join(held[:TYPES_LISTED]) + " and more" * (len(held) > TYPES_LISTED)
        raise InputError(f"{bag.path}: holds no {types.DETECTIONS}, only {listed}")
    return _choose(bag, topics, wanted)


def detections_in_metres(bag: Bag, wanted: str | None) -> dict[str, bool]:
    """Each topic, and whether it is 3D. yolo_ros tells its 3D detections by their name alone.

    Unless one is wanted, these are the 3D detections and, if there is no doubt which, their boxes.
    """
    yolo = [topic for topic in bag.topics(types.YOLO) if topic.endswith("3d")]
    topics = bag.topics(types.DETECTIONS_3D) + yolo
    if not (_named(topics, wanted) if wanted else topics):
        return {detections(bag, wanted): False}
    in_3d = _choose(bag, topics, wanted)
    flat = [t for t in bag.topics(types.DETECTIONS, *types.OTHER_DETECTIONS) if t not in topics]
    flat = [] if wanted else _closest(flat, in_3d)
    return {in_3d: True} | dict.fromkeys(flat if len(flat) == 1 else [], False)


def camera_info(bag: Bag, detections: str, size: ImageSize | None) -> list[str]:
    closest = _closest(bag.topics(types.CAMERA_INFO), detections)
    closest = _not_derived(closest) or closest
    sizes = {topic: to_image_size(next(bag.decoded([topic])).message) for topic in closest}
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
