"""Reads zed_msgs/ObjectsStamped, from the ZED wrapper's object detection or body tracking."""

from dataclasses import replace
from typing import Any

import numpy as np

from aol_ros.people.detections import UNTRUSTED_SCORE, Detections

TRACKED, SEARCHING, TERMINATED = 1, 2, 3  # in state 0 an object is detected, but its id is not set
NO_ID = -1


def zed_boxes(message: Any, blank: Detections) -> Detections:
    """`blank` has the message's stamp and frame."""
    objects = _detected(message)
    corners = [[corner.kp for corner in each.bounding_box_2d.corners] for each in objects]
    pixels = np.array(corners, dtype=float).reshape(-1, 4, 2)
    low, high = pixels.min(axis=1), pixels.max(axis=1)
    found = zed_points(message, blank)
    assert found.points is not None
    ahead, left, up = found.points.T
    ahead = np.where(np.isfinite(ahead) & (ahead > 0), ahead, np.nan)
    boxes = np.hstack([(low + high) / 2, high - low])
    sights = np.column_stack([boxes[:, 1], -left / ahead, -up / ahead])
    guesses = len(message.objects) - len(objects)
    found = replace(found, boxes=boxes, points=None, sights=sights, guesses=guesses)
    # The box of a head would be ranged as a whole person, far away.
    return found.select(np.array([not _is_head(each) for each in objects], dtype=bool))


def zed_points(message: Any, blank: Detections) -> Detections:
    """In the left camera's body frame: x ahead, y to the left and z up."""
    objects = _detected(message)
    percents = np.array([each.confidence for each in objects], dtype=float)
    return replace(
        blank,
        ids=tuple(map(_id, objects)),
        boxes=np.ones((len(objects), 4)),
        scores=np.where(percents >= 0, percents / 100, UNTRUSTED_SCORE),
        classes=tuple(map(_class, objects)),
        points=np.array([each.position for each in objects], dtype=float).reshape(-1, 3),
    )


def _detected(message: Any) -> list[Any]:
    """In the other states, the ZED only guesses where the object has got to."""
    return [each for each in message.objects if each.tracking_state not in (SEARCHING, TERMINATED)]


def _id(found: Any) -> str:
    """Despite its name, `label_id` is the track's."""
    usable = found.tracking_state == TRACKED and found.label_id != NO_ID
    return str(found.label_id) if usable else ""


def _class(found: Any) -> str:
    """A skeleton's label is `Body_` and its id. A custom model's may be only a number."""
    return "person" if found.skeleton_available else found.label or found.sublabel


def _is_head(found: Any) -> bool:
    return found.sublabel.lower().endswith("head")
