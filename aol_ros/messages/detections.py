"""Reads the messages of detectors: vision_msgs, yolo_msgs, zed_msgs and ultralytics_ros."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from aol_ros.common.clock import stamp_ns
from aol_ros.messages.zed import zed_boxes, zed_points
from aol_ros.people.detections import Detections
from aol_ros.trajectory.poses import COCO_JOINTS

LARGEST_PERSON_M = 4.0
DEPTHAI_BOX_DEPTH = 0.01
FARTHEST_M = 1000.0  # some sensors send their largest number for a missing depth


def frame_id(message: Any) -> str:
    return message.header.frame_id.lstrip("/")


def source_frame(message: Any) -> str:
    """The camera's frame. Some detectors name it only in each detection."""
    found = getattr(message, "detections", ())
    inner = [found] if hasattr(found, "header") else found[:1]
    return frame_id(message) or next((frame_id(d) for d in inner if hasattr(d, "header")), "")


def has_positions(message: Any) -> bool:
    """Whether its type always holds them. yolo_msgs has the same type with and without."""
    return _is_zed(message) or type(message).__name__.endswith("Detection3DArray")


def is_yolo(message: Any) -> bool:
    return type(message).__name__.endswith("DetectionArray")


def is_depthai_3d(message: Any) -> bool:
    """Its 3D boxes are really boxes in whole pixels, with a token depth."""
    if not has_positions(message) or _is_zed(message) or not message.detections:
        return False
    size = message.detections[0].bbox.size
    return size.z == DEPTHAI_BOX_DEPTH and size.x % 1 == size.y % 1 == 0


def to_detections(message: Any, arrival_ns: int = 0) -> Detections:
    """The boxes in pixels."""
    blank = _blank(message, arrival_ns)
    if _is_zed(message):
        return zed_boxes(message, blank)
    if has_positions(message):
        return _boxes_of_3d(message, arrival_ns)
    found, keypoints = getattr(message.detections, "detections", message.detections), None
    if _are_yolo(found):
        sizes, keypoints = [(d.bbox.size.x, d.bbox.size.y) for d in found], _keypoints(found)
    else:
        sizes = [(d.bbox.size_x, d.bbox.size_y) for d in found]
    boxes, (ids, scores, classes) = _boxes(found, sizes), _labels(found)
    return replace(blank, ids=ids, boxes=boxes, scores=scores, keypoints=keypoints, classes=classes)


def to_detections_3d(message: Any, arrival_ns: int = 0) -> Detections:
    """The positions. A point is NaN where the depth was missing."""
    blank = _blank(message, arrival_ns)
    found = zed_points(message, blank) if _is_zed(message) else _points(message.detections, blank)
    points = found.points
    assert points is not None
    points[~points.any(axis=1) | (np.abs(points) >= FARTHEST_M).any(axis=1)] = np.nan
    if not is_depthai_3d(message):
        return found
    rows = [d.bbox.center.position.y for d in message.detections]
    slopes = points[:, :2] / np.where(points[:, 2:] > 0, points[:, 2:], np.nan)
    # From version 3 on, its id is the number of the class.
    ids, sights = ("",) * len(rows), np.column_stack([rows, slopes])
    return replace(found, ids=ids, sights=sights, y_may_be_up=True)


def _blank(message: Any, arrival_ns: int) -> Detections:
    nobody = Detections.none(stamp_ns(message))
    frame = source_frame(message)
    return replace(nobody, frame_id=frame, source=frame, arrival_ns=arrival_ns)


def _points(found: Sequence[Any], blank: Detections) -> Detections:
    if _are_yolo(found):
        places = [d.bbox3d.center.position for d in found]
        frame = next((d.bbox3d.frame_id.lstrip("/") for d in found if d.bbox3d.frame_id), "")
        frame = frame or blank.frame_id
    else:
        places = [_position(detection) for detection in found]
        frame = blank.frame_id
    rows = [(p.x, p.y, p.z) if p else (0, 0, 0) for p in places]
    points, (ids, scores, classes) = np.array(rows, dtype=float).reshape(-1, 3), _labels(found)
    people = replace(blank, ids=ids, boxes=np.ones((len(ids), 4)), scores=scores, classes=classes)
    return replace(people, points=points, frame_id=frame)


def _boxes_of_3d(message: Any, arrival_ns: int) -> Detections:
    """Only depthai's are in pixels."""
    if not is_depthai_3d(message):
        return _blank(message, arrival_ns)
    found = message.detections
    boxes = _boxes(found, [(d.bbox.size.x, d.bbox.size.y) for d in found])
    return replace(to_detections_3d(message, arrival_ns), boxes=boxes, points=None)


def _boxes(found: Sequence[Any], sizes: Sequence[tuple[float, float]]) -> np.ndarray:
    centres = [d.bbox.center.position for d in found]
    rows = [(c.x, c.y, *size) for c, size in zip(centres, sizes, strict=True)]
    return np.array(rows, dtype=float).reshape(-1, 4)


def _is_zed(message: Any) -> bool:
    return hasattr(message, "objects")


def _are_yolo(found: Sequence[Any]) -> bool:
    return bool(found) and hasattr(found[0], "keypoints")


def _labels(found: Sequence[Any]) -> tuple[tuple[str, ...], np.ndarray, tuple[str, ...]]:
    """Ids, scores and classes."""
    if _are_yolo(found):
        labels = [(d.score, d.class_name or str(d.class_id)) for d in found]
    else:
        guesses = ([(r.hypothesis.score, r.hypothesis.class_id) for r in d.results] for d in found)
        labels = [max(each, default=(np.inf, "")) for each in guesses]
    scores = np.array([score for score, _ in labels], dtype=float)
    return tuple(d.id for d in found), scores, tuple(name for _, name in labels)


def _position(detection: Any) -> Any:
    """depthai puts pixels in the box and metres in the pose; most others leave the pose unset."""
    box = detection.bbox
    in_metres = max(box.size.x, box.size.y, box.size.z) < LARGEST_PERSON_M
    places = [result.pose.pose.position for result in detection.results[:1]]
    places += [box.center.position] * in_metres
    return next((place for place in places if place.x or place.y or place.z), None)


def _keypoints(found: Sequence[Any]) -> np.ndarray:
    """yolo_ros numbers the joints from 1, and leaves out the weak ones."""
    keypoints = np.full((len(found), COCO_JOINTS, 2), np.nan)
    for row, detection in enumerate(found):
        for joint in detection.keypoints.data:
            if 1 <= joint.id <= COCO_JOINTS:
                keypoints[row, joint.id - 1] = joint.point.x, joint.point.y
    return keypoints
