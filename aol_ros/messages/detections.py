"""Reads the messages of detectors: vision_msgs, yolo_msgs, and ultralytics_ros's wrapper."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from aol_ros.common.clock import stamp_ns
from aol_ros.people.detections import Detections
from aol_ros.trajectory.poses import COCO_JOINTS

LARGEST_PERSON_M = 4.0
FARTHEST_M = 1000.0  # some sensors send their largest number for a missing depth


def frame_id(message: Any) -> str:
    return message.header.frame_id.lstrip("/")


def to_detections(message: Any, arrival_ns: int = 0) -> Detections:
    found, keypoints = getattr(message.detections, "detections", message.detections), None
    if _is_yolo(found):
        sizes, keypoints = [(d.bbox.size.x, d.bbox.size.y) for d in found], _keypoints(found)
    else:
        sizes = [(d.bbox.size_x, d.bbox.size_y) for d in found]
    centres = [d.bbox.center.position for d in found]
    rows = [(c.x, c.y, *size) for c, size in zip(centres, sizes, strict=True)]
    boxes, (ids, scores, classes) = np.array(rows).reshape(-1, 4), _labels(found)
    return Detections(
        stamp_ns(message),
        ids,
        boxes,
        scores,
        keypoints,
        classes,
        frame_id=frame_id(message),
        arrival_ns=arrival_ns,
    )


def to_detections_3d(message: Any, arrival_ns: int = 0) -> Detections:
    """A point is NaN where the depth was missing."""
    found = message.detections
    if _is_yolo(found):
        places = [d.bbox3d.center.position for d in found]
        frame = next((d.bbox3d.frame_id.lstrip("/") for d in found if d.bbox3d.frame_id), "")
        frame = frame or frame_id(message)
    else:
        places = [_position(detection) for detection in found]
        frame = frame_id(message) or next(map(frame_id, found), "")
    points = np.reshape([(p.x, p.y, p.z) if p else (0.0, 0.0, 0.0) for p in places], (-1, 3))
    points[~points.any(axis=1) | (np.abs(points) >= FARTHEST_M).any(axis=1)] = np.nan
    ids, scores, classes = _labels(found)
    people = Detections(stamp_ns(message), ids, np.ones((len(ids), 4)), scores, classes=classes)
    return replace(people, points=points, frame_id=frame, arrival_ns=arrival_ns)


def _is_yolo(found: Sequence[Any]) -> bool:
    return bool(found) and hasattr(found[0], "keypoints")


def _labels(found: Sequence[Any]) -> tuple[tuple[str, ...], np.ndarray, tuple[str, ...]]:
    """Ids, scores and classes."""
    if _is_yolo(found):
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
